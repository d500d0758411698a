//go:build raftlab_sim

package simtest

import (
	"slices"
	"testing"

	"github.com/raftlab/raftlab/sim"
)

// run does this process's job. A run's binary holds nothing of the supervisor, so it
// links and starts fast.
func run(t *testing.T, scenarios []Scenario) {
	job := sim.CurrentJob()
	if job.Scenario == "" {
		sim.List(list(t, scenarios))
		return
	}
	i := slices.IndexFunc(scenarios, func(s Scenario) bool { return s.Name == job.Scenario })
	if i < 0 || t.Name() != job.Part { // a solution can rewrite os.Args
		t.Fatalf("%s has no scenario %s", job.Part, job.Scenario)
	}
	sim.Main(job, scenarios[i].Run)
}
