// Package staff holds the subcommands that need the solutions, and which the
// students' command therefore lacks.
package staff

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/handout"
	"github.com/raftlab/raftlab/internal/manifest"
)

// Commands returns the staff's subcommands. Outside the staff's repository they
// work from builtIn, the copy of it that the command was built with.
func Commands(builtIn fs.FS) []*cobra.Command {
	return []*cobra.Command{
		newHandoutCommand(builtIn), newImportCommand(builtIn), newGradeCommand(builtIn), newGradescopeCommand(builtIn), newMutantsCommand(),
		newDemoCommand(builtIn),
	}
}

// openCourse prefers the repository that the command runs in, where the staff
// may have changed points or tests since they installed it.
func openCourse(builtIn fs.FS) (*handout.Course, error) {
	m, root, err := manifest.Find(".")
	switch {
	case errors.Is(err, manifest.ErrNotFound), err == nil && m.Handout == nil:
		return handout.Open(builtIn)
	case err != nil:
		return nil, err
	}
	return handout.Open(os.DirFS(root))
}

// A summary is the text that a subcommand prints when it is done.
type summary struct{ text strings.Builder }

func (s *summary) linef(format string, args ...any) {
	fmt.Fprintf(&s.text, format+"\n", args...)
}

// list adds a line with the items, if there are any.
func (s *summary) list(label string, items []string) {
	if len(items) > 0 {
		s.linef("%s %s", label, strings.Join(items, ", "))
	}
}

func (s *summary) print(w io.Writer) error {
	_, err := io.WriteString(w, s.text.String())
	return err
}

// checkIn returns a shell command that checks the labs in dir.
func checkIn(dir string) string {
	return "cd " + shellescape.Quote(dir) + " && go tool raftlab check"
}
