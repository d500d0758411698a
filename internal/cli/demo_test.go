package cli

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runDemo(t *testing.T, args ...string) (code int, output string) {
	var printed strings.Builder
	root := newRoot(NewDemoCommand(nil))
	root.SetArgs(append([]string{"demo"}, args...))
	root.SetOut(&printed)
	root.SetErr(&printed)
	code = execute(t.Context(), root)
	return code, printed.String()
}

func TestDemoSaysWhatIsInTheWay(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = busy.Close() }()
	damaged := filepath.Join(t.TempDir(), "lecture.json")
	if err := os.WriteFile(damaged, []byte(`{"format": 1, "servers": 12}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"is in use":                 {"--listen", busy.Addr().String()},
		"--listen takes an address": {"--listen", "7070"},
		"from 1 to 9, not 0":        {"--servers", "0"},
		"the recording is damaged":  {damaged, "--terminal"},
		"must end in .html":         {damaged, "--export", damaged},
		"write --lesson figure-8":   {"figure-8", "--terminal"},
		"no lesson \"paxos\"":       {"--lesson", "paxos", "--terminal"},
		"name a recording, or":      {"--terminal"},
		"has its own servers":       {"--lesson", "election", "--servers", "3"},
		"unknown flag: --rule-off":  {"--rule-off", "majority"},
	} {
		if code, output := runDemo(t, args...); code != exitTrouble || !strings.Contains(output, want) {
			t.Errorf("demo %v exits with %d and says %q, want %q", args, code, output, want)
		}
	}
}
