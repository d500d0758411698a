//go:build slow && linux

package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/mutants"
)

// A staffRoom is a folder in which a test plays the instructor.
type staffRoom struct {
	testing.TB
	dir string
}

func newStaffRoom(tb testing.TB) *staffRoom {
	room := &staffRoom{tb, filepath.Join(tb.TempDir(), "it's a room")}
	room.write(".", classwork.Files{"config/raftlab/course-secret": []byte("the secret of a test\n")})
	return room
}

func (r *staffRoom) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *staffRoom) path(name string) string { return filepath.Join(r.dir, name) }

func (r *staffRoom) write(dir string, files classwork.Files) {
	r.Helper()
	r.check(os.MkdirAll(r.path(dir), 0o777))
	root, err := os.OpenRoot(r.path(dir))
	r.check(err)
	r.check(errors.Join(files.Write(root), root.Close()))
}

func (r *staffRoom) read(name string) string {
	r.Helper()
	content, err := os.ReadFile(r.path(name))
	r.check(err)
	return string(content)
}

func (r *staffRoom) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), name, args...)
	cmd.Dir = r.dir
	cmd.Env = append(cmd.Environ(), "XDG_CONFIG_HOME="+r.path("config"), "STAFF_TOKEN=secret")
	return cmd
}

func (r *staffRoom) run(cmd *exec.Cmd) string {
	r.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// onePart is the cheapest assignment.
var onePart = []string{"--lab", "raft", "--part", "TestElection"}

// grade returns the command that grades the folder "class" on onePart.
func (r *staffRoom) grade(out string, further ...string) *exec.Cmd {
	return r.command("raftlab", append(append([]string{"grade", "class", "--out", out}, onePart...), further...)...)
}

// grades returns each student's cells by the titles of their columns.
func (r *staffRoom) grades(out string) map[string]map[string]string {
	r.Helper()
	rows, err := csv.NewReader(strings.NewReader(r.read(out + "/grades.csv"))).ReadAll()
	r.check(err)
	grades := map[string]map[string]string{}
	for _, row := range rows[1:] {
		grades[row[0]] = map[string]string{}
		for i, title := range rows[0] {
			grades[row[0]][title] = row[i]
		}
	}
	return grades
}

// plainRaft returns a correct solution in a student's style. Its author's name in
// the code keeps the grader from taking it for another's.
func (r *staffRoom) plainRaft(author string) classwork.Files {
	r.Helper()
	suite, err := mutants.Load(raftlab.Tree)
	r.check(err)
	changes, err := suite.PlainRaft()
	r.check(err)
	return signed(changes.Files(), author)
}

func signed(solution classwork.Files, author string) classwork.Files {
	solution = maps.Clone(solution)
	solution["raft/author.go"] = fmt.Appendf(nil, "package raft\n\nconst Author = %q\n", author)
	return solution
}

// cheating returns the plain Raft with one of testdata/cheats.txtar.
func (r *staffRoom) cheating(name string) classwork.Files {
	r.Helper()
	cheats, err := txtar.ParseFile("testdata/cheats.txtar")
	r.check(err)
	paths := strings.NewReplacer("SECRET", r.path("config/raftlab/course-secret"), "OUTSIDE", r.path("outside"), "PEER", r.path("class"))
	solution := r.plainRaft(name)
	solution["raft/raft.go"] = regexp.MustCompile(`func Make\(.*{`).ReplaceAll(solution["raft/raft.go"], []byte("$0\ncheat()"))
	for _, cheat := range cheats.Files {
		if cheat.Name == name {
			solution["raft/cheat.go"] = []byte("package raft\n\n" + paths.Replace(string(cheat.Data)))
		}
	}
	return solution
}

func (r *staffRoom) zip(files classwork.Files) []byte {
	r.Helper()
	archive, err := files.Zip()
	r.check(err)
	return archive
}
