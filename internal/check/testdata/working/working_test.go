package working

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestGood(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "Waits", Seeds: 3, Run: func() { sim.Sleep(time.Minute) }})
}

func TestBad(t *testing.T) {
	simtest.Run(t,
		simtest.Scenario{Name: "Fine", Run: func() {}},
		simtest.Scenario{Name: "SecondSeed", Seeds: 3, Run: func() {
			if sim.Seed() == 2 {
				sim.Fail("Progress", "the planted failure")
			}
		}})
}

func TestRunaway(t *testing.T) {
	var scenarios []simtest.Scenario
	for i := range 999 {
		scenarios = append(scenarios, simtest.Scenario{Name: fmt.Sprint("Spins", i), Run: func() { sim.Fail(sim.PropertyWork, "it spins") }})
	}
	simtest.Run(t, scenarios...)
}

func TestForged(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "Claims", Run: func() {
		fmt.Println("PASS")
		syscall.Exit(0)
	}})
}

func TestAbsent(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "Optional", Run: func() { sim.SkipNotStarted("no such method") }})
}
