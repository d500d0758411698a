//go:build slow

package labgob_test

import (
	"path/filepath"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// In the simulator the race detector knows only what labgob tells it.
func TestRacesOnTheCallersData(t *testing.T) {
	dir, err := filepath.Abs("testdata/races")
	must(t, err)
	r, err := runner.New(t.Context(), dir)
	must(t, err)
	defer r.Close()
	races := r.Package(t.Context(), dir, runner.BuildOptions{Race: true})
	scenarios, err := races.List(t.Context(), []string{"TestRacy", "TestClean"})
	must(t, err)
	if len(scenarios) == 0 {
		t.Fatal("no scenarios")
	}
	for _, scenario := range scenarios {
		t.Run(scenario.Scenario, func(t *testing.T) {
			job := sim.Job{Part: scenario.Part, Scenario: scenario.Scenario, Seed: 1}
			run, err := races.Run(t.Context(), runner.Spec{Job: job, Race: true})
			must(t, err)
			racy := scenario.Part == "TestRacy"
			if racy && run.Property != sim.PropertyDataRace || !racy && run.Verdict != sim.Passed {
				t.Errorf("a scenario of %s %s: %s", scenario.Part, run.Verdict, run.Message)
			}
			plain, err := races.Run(t.Context(), runner.Spec{Job: job})
			must(t, err)
			if plain.Fingerprint != run.Fingerprint {
				t.Error("the run takes other steps without the race detector")
			}
		})
	}
}
