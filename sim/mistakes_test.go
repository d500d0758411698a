package sim_test

import (
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

func TestAMistakeFailsItsRunAndIsLocated(t *testing.T) {
	for _, test := range []struct {
		probe    string
		verdict  sim.Verdict
		property string
		says     string
	}{
		{"Panic", sim.Failed, sim.PropertyPanic, "index out of range"},
		{"Fatal", sim.Failed, sim.PropertyExit, "giving up"},
		{"ExitZero", sim.Failed, sim.PropertyExit, "os.Exit(0)"},
		{"DoubleUnlock", sim.Failed, sim.PropertyPanic, "unlock of unlocked mutex"},
		{"Recursion", sim.Failed, sim.PropertyPanic, "stack overflow"},
		{"Relock", sim.Failed, sim.PropertyDeadlock, "the same goroutine"},
		{"LockCycle", sim.Failed, sim.PropertyDeadlock, "which was taken at"},
		{"EndlessLoop", sim.Failed, sim.PropertyEndlessLoop, "without once locking"},
		{"Allocation", sim.NeedsReview, sim.PropertyMemory, "Most was allocated here"},
		{"Goroutines", sim.Failed, sim.PropertyWork, "goroutines are alive"},
	} {
		t.Run(test.probe, func(t *testing.T) {
			t.Parallel()
			for _, spec := range []runner.Spec{probe("TestMistakes", test.probe), withRace(probe("TestMistakes", test.probe))} {
				result := run(t, probes, spec)
				explanation, err := explain.Explain(t.Context(), probes, explain.Cause{result}, explain.Options{})
				if err != nil {
					t.Fatal(err)
				}
				report := explanation.Report("")
				if result.Verdict != test.verdict || result.Property != test.property || !strings.Contains(report, test.says) {
					t.Errorf("race %v: got %s, want %s for %s, saying %q:\n%s", spec.Race, result.Verdict, test.verdict, test.property, test.says, report)
				}
				expectSites(t, report, test.probe)
				if replay := "-run '^TestMistakes$/^" + test.probe + "$' -seed 1"; !strings.Contains(report, replay) {
					t.Errorf("the report lacks %q:\n%s", replay, report)
				}
			}
		})
	}
}

func TestEndingWithoutAResultIsNoPass(t *testing.T) {
	if result := run(t, probes, probe("TestMistakes", "RawExit")); result.Verdict != sim.Failed {
		t.Errorf("got %s, want %s", result.Verdict, sim.Failed)
	}
}
