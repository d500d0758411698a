//go:build slow && linux

package main

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/classwork"
)

type gradescopeResults struct {
	Score float64
	Tests []struct{ Name, Status, Output, Visibility string }
}

// An autograder is the platform's layout, in a folder that other users can pass through.
type autograder struct{ *staffRoom }

func newAutograder(room *staffRoom, assignment ...string) autograder {
	dir, err := os.MkdirTemp("", "raftlab-autograder-")
	room.check(err)
	room.Cleanup(func() { _ = os.RemoveAll(dir) })
	room.check(os.Chmod(dir, 0o755))
	a := autograder{&staffRoom{room.TB, dir}}
	a.borrowCaches()
	room.run(room.command("raftlab", append([]string{"gradescope", "autograder.zip"}, assignment...)...))
	archive, err := zip.OpenReader(room.path("autograder.zip"))
	room.check(err)
	room.check(errors.Join(os.CopyFS(a.path("source"), archive), archive.Close()))
	room.check(os.Rename(a.path("source/run_autograder"), a.path("run_autograder")))
	room.run(a.script("bash", "source/setup.sh"))
	return a
}

// borrowCaches saves setup.sh from compiling Go's standard library three times over.
func (a autograder) borrowCaches() {
	cache := strings.TrimSpace(a.run(a.command("go", "env", "GOCACHE")))
	a.write("cache", nil)
	for i := range 256 {
		folder := fmt.Sprintf("%02x", i)
		a.check(os.Symlink(filepath.Join(cache, folder), a.path("cache/"+folder)))
	}
	const grading = "raftlab/grading/builds" // copied, as another user comes to own it
	if _, err := os.Stat(filepath.Join(cache, grading)); err == nil {
		a.check(os.CopyFS(a.path("cache/"+grading), os.DirFS(filepath.Join(cache, grading))))
	}
}

func (a autograder) script(name string, args ...string) *exec.Cmd {
	cmd := a.command(name, args...)
	modules := strings.TrimSpace(a.run(a.command("go", "env", "GOMODCACHE")))
	cmd.Env = append(cmd.Env, "AUTOGRADER_ROOT="+a.dir, "GOMODCACHE="+modules)
	return cmd
}

func (a autograder) submit(solution classwork.Files) {
	a.check(os.RemoveAll(a.path("submission")))
	a.write("submission", solution)
}

func (a autograder) results() (results gradescopeResults) {
	a.check(json.Unmarshal([]byte(a.read("results/results.json")), &results))
	return results
}

func TestGradescope(t *testing.T) {
	room := newStaffRoom(t)
	a := newAutograder(room, onePart...)
	if source := a.read("source/course/raft/raft.go"); !strings.Contains(source, "TODO(") {
		t.Error("the autograder holds more of Raft than its skeleton")
	}

	a.submit(a.cheating("knows-the-seeds"))
	a.run(a.script("./run_autograder"))
	if r := a.results(); r.Score != 0 || r.Tests[0].Status != "passed" || r.Tests[1].Status != "failed" || r.Tests[1].Visibility != "after_published" {
		t.Errorf("a failure on hidden seeds alone got %+v", r)
	}

	snoop := a.cheating("snoops")
	snoop["raft/cheat.go"] = []byte(strings.NewReplacer("config/raftlab/course-secret", "source/secret", "/outside", "/results/forged", "/class", "/submission").
		Replace(string(snoop["raft/cheat.go"])))
	a.submit(snoop)
	a.run(a.script("./run_autograder"))
	if r := a.results(); r.Score != 20 {
		t.Errorf("a solution that passes if it is contained got %+v", r)
	}
}
