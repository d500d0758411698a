package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestExitCodesAndMessages(t *testing.T) {
	for _, c := range []struct {
		args      string
		result    error
		interrupt bool
		code      int
		message   string
	}{
		{args: "job x", code: 0},
		{args: "job x", result: fmt.Errorf("raft: %w", ErrFailed), code: 1},
		{args: "job x", result: errors.New("disk full"), code: 2, message: "raftlab: disk full"},
		{args: "job", code: 2, message: "Usage: raftlab job DIR"},
		{args: "job x --fast", code: 2, message: "unknown flag: --fast"},
		{args: "jbo", code: 2, message: "Did you mean this?"},
		{args: "job x", result: context.Canceled, interrupt: true, code: 130, message: "interrupted"},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		root := newRoot(&cobra.Command{Use: "job DIR", Args: Exactly(1), RunE: func(*cobra.Command, []string) error {
			if c.interrupt {
				interrupt()
			}
			return c.result
		}})
		var stderr strings.Builder
		root.SetErr(&stderr)
		root.SetArgs(strings.Fields(c.args))

		if code := execute(ctx, root); code != c.code {
			t.Errorf("%+v: got exit code %d", c, code)
		}
		// The empty string occurs once only in the empty string.
		if got := stderr.String(); strings.Count(got, c.message) != 1 {
			t.Errorf("%+v: got %q, want the message once", c, got)
		}
		interrupt()
	}
}
