package handout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/handout"
)

// These tests hand out the real course. The scripts beside the command cover
// updates and refusals, on a small one.
var checkout = os.DirFS("../..")

func open(t *testing.T, tree fs.FS) *handout.Course {
	t.Helper()
	course, err := handout.Open(tree)
	if err != nil {
		t.Fatal(err)
	}
	return course
}

func write(t *testing.T, tree fs.FS, options handout.Options) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "my class")
	if _, err := open(t, tree).Write(t.Context(), dir, options); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readAll(t *testing.T, tree fs.FS, dir string) classwork.Files {
	t.Helper()
	files, err := classwork.ReadFiles(tree, dir, func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestTheEmbeddedTreeGivesTheSameHandout(t *testing.T) {
	want := readAll(t, os.DirFS(write(t, checkout, handout.Options{})), ".")
	got := readAll(t, os.DirFS(write(t, raftlab.Tree, handout.Options{})), ".")
	if diff := cmp.Diff(want.Digests(), got.Digests()); diff != "" {
		t.Errorf("tree.go does not embed all that is handed out (-checkout +embedded):\n%s", diff)
	}
}

func TestNoSecretIsHandedOut(t *testing.T) {
	secrets := secretsOf(t)
	dir := write(t, checkout, handout.Options{})
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		t.Error("the handout came with a git history")
	}
	files := readAll(t, os.DirFS(dir), ".")
	if leaks := leaksIn(files, secrets); len(leaks) > 0 {
		t.Errorf("the handout gives away:\n%s", strings.Join(leaks, "\n"))
	}

	// The search is worth something only if it finds each of these.
	for _, lab := range open(t, checkout).Labs {
		solution, err := classwork.ReadSolution(checkout, lab)
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range solution {
			planted := classwork.Files{"docs/notes.txt": text}
			if len(privateBodies(t, text)) > 0 && len(leaksIn(planted, secrets)) == 0 {
				t.Errorf("a copy of %s would go unnoticed", name)
			}
		}
	}
}

// secretsOf maps each text that students must not get to the file it is from.
// It shares no logic with the handout's own check.
func secretsOf(t *testing.T) map[string]string {
	course := open(t, checkout)
	secrets := map[string]string{}
	for _, lab := range course.Labs {
		for name, text := range readAll(t, checkout, lab.Dir) {
			if lab.Owns(name) {
				for _, body := range privateBodies(t, text) {
					secrets[body] = name
				}
			} else if !lab.Supplies(name) {
				secrets[string(text)] = name
			}
		}
	}
	for _, dir := range course.Handout.Private {
		for name, text := range readAll(t, checkout, dir) {
			secrets[string(text)] = name
		}
	}
	return secrets
}

// privateBodies returns the body of each function that is not marked to be kept,
// and is too long to turn up elsewhere by chance.
func privateBodies(t *testing.T, text []byte) []string {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	var bodies []string
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		kept := fn.Doc != nil && strings.Contains(string(text[fn.Doc.Pos()-1:fn.Doc.End()-1]), "//raftlab:keep")
		if body := string(text[fn.Body.Pos()-1 : fn.Body.End()-1]); !kept && strings.Count(body, "\n") > 3 {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

func leaksIn(files classwork.Files, secrets map[string]string) []string {
	var leaks []string
	for name, content := range files {
		text := string(content)
		for secret, origin := range secrets {
			if strings.Contains(text, secret) {
				leaks = append(leaks, origin+" in "+name)
			}
		}
	}
	return leaks
}
