package skeleton_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/raftlab/raftlab/internal/skeleton"
)

var parts = []string{"TestPush", "TestPop"}

func example(t *testing.T) (solution, skeleton []byte) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/queue.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files[0].Data, archive.Files[1].Data
}

func TestEveryDirective(t *testing.T) {
	solution, want := example(t)
	got, err := skeleton.Make("queue.go", solution, parts)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("skeleton (-want +got):\n%s", diff)
	}
}

func TestAFileWithoutDirectivesIsPrivate(t *testing.T) {
	got, err := skeleton.Make("log.go", []byte("// A secret.\npackage queue\n\nfunc F() {}\n"), parts)
	if got != nil || err != nil {
		t.Errorf("got %q, %v; want nothing", got, err)
	}
}

func TestRevealKeepsAllButDirectives(t *testing.T) {
	solution, _ := example(t)
	revealed, err := skeleton.Reveal(solution)
	if err != nil {
		t.Fatal(err)
	}
	got := string(revealed)
	if strings.Contains(got, "raftlab:") || !strings.Contains(got, "empty queue.\nfunc New() *Queue {\n\t// A secret.") {
		t.Errorf("got:\n%s", got)
	}
}

func TestMistakesAreLocated(t *testing.T) {
	for code, want := range map[string]string{
		"//raftlab:kepe\nfunc F() {}":                                "q.go:2:1: unknown directive",
		"//raftlab:todo TestPeek Hint.\nfunc F() {}":                 "q.go:2:1: //raftlab:todo takes a part (TestPush, TestPop)",
		"//raftlab:todo TestPop\nfunc F() {}":                        "and a hint",
		"//raftlab:todo TestPop Hint.\nfunc F() T { return T{} }":    "q.go:3:1: a result's zero value",
		"//raftlab:todo TestPop Hint.\nvar x int":                    "q.go:2:1: //raftlab:todo has no effect",
		"func F() {\n//raftlab:todo TestPop Hint.\n\n}":              "q.go:3:1: //raftlab:todo has no effect",
		"type T struct {\nx int //raftlab:keep\n}":                   "q.go:3:7: //raftlab:keep has no effect",
		"//raftlab:todo TestPop Do.\n//raftlab:stub if\nfunc F() {}": "q.go: its stubs are not valid Go",
	} {
		_, err := skeleton.Make("q.go", []byte("package queue\n"+code+"\n"), parts)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want one holding %q", code, err, want)
		}
	}
}
