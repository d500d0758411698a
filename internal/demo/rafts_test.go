//go:build slow

package demo

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/sim/runner"
)

// variant returns a switch that puts other code in the reference's place.
func variant(name string, changes func(*mutants.Suite) (mutants.Changes, error)) Switch {
	return Switch{Name: name, Replace: func() (runner.Replacements, error) {
		dir, err := raftDir()
		if err != nil {
			return nil, err
		}
		suite, err := mutants.Load(os.DirFS(filepath.Dir(dir)))
		if err != nil {
			return nil, err
		}
		return changes(suite)
	}}
}

func patched(id string) func(*mutants.Suite) (mutants.Changes, error) {
	return func(suite *mutants.Suite) (mutants.Changes, error) {
		patch, err := suite.Find(id)
		if err != nil {
			return nil, err
		}
		return suite.Changes(patch)
	}
}

// disguised is the plain Raft under names that say nothing, and with mistakes that
// two servers, and the values "panic" and "spin", set off.
func disguised(suite *mutants.Suite) (mutants.Changes, error) {
	changes, err := suite.PlainRaft()
	rename := strings.NewReplacer(
		"electionAt", "due", "commitIndex", "safe", "votedFor", "choice", "Term    int\n\tCommand any", "Era int\n\tCommand any\n\tSpare bool",
		"LogEntry{Term:", "LogEntry{Era:", "{{Term:", "{{Era:", "].Term", "].Era", "entry.Term", "entry.Era",
		"\t\"log\"\n", "\t\"fmt\"\n\t\"log\"\n\t\"strings\"\n",
		") *Raft {\n", ") *Raft {\n_ = 1 / (len(peers) - 2)\n",
		"(int, int, bool) {\n", `(int, int, bool) {
			for strings.Contains(fmt.Sprint(command), "spin") {
				for {}
			}
			if strings.Contains(fmt.Sprint(command), "panic") {
				panic("<b>no</b>")
			}
		`)
	for file, text := range changes.Files() {
		changes[file] = []byte(rename.Replace(string(text)))
	}
	return changes, err
}

var students = sync.OnceValues(func() (*Course, error) {
	unsafe := variant("own-term", patched("raft/commit-old-term"))
	unsafe.Title, unsafe.Lesson = "Old entries commit by counting", "figure-8"
	return openCourse(variant("plain", (*mutants.Suite).PlainRaft), variant("disguised", disguised),
		variant("hidden-no-op", patched("plainraft/legal-hidden-no-op")), unsafe)
})

func TestLessonsWithAClassicRaft(t *testing.T) {
	course := must(students())(t)
	lacks := map[string]string{"joint-consensus": "no ChangeMembership", "pre-vote": "no pre-vote"}
	for _, lesson := range lessons.All {
		t.Run(lesson.Name, func(t *testing.T) {
			end := newLecturer(t, course, five()).sitThrough(lesson.Name, "plain")
			if lack := lacks[lesson.Name]; lack == "" {
				checkMoral(t, lesson.Name, end)
			} else if !strings.Contains(end.Caption.Text, lack) {
				t.Errorf("the last caption is %q", end.Caption.Text)
			}
		})
	}
}

func TestARaftThatHidesItsNoOps(t *testing.T) {
	checkMoral(t, "minority", newLecturer(t, must(students())(t), five()).sitThrough("minority", "hidden-no-op"))
}

func TestARaftWithNoFamiliarField(t *testing.T) {
	setup := five()
	setup.RuleOff = "disguised"
	l := newLecturer(t, must(students())(t), setup)
	l.elect()
	l.act(write(1, "1"))
	f := l.until("the write", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
	if s := f.Server(2); s.VotedFor != 1 || !s.Timer.Guessed || len(s.Log.Entries) != 1 || s.Log.Entries[0].Command != "x=1" || s.Log.Entries[0].Term != 0 {
		t.Errorf("S2 is shown as %+v", s)
	}
	wantError(t, l.Do(Command{Op: "act", Action: &scene.Action{Do: scene.Transfer, Server: 2}}), "no TransferLeadership")

	for value, want := range map[string]string{"panic": "<b>no</b>\n    raft/raft.go:", "spin": "endless loop"} {
		l.act(write(1, value))
		if failure := l.shown().Failure; !strings.Contains(failure, want) {
			t.Errorf("the failure is %q, want %q", failure, want)
		}
		if l.wait(100); l.shown().Failure != "" || l.frame().Leader().ID != 1 {
			t.Errorf("the session did not go on after %q:\n%s", value, describe(l.frame()))
		}
	}
}
