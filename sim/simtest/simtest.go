// Package simtest puts simulated runs behind plain go test.
//
// The binary that go test builds only supervises. It builds the same package
// again with the patched runtime, and starts that once for each scenario and
// seed. There the same test function finds its scenario and runs it.
package simtest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// A Scenario is one story to test a solution with.
type Scenario struct {
	Name  string // letters, digits and underscores
	Seeds int    // how many a default run tries; at least one
	Run   func()
}

// Run is the whole body of a top-level test. Each scenario becomes a subtest.
func Run(t *testing.T, scenarios ...Scenario) {
	t.Helper()
	var listings []sim.Listing
	for _, scenario := range scenarios {
		listings = append(listings, sim.Listing{Part: t.Name(), Scenario: scenario.Name, Seeds: max(scenario.Seeds, 1)})
	}
	job, isRun := sim.CurrentJob()
	switch {
	case !isRun:
		supervise(t, listings)
	case job.Scenario == "":
		sim.List(listings)
	default:
		i := slices.IndexFunc(scenarios, func(s Scenario) bool { return s.Name == job.Scenario })
		if i < 0 {
			t.Fatalf("%s has no scenario %s", job.Part, job.Scenario)
		}
		sim.Main(job, scenarios[i].Run)
	}
}

// supervise calls t.Run from several goroutines. Unlike t.Parallel, that starts
// subtests only as cores come free, so -failfast stops the rest.
func supervise(t *testing.T, scenarios []sim.Listing) {
	t.Helper()
	tests, err := ownPackage()
	if err != nil {
		t.Fatal(err)
	}
	queue := make(chan sim.Listing, len(scenarios))
	for _, scenario := range scenarios {
		queue <- scenario
	}
	close(queue)
	var workers sync.WaitGroup
	for range tests.cores + 1 {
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
		switch {
		case run.Broke():
			if replaying() || len(failures) > 0 {
				run.Output = ""
			}
			failures = append(failures, run)
			return !failFast()
		case run.Verdict == sim.NotStarted:
			notStarted = run.Message
			return false
		}
		for _, note := range run.Notes {
			p.showOnce(t, "note: "+note)
		}
		return true
	})
	switch {
	case err != nil:
		p.showOnce(t, err.Error())
		t.Fail()
	case len(failures) > 0:
		write(t, p.Report(failures))
		t.Fail()
	case notStarted != "":
		t.Skip("not started: " + notStarted)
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
