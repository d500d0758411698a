//go:build slow

package mutants

import (
	"path/filepath"
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

func try(t *testing.T, suite *Suite, patch *Patch) *Trial {
	t.Helper()
	absolute, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	trial, err := suite.Try(t.Context(), patch, Options{Root: absolute, Plan: runner.DefaultPlan})
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestVerdicts(t *testing.T) {
	suite := loadSuite(t)
	for _, patch := range suite.Patches {
		t.Run(patch.ID(), func(t *testing.T) {
			t.Parallel()
			if trial := try(t, suite, patch); !trial.Outcome.OK() {
				t.Error(trial.Explain())
			}
		})
	}
}

func TestWrongExpectationsAreNoticed(t *testing.T) {
	suite := loadSuite(t)
	bug, err := suite.Find("raft/stale-vote-counted")
	if err != nil {
		t.Fatal(err)
	}
	for want, change := range map[Outcome]func(*Patch){
		Missed:     func(p *Patch) { p.hunks = nil },
		Misnamed:   func(p *Patch) { p.Properties = []string{"Byte Budget"} },
		FalseAlarm: func(p *Patch) { p.Fails, p.Passes = "", []string{p.Fails} },
		Broken:     func(p *Patch) { p.hunks = []hunk{{"raft/log.go", "\npackage raft\n", "\npackage other\n"}} },
	} {
		patch := *bug
		change(&patch)
		if trial := try(t, suite, &patch); trial.Outcome != want || want.OK() {
			t.Errorf("got %s, want the outcome %s", trial.Explain(), want)
		}
	}
}
