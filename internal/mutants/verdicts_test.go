//go:build slow

package mutants

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

func defaultOptions(t *testing.T) Options {
	t.Helper()
	absolute, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Root: absolute, Plan: runner.DefaultPlan}
}

func try(t *testing.T, suite *Suite, patch *Patch) *Trial {
	t.Helper()
	trial, err := suite.Try(t.Context(), patch, defaultOptions(t))
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestVerdicts(t *testing.T) {
	suite := loadSuite(t)
	trials, err := suite.TryAll(t.Context(), suite.Patches, defaultOptions(t), func(trial *Trial) {
		if !trial.Outcome.OK() {
			t.Error(trial.Explain())
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + suite.Table(trials))

	// These change a body, add a field, and lean on where goroutines stall.
	for _, id := range []string{"plainraft/votes-kept-across-elections", "plainraft/state-reread-after-unlock"} {
		shared := trials[slices.IndexFunc(trials, func(trial *Trial) bool { return trial.ID() == id })]
		if alone := try(t, suite, shared.Patch); alone.Failure == nil || shared.Failure == nil || alone.Failure.Fingerprint != shared.Failure.Fingerprint {
			t.Errorf("%s takes other steps in a build of its own than in one that it shares", id)
		}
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
