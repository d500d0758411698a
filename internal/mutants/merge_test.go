package mutants

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
	"testing/fstest"
)

const queueSource = `package queue

const limit = 1

type queue struct{ length int }

func (q *queue) full() (full bool) { return q.length >= limit }

func (q *queue) push() { q.length++ }
`

func TestMerge(t *testing.T) {
	m := newMerger(fstest.MapFS{"queue/queue.go": {Data: []byte(queueSource)}}, Changes{})
	for _, test := range []struct {
		id     string
		edits  []string
		merges bool
	}{
		{"result", []string{">= limit", "> limit"}, true},
		{"field", []string{"length int", "length, extra int", "q.length++", "q.extra++"}, true},
		{"same field", []string{"length int", "extra, length int", "q.length++", "q.extra--"}, true},
		{"function", []string{"q.length++ }", "skip() }\nfunc skip() {}"}, true},
		{"clashing field", []string{"length int", "length int; extra bool"}, false},
		{"clashing function", []string{"q.length++ }", "skip() }\nfunc skip() { skip() }"}, false},
		{"exported field", []string{"length int", "length, Extra int"}, false},
		{"embedded field", []string{"length int", "length int; error"}, false},
		{"constant", []string{"limit = 1", "limit = 2"}, false},
		{"signature", []string{"push()", "push(int)"}, false},
		{"syntax error", []string{"q.length++", "q.length+"}, false},
	} {
		changed := strings.NewReplacer(test.edits...).Replace(queueSource)
		if got := m.add(test.id, Changes{"queue/queue.go": []byte(changed)}); got != test.merges {
			t.Errorf("%s: merges = %v, want %v", test.id, got, test.merges)
		}
	}

	merged := string(m.changes()["queue/queue.go"])
	if got := strings.Count(merged, "if raftlabMutant =="); got != 4 {
		t.Errorf("got %d branches, want 4:\n%s", got, merged)
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", merged+"var raftlabMutant string", 0)
	if err == nil {
		_, err = new(types.Config).Check("queue", files, []*ast.File{file}, nil)
	}
	if err != nil {
		t.Errorf("%v in:\n%s", err, merged)
	}
}
