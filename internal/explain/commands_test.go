//go:build slow

package explain_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
	"github.com/raftlab/raftlab/sim/trace"
	"github.com/raftlab/raftlab/sim/trace/tracetest"
)

func expectMatch(t *testing.T, input, want string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stdin, cmd.Env = testRunner.Root(), strings.NewReader(input), append(cmd.Environ(), "TERM=dumb")
	output, _ := cmd.CombinedOutput() // some of the runs are meant to fail
	if !regexp.MustCompile(`(?s)` + want).Match(output) {
		t.Errorf("go %v does not print %q:\n%s", args, want, output)
	}
}

func TestAGigabyteOfPrintOutsGivesABoundedReport(t *testing.T) {
	e := explainRun(t, runProbe(t, "Flood", ""), 0)
	expectLines(t, e.Report(""), "the first landmark", "the last word")
	var page bytes.Buffer
	if check(t, e.WriteTimeline(&page)); !e.HasTimeline() || page.Len() > 8<<20 {
		t.Fatalf("the timeline takes %d bytes, with a trace of %d", page.Len(), len(e.Shown.Trace))
	}
	kept := tracetest.Unpack(t, e.Shown.Trace)
	detail := slices.DeleteFunc(kept.Events, func(event trace.Event) bool { return event.Kind != trace.State && event.Kind != trace.Recap })
	if first := detail[0]; first.Kind != trace.Recap || first.Number < 1000 || len(first.Fields) == 0 {
		t.Errorf("the detail that is kept starts with %+v, want all fields of a later moment", first)
	}
}

func TestGoTestTellsACauseOnce(t *testing.T) {
	expectMatch(t, "", `^[^B]*Broken in Culprits[^B]*Also: +seed 2, seed 3\n[^B]*-keep fault:3,17/op:/server:\S+\n +Timeline: /\S+\.html\n[^B]*$`,
		"test", "./sim/testdata/probes", "-run", "Others/Culprits", "-seeds", "3")
	expectMatch(t, "", `Broken in.*Expectation, as in Test\w+\n +Replay: `, "test", "./sim/testdata/probes", "-run", "(Others|Flags)/(Culprits|FailsOnSeed2)")
}

func TestCoverageComesFromTheRuns(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cover.out")
	expectMatch(t, "", `ok .*coverage: [1-9]`, "test", "-race", "./raft", "-run", "Election/FirstLeader", "-seed", "1", "-coverprofile", profile)
	expectMatch(t, "", `\tMake\s+100.0%.*\tInstallSnapshot\s+0.0%`, "tool", "cover", "-func", profile)
}

func TestTheDebuggerStopsAtAnEventOfTheSameRun(t *testing.T) {
	pkg := testRunner.Package(t.Context(), filepath.Join(testRunner.Root(), "raft"), runner.BuildOptions{})
	job := sim.Job{Part: "TestElection", Scenario: "FirstLeader", Seed: 2, Tracing: &sim.TraceOptions{}}
	run, err := pkg.Run(t.Context(), runner.Spec{Job: job})
	check(t, err)
	var delivery, change trace.Event // of a request for a vote, and of the vote
	for _, event := range tracetest.Unpack(t, run.Trace).Events {
		switch {
		case event.Kind == trace.Deliver && delivery.Number == 0:
			delivery = event
		case event.Kind == trace.State && event.Message == delivery.Message && delivery.Number > 0 && change.Number == 0:
			change = event
		}
	}

	debug := func(input, want string, event int) {
		t.Helper()
		expectMatch(t, input, want, "tool", "raftlab", "debug", "raft", "TestElection/FirstLeader", "--seed", "2", "--event", fmt.Sprint(event))
	}
	const look = "print rf.me\nprint rf.currentTerm\ncontinue\nquit\n"
	stopped := func(term int) string {
		return fmt.Sprintf(`\.RequestVote\(\).*\(dlv\) %s\n\(dlv\) %d\n.*passed, fingerprint=%016x`, delivery.Node[1:], term, run.Fingerprint)
	}
	debug(look, stopped(0), delivery.Number)
	debug(look, stopped(1), change.Number)
	debug("quit\n", `The run has ended: passed.*election_test.go`, 0)
}
