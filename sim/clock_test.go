package sim_test

import (
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

// These probes make their own assertions.

func TestEachNodeHasItsOwnClock(t *testing.T) { mustPass(t, probes, probe("TestOthers", "OwnClocks")) }

func TestSleepsHaveAFloor(t *testing.T) { mustPass(t, probes, probe("TestOthers", "SleepFloor")) }

func TestSpinningCostsTime(t *testing.T) {
	eachProbe(t, "TestSpinners", func(t *testing.T, spec runner.Spec) { mustPass(t, probes, spec) })
}

func TestTimePassesDuringLockWaits(t *testing.T) {
	mustPass(t, probes, probe("TestOthers", "SleepHoldingLock"))
}

func TestTimersBehaveAsInGo(t *testing.T) { mustPass(t, probes, probe("TestOthers", "TimerSemantics")) }

func TestNodesDriftPauseAndCrash(t *testing.T) {
	mustPass(t, probes, probe("TestOthers", "NodeControls"))
}
