package probes

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

// each makes a scenario of each entry of a table.
func each[T any](table map[string]T, run func(T)) (scenarios []simtest.Scenario) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		scenarios = append(scenarios, simtest.Scenario{Name: name, Run: func() { run(table[name]) }})
	}
	return scenarios
}

func call(scenario func()) { scenario() }

func TestSources(t *testing.T) {
	simtest.Run(t, each(sources, func(source func() any) { onNode("A", func() { fmt.Println(source()) }) })...)
}

func TestSpinners(t *testing.T) { simtest.Run(t, each(spinners, spin)...) }

func TestCovers(t *testing.T) { simtest.Run(t, each(covers, coveredRace)...) }

func TestMistakes(t *testing.T) {
	simtest.Run(t, each(mistakes, func(mistake func()) { onNode("A", mistake) })...)
}

func TestOthers(t *testing.T) {
	simtest.Run(t, each(map[string]func(){
		"Everything": everything, "Capacities": capacities, "PointerKeys": pointerKeys,
		"OwnClocks": ownClocks, "SleepFloor": sleepFloor, "SleepHoldingLock": sleepHoldingLock,
		"TimerSemantics": timerSemantics, "NodeControls": nodeControls,
		"RacingHandlers": racingHandlers, "RacingEncoder": racingEncoder, "RacingMap": racingMap,
		"RaceBetweenNodes": raceBetweenNodes, "NoRace": noRace, "ReusedMemory": reusedMemory,
		"Traced": traced, "Flood": flood, "Culprits": culprits,
	}, call)...)
}

// TestFlags is for checking what go test's flags do.
func TestFlags(t *testing.T) {
	scenarios := []simtest.Scenario{
		{Name: "FailsOnSeed2", Seeds: 3, Run: func() { expect(sim.Seed() != 2, "the planted failure") }},
		{Name: "Prints", Seeds: 2, Run: func() { fmt.Println("printed under seed", sim.Seed()) }},
		{Name: "Optional", Run: func() { sim.SkipNotStarted("there is no such method") }},
		{Name: "OnlyInRuns", Run: func() { expect(onlyInRuns(), "the edit was seen") }},
	}
	for i := range 200 {
		scenarios = append(scenarios, simtest.Scenario{Name: fmt.Sprint("Later", i), Run: func() {}})
	}
	simtest.Run(t, scenarios...)
}
