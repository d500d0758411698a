//go:build slow

package staff

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/demo"
	"github.com/raftlab/raftlab/internal/usercache"
)

func TestTheBuiltInTreeHasAllThatTheDemoNeeds(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	root, err := usercache.Unpack(raftlab.Tree)
	if err != nil {
		t.Fatal(err)
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-test", "-deps", "-tags=raftlab_demo", "./raft")
	list.Dir = root
	if output, err := list.CombinedOutput(); err != nil || len(demoSwitches(root)) != 4 {
		t.Errorf("the copy has the switches %v, and go list says %v:\n%s", demoSwitches(root), err, output)
	}
}

func TestEachRuleIsMissedInItsLesson(t *testing.T) {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	course, err := demo.OpenCourse(t.Context(), filepath.Join(root, "raft"), demoSwitches(root), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer course.Close()
	for rule, property := range map[string]string{
		"majority": "Election Safety", "saved-vote": "Election Safety", "up-to-date": "State Machine Safety", "own-term": "State Machine Safety",
	} {
		recording, err := course.Perform(t.Context(), "", rule)
		var told strings.Builder
		if err == nil {
			err = course.Narrate(t.Context(), &told, recording, func() error { return nil })
		}
		if err != nil || !strings.Contains(told.String(), "BROKEN: "+property) || strings.Contains(told.String(), "goes no further") {
			t.Errorf("without the rule %s: %v\n%s", rule, err, &told)
		}
	}
	if switches := demoSwitches(t.TempDir()); len(switches) > 0 {
		t.Errorf("a tree with no mutants has the switches %v", switches)
	}
}
