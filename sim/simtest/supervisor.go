//go:build !raftlab_sim

package simtest

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// maxShrunk is how many causes one go test shrinks. One bug often shows as several.
const maxShrunk = 2

// run calls t.Run from several goroutines. Unlike t.Parallel, that starts
// subtests only as cores come free, so -failfast stops the rest.
func run(t *testing.T, scenarios []Scenario) {
	t.Helper()
	if err := checkFlags(); err != nil {
		t.Fatal(err)
	}
	tests, err := ownPackage()
	if err != nil {
		t.Fatal(err)
	}
	queue := make(chan sim.Listing, len(scenarios))
	for _, scenario := range list(t, scenarios) {
		queue <- scenario
	}
	close(queue)
	var workers sync.WaitGroup
	for range tests.Cores() + 1 {
		workers.Go(func() {
			for scenario := range queue {
				t.Run(scenario.Scenario, func(t *testing.T) { tests.runScenario(t, scenario) })
			}
		})
	}
	workers.Wait()
}

func (p *testPackage) runScenario(t *testing.T, scenario sim.Listing) {
	plan := planFromFlags()
	var failures []*runner.Run
	var notStarted string
	err := p.RunScenario(t.Context(), scenario, plan, func(run *runner.Run) bool {
		if replaying() || testing.Verbose() && run.Seed == plan.FirstSeed {
			write(t, run.Output)
		}
		if testing.Verbose() {
			write(t, run.Summary())
		}
		p.cover(t, run)
		switch {
		case run.Broke():
			t.Fail()
			if run.Output = lastBytes(run.Output, outputOfAFailure); replaying() {
				run.Output = ""
			}
			failures = append(failures, run)
			return !failFast()
		case run.Verdict == sim.NotStarted:
			notStarted = run.Message
			return false
		case timelineFlag && run.Seed == plan.FirstSeed:
			p.saveTimeline(t, run)
		}
		for _, note := range run.Notes {
			p.showOnce(t, "note: "+note)
		}
		return true
	})
	p.failOn(t, err)
	for _, cause := range explain.Group(failures) {
		p.report(t, cause)
	}
	if notStarted != "" && !t.Failed() {
		t.Skip("not started: " + notStarted)
	}
}

// outputOfAFailure is enough bytes of print-outs for a report.
const outputOfAFailure = 2 << 10

func lastBytes(text string, n int) string { return strings.Clone(text[max(len(text)-n, 0):]) }

// report explains a cause in full where it first shows, and elsewhere in brief.
func (p *testPackage) report(t *testing.T, cause explain.Cause) {
	first, told := p.causes.LoadOrStore(explain.Key(cause[0]), t.Name())
	if told && first != t.Name() {
		write(t, fmt.Sprintf("%s, as in %s\nReplay: %s", cause[0].Property, first, p.ReplayCommand(cause[0])))
		return
	}
	var options explain.Options
	if !replaying() && p.shrunk.Add(1) <= maxShrunk {
		options.Shrink = explain.DefaultShrink
	}
	report, err := explain.Tell(t.Context(), p.Package, cause, options)
	if err != nil {
		report = p.Report(cause)
	}
	write(t, report)
	p.failOn(t, err)
}

func (p *testPackage) saveTimeline(t *testing.T, run *runner.Run) {
	explanation, err := explain.Explain(t.Context(), p.Package, explain.Cause{run}, explain.Options{})
	if err == nil {
		var path string
		if path, err = explanation.Save(); err == nil {
			announce("Timeline: " + path)
		}
	}
	p.failOn(t, err)
}

// cover repeats a run for go test -cover if it used the race detector. That build
// counts nothing, as the counters would order goroutines and hide their races.
func (p *testPackage) cover(t *testing.T, run *runner.Run) {
	if run.Race && testing.CoverMode() != "" {
		_, err := p.Run(t.Context(), runner.Spec{Job: run.Job})
		p.failOn(t, err)
	}
}

func (p *testPackage) failOn(t *testing.T, err error) {
	if err != nil {
		p.showOnce(t, err.Error())
		t.Fail()
	}
}

// showOnce is for what every scenario would repeat.
func (p *testPackage) showOnce(t *testing.T, text string) {
	if _, shown := p.shown.LoadOrStore(text, true); !shown {
		write(t, p.Shorten(text))
	}
}

// write logs text without this file's name and line, which would mislead.
func write(t *testing.T, text string) {
	if text != "" {
		_, _ = fmt.Fprintln(t.Output(), strings.TrimSuffix(text, "\n"))
	}
}
