package sim_test

import (
	"strings"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

func expectRace(t *testing.T, spec runner.Spec, site string) {
	t.Helper()
	result := run(t, probes, withRace(spec))
	if result.Verdict != sim.Failed || result.Property != sim.PropertyDataRace {
		t.Fatalf("got %s %s %q, want a data race", result.Verdict, result.Property, result.Notes)
	}
	expectSites(t, result.Message, site)
}

func TestNothingHidesARace(t *testing.T) {
	eachProbe(t, "TestCovers", func(t *testing.T, spec runner.Spec) { expectRace(t, spec, "Race") })
}

func TestHandlersAreNotOrdered(t *testing.T) {
	expectRace(t, probe("TestOthers", "RacingHandlers"), "RacingHandlers")
}

func TestEncodingCountsAsReading(t *testing.T) {
	expectRace(t, probe("TestOthers", "RacingEncoder"), "RacingEncoder")
}

func TestARaceOnAMapNamesTheRead(t *testing.T) {
	expectRace(t, probe("TestOthers", "RacingMap"), "RacingMap")
}

func TestARaceBetweenNodesIsOnlyNamed(t *testing.T) {
	result := mustPass(t, probes, withRace(probe("TestOthers", "RaceBetweenNodes")))
	expectSites(t, strings.Join(result.Notes, "\n"), "RaceBetweenNodes")
}

func TestTheSimulatorShowsNoRaceOfItsOwn(t *testing.T) {
	if result := mustPass(t, probes, withRace(probe("TestOthers", "NoRace"))); len(result.Notes) > 0 {
		t.Errorf("got notes %q", result.Notes)
	}
}

func TestReusedMemoryHasNoPast(t *testing.T) {
	mustPass(t, probes, withEnv(withRace(probe("TestOthers", "ReusedMemory")), "GOGC=5"))
}
