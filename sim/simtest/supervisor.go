//go:build !raftlab_sim

package simtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// One bug often shows as several causes, so one go test shrinks and explains only its first few.
const (
	maxShrunk    = 2
	maxExplained = 3
)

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
	listings := list(t, scenarios)
	queue := make(chan int, len(listings))
	for i := range listings {
		queue <- i
	}
	close(queue)
	failures := make([][]*runner.Run, len(listings))
	var ranAway atomic.Bool
	var workers sync.WaitGroup
	for range tests.Cores() + 1 {
		workers.Go(func() {
			for i := range queue {
				t.Run(listings[i].Scenario, func(t *testing.T) {
					if ranAway.Load() {
						t.Skip("not run, as an earlier scenario has hit a limit")
					}
					failures[i] = tests.runScenario(t, listings[i])
					if slices.ContainsFunc(failures[i], (*runner.Run).RanAway) {
						ranAway.Store(true)
					}
					if testing.Verbose() { // editors show each scenario's output by itself
						tests.report(t, failures[i])
					}
				})
			}
		})
	}
	workers.Wait()
	if !testing.Verbose() {
		tests.report(t, slices.Concat(failures...))
	}
	if missing, found := tests.notStarted.Load(t.Name()); found && tests.isRequired(t.Name()) {
		write(t, fmt.Sprint("not started: ", missing)) // go test would print ok
		t.Fail()
	}
}

// runScenario stops at the first failure, unless -seeds or -v asks for all runs.
func (p *testPackage) runScenario(t *testing.T, scenario sim.Listing) (failures []*runner.Run) {
	plan := planFromFlags()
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
			return (seedsFlag > 0 || testing.Verbose()) && !failFast()
		case run.Verdict == sim.NotStarted:
			notStarted = run.Message
			p.notStarted.Store(run.Part, notStarted)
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
	if notStarted != "" && !t.Failed() {
		t.Skip("not started: " + notStarted)
	}
	return failures
}

// outputOfAFailure is enough bytes of print-outs for a report.
const outputOfAFailure = 2 << 10

func lastBytes(text string, n int) string { return strings.Clone(text[max(len(text)-n, 0):]) }

// report explains a cause in the first test that shows it, and elsewhere names it.
func (p *testPackage) report(t *testing.T, failures []*runner.Run) {
	for _, cause := range explain.Group(failures) {
		key := explain.Key(cause[0])
		first, known := p.causes.LoadOrStore(key, t.Name())
		var count int32 // stays 0 for a repeat under -count
		if !known {
			count = p.causeCount.Add(1)
		}
		switch {
		case first != t.Name():
			write(t, fmt.Sprintf("%s, as in %s\nReplay: %s", key, first, p.ReplayCommand(cause[0])))
		case count > maxExplained:
			write(t, fmt.Sprintf("%s, which a replay explains\nReplay: %s", key, p.ReplayCommand(cause[0])))
		default:
			p.explain(t, cause, count <= maxShrunk && !replaying())
		}
	}
}

func (p *testPackage) explain(t *testing.T, cause explain.Cause, shrink bool) {
	var options explain.Options
	if shrink {
		options.Shrink = explain.DefaultShrink
	}
	report, err := explain.Tell(t.Context(), p.Package, cause, options)
	if err != nil {
		report = p.Report(cause)
	}
	write(t, "\n"+report)
	p.failOn(t, err)
}

func (p *testPackage) saveTimeline(t *testing.T, run *runner.Run) {
	explanation, err := explain.Explain(t.Context(), p.Package, explain.Cause{run}, explain.Options{})
	if err != nil {
		p.failOn(t, err)
		return
	}
	if !explanation.HasTimeline() {
		announce("no timeline of " + t.Name() + ": recording took the run past a limit, or it did not repeat its steps")
		return
	}
	path, err := explanation.Save()
	if p.failOn(t, err); err == nil {
		announce("Timeline: " + path)
	}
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
