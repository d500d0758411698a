package prey

import (
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestPrey(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "Branches", Run: func() {
			if sim.Seed()%2 == 0 {
				sim.Count("even", 1)
			}
		}},
		{Name: "FailsLate", Run: func() {
			if sim.Seed() >= 20 {
				sim.Fail("Progress", "the planted failure")
			}
		}},
		{Name: "Absent", Run: func() { sim.SkipNotStarted("no such method") }},
	}...)
}
