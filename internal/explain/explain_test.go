package explain_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

var (
	testRunner *runner.Runner
	probes     *runner.Package
)

func TestMain(m *testing.M) {
	var err error
	if testRunner, err = runner.New(context.Background(), "."); err != nil {
		log.Fatal(err)
	}
	defer testRunner.Close()
	probes = testRunner.Package(context.Background(), filepath.Join(testRunner.Root(), "sim/testdata/probes"), runner.BuildOptions{})
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runProbe(t *testing.T, scenario, keep string) *runner.Run {
	t.Helper()
	run, err := probes.Run(t.Context(), runner.Spec{Part: "TestOthers", Scenario: scenario, Seed: 1, Keep: keep})
	check(t, err)
	return run
}

func explainRun(t *testing.T, run *runner.Run, shrink int) *explain.Explanation {
	t.Helper()
	e, err := explain.Explain(t.Context(), probes, explain.Cause{run}, explain.Options{Shrink: shrink})
	check(t, err)
	return e
}

func expectLines(t *testing.T, report string, wanted ...string) {
	t.Helper()
	if n := strings.Count(report, "\n"); n > explain.MaxLines || len(report) > 16<<10 {
		t.Errorf("the report takes %d lines and %d bytes", n, len(report))
	}
	for _, want := range wanted {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

func TestShrinkingLeavesOnlyWhatTheFailureNeeds(t *testing.T) {
	failure := runProbe(t, "Culprits", "")
	e := explainRun(t, failure, explain.DefaultShrink)
	steps := e.Shown.Steps
	if diff := cmp.Diff([]int{3, 17}, steps["fault"]); diff != "" || len(steps["op"]) != 0 || len(steps["server"]) != 2 {
		t.Fatalf("got the steps %v, want faults 3 and 17, no operation and two servers more than the least", steps)
	}
	// The faults that stay draw what they drew among all the others.
	expectLines(t, e.Report(""), failure.Story[0].Text, failure.Story[1].Text,
		"2 of 40 fault steps, 0 of 50 operations, 4 fewer machines", "-seed 1 -keep "+e.Shown.Keep+"\n")
	if replay := runProbe(t, "Culprits", e.Shown.Keep); replay.Verdict != sim.Failed || replay.Fingerprint != e.Shown.Fingerprint {
		t.Errorf("the replay %s with fingerprint %x, want %x", replay.Verdict, replay.Fingerprint, e.Shown.Fingerprint)
	}
	if failure.Keep != "" || failure.Steps.Count(sim.Faults) != 40 {
		t.Error("the run that decided the verdict was changed")
	}
}

func TestShrinkingKeepsToItsBudget(t *testing.T) {
	for _, runs := range []int{0, 1} { // the first try, with no fault at all, passes
		if e := explainRun(t, runProbe(t, "Culprits", ""), runs); e.Shown.Keep != "" || !e.HasTimeline() {
			t.Errorf("with %d runs: got steps %q and timeline %v, want the whole run and its timeline", runs, e.Shown.Keep, e.HasTimeline())
		}
	}
}

func TestARunThatDoesNotRepeatGetsNoTimelineOfAnother(t *testing.T) {
	e := explainRun(t, runProbe(t, "PointerKeys", ""), 0)
	if e.HasTimeline() {
		t.Error("got a timeline")
	}
	expectLines(t, e.Report(""), "took other steps")
}

func TestFailuresGroupByPropertyAndLine(t *testing.T) {
	failure := func(property, message string) *runner.Run {
		return &runner.Run{Property: property, Message: message}
	}
	var sizes []int
	for _, cause := range explain.Group([]*runner.Run{
		failure("Election Safety", "S0 and S1 in term 3"),
		failure("panic", "S0: index 7\n    /a home/raft/log.go:31 in raft.entry\n    /a home/raft/a.go:1 in raft.f"),
		failure("Election Safety", "S2 and S4 in term 9"),
		failure("panic", "S1: index 2\n    /a home/raft/log.go:44 in raft.term"),
		failure("panic", "S2: index 5\n    /a home/raft/log.go:31 in raft.entry\n    /a home/raft/b.go:2 in raft.g"),
	}) {
		sizes = append(sizes, len(cause))
	}
	if diff := cmp.Diff([]int{2, 2, 1}, sizes); diff != "" {
		t.Error(diff)
	}
}

func TestAReportIsBoundedWhateverTheRunSays(t *testing.T) {
	long := strings.Repeat("\x1b[2J"+strings.Repeat("x", 5000)+"\n", 100)
	var cause explain.Cause
	for seed := range uint64(100) {
		run := &runner.Run{Output: long, Verdict: sim.NeedsReview, Property: "Progress", Message: long, Notes: []string{long, long, long}}
		for i := range 50 {
			run.Story = append(run.Story, sim.Event{Text: fmt.Sprint("event ", i, long), Weight: 1 + 1/(i+1)})
		}
		run.Seed = seed
		cause = append(cause, run)
	}
	e, err := explain.Explain(t.Context(), probes, cause, explain.Options{})
	check(t, err)
	report := e.Report("a.html")
	expectLines(t, report, "Progress (needs review): Once a majority", "event 0 ", "event 49 ", "§5.6", "seed 6, and 93 more", "Replay:", "Timeline: a.html")
	if strings.Contains(report, "\x1b") {
		t.Error("the report holds an escape sequence")
	}
}
