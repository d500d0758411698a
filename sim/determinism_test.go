package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

func TestTheSeedFixesEverySourceOfChance(t *testing.T) {
	eachProbe(t, "TestSources", func(t *testing.T, spec runner.Spec) {
		first := mustPass(t, probes, spec).Output
		if again := mustPass(t, probes, withRace(spec)).Output; again != first {
			t.Errorf("one seed gave %q and then %q", first, again)
		}
		spec.Seed++
		if other := mustPass(t, probes, spec).Output; other == first {
			t.Errorf("two seeds both gave %q", first)
		}
	})
}

// expectSameRuns checks that the probe that uses all of Go's concurrency takes the
// same steps in pkg, with each spec changed by vary, as in the plain build.
func expectSameRuns(t *testing.T, pkg *runner.Package, vary func(runner.Spec) runner.Spec) {
	t.Helper()
	seen := map[uint64]bool{}
	for seed := range uint64(3) {
		spec := probe("TestOthers", "Everything")
		spec.Seed = seed
		want := mustPass(t, probes, spec).Fingerprint
		if got := mustPass(t, pkg, vary(spec)).Fingerprint; got != want {
			t.Errorf("seed %d: got fingerprint %x, want %x", seed, got, want)
		}
		if seen[want] {
			t.Errorf("seed %d repeats the fingerprint of another seed", seed)
		}
		seen[want] = true
	}
}

func unchanged(spec runner.Spec) runner.Spec { return spec }

func TestTheCollectorChangesNothing(t *testing.T) {
	for _, setting := range []string{"GOGC=5", "GOGC=off"} {
		expectSameRuns(t, probes, func(spec runner.Spec) runner.Spec { return withEnv(spec, setting) })
	}
}

func TestTheRaceDetectorChangesNothing(t *testing.T) { expectSameRuns(t, probes, withRace) }

func TestPrintOutsChangeNothing(t *testing.T) {
	printing := func(spec runner.Spec) runner.Spec { return withEnv(spec, "PROBE_PRINTS=1") }
	expectSameRuns(t, probes, printing)
	if output := mustPass(t, probes, printing(probe("TestOthers", "Everything"))).Output; !strings.Contains(output, "bytes left out") {
		t.Errorf("the probe printed %d bytes, too few for the output to be cut", len(output))
	}
}

func TestInliningChangesNothing(t *testing.T) {
	expectSameRuns(t, buildProbes(testRunner, runner.BuildOptions{GCFlags: "-N -l"}), unchanged)
}

func TestAppendGrowsAlikeInAllBuilds(t *testing.T) {
	spec := probe("TestOthers", "Capacities")
	if mustPass(t, probes, spec).Fingerprint != mustPass(t, probes, withRace(spec)).Fingerprint {
		t.Error("a slice has other capacities with the race detector")
	}
}

func TestAReplayThatDivergesIsNoticed(t *testing.T) {
	for scenario, diverges := range map[sim.Listing]bool{
		{Part: "TestOthers", Scenario: "PointerKeys", Seeds: 1}: true,
		{Part: "TestMistakes", Scenario: "Panic", Seeds: 1}:     false,
	} {
		noted := false
		err := probes.RunScenario(t.Context(), scenario, runner.DefaultPlan, func(run *runner.Run) bool {
			noted = slices.Contains(run.Notes, runner.DivergenceNote)
			return true
		})
		if err != nil || noted != diverges {
			t.Errorf("%s: got noted %v and error %v, want noted %v", scenario.Scenario, noted, err, diverges)
		}
	}
}
