// Package check runs a tree's labs and scores them. It links no lab, so it works
// when one does not compile, and nothing that a solution does can forge a pass.
package check

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// Options say what to check.
type Options struct {
	Root   string // the tree's absolute path
	Course *manifest.Manifest
	Labs   []manifest.Lab
	Race   bool
	Plan   runner.Plan
}

// An Observer follows a check. Its methods may be called concurrently.
type Observer interface {
	Notice(text string)
	Building(lab manifest.Lab)
	Planned(runs int) // so many more
	Ran(runs int)     // so many more are done, or no longer needed
	Finished(lab manifest.Lab, part *Part)
}

// Run checks the labs. An error is a fault of the machine, not of a solution.
func Run(ctx context.Context, options Options, observer Observer) (*Scorecard, error) {
	began := time.Now()
	r, err := runner.New(ctx, options.Root)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	r.Announce = observer.Notice

	c := &checker{Options: options, runner: r, observer: observer, imported: classwork.IsImport(os.DirFS(options.Root))}
	card := &Scorecard{}
	// Labs build one by one, as they share most of the work, while those before run.
	running, whileRunning := errgroup.WithContext(ctx)
	c.scenarios = semaphore.NewWeighted(int64(r.Cores() + 1))
	running.Go(func() error {
		for _, spec := range options.Labs {
			lab, err := c.start(whileRunning, running, spec)
			if err != nil {
				return err
			}
			card.Labs = append(card.Labs, lab)
		}
		return nil
	})
	if err := running.Wait(); err != nil {
		return nil, err
	}
	for _, lab := range card.Labs {
		if err := lab.explain(ctx); err != nil {
			return nil, err
		}
	}
	card.Real = time.Since(began)
	return card, nil
}

func (lab *Lab) explain(ctx context.Context) (err error) {
	for _, part := range lab.Parts {
		var failures []*runner.Run
		for _, scenario := range part.With(sim.Failed, sim.NeedsReview) {
			failures = append(failures, scenario.Failure)
		}
		if len(failures) > 0 && part.Status() != NotStarted {
			lab.Report, err = explain.Tell(ctx, lab.Package, explain.Group(failures)[0], explain.Options{Shrink: explain.DefaultShrink})
			break
		}
	}
	return err
}

type checker struct {
	Options
	runner    *runner.Runner
	observer  Observer
	imported  bool                // the solution was written to another course's rules
	scenarios *semaphore.Weighted // bounds those in progress, so parts finish in order
}

// start builds a lab and adds its runs to running.
func (c *checker) start(ctx context.Context, running *errgroup.Group, spec manifest.Lab) (*Lab, error) {
	c.observer.Building(spec)
	lab, err := open(ctx, c.runner, c.Course, spec, runner.BuildOptions{Race: c.Race}, c.imported)
	if err != nil || lab.Package == nil {
		return lab, err
	}
	for _, part := range lab.Parts {
		for _, scenario := range part.Scenarios {
			c.observer.Planned(c.Plan.Size(scenario.Listing))
		}
	}
	running.Go(func() error { return c.runParts(ctx, running, lab.Package, lab) })
	return lab, nil
}

func (c *checker) runParts(ctx context.Context, running *errgroup.Group, pkg *runner.Package, lab *Lab) error {
	for _, part := range lab.Parts {
		var scenarios errgroup.Group
		var began time.Time
		undecided, decide := context.WithCancel(ctx)
		for _, scenario := range part.Scenarios {
			if err := c.scenarios.Acquire(ctx, 1); err != nil {
				decide()
				return cmp.Or(scenarios.Wait(), err)
			}
			began = cmp.Or(began, time.Now())
			scenarios.Go(func() error {
				defer c.scenarios.Release(1)
				err := c.runScenario(undecided, pkg, scenario)
				if c.decides(part, scenario.Failure) {
					decide()
				}
				if err != nil && undecided.Err() != nil {
					scenario.Verdict = "" // it was cut short, so it has not passed
					return ctx.Err()
				}
				return err
			})
		}
		running.Go(func() error {
			defer decide()
			if err := scenarios.Wait(); err != nil {
				return err
			}
			part.Real = time.Since(began)
			c.observer.Finished(lab.Lab, part)
			return nil
		})
	}
	return nil
}

// decides reports whether, after failure, the part's other scenarios are not worth
// their time. Code that was never meant for a part can take minutes to fail them all:
// a Raft that saves nothing yet may retry without end after each restart.
func (c *checker) decides(part *Part, failure *runner.Run) bool {
	return failure != nil && c.Course.Grading.PartialCredit == 0 && (failure.RanAway() || !part.lab.progress.Attempted(part.Part))
}

// runScenario stops at the first failure, which already decides the part.
func (c *checker) runScenario(ctx context.Context, pkg *runner.Package, scenario *Scenario) error {
	err := pkg.RunScenario(ctx, scenario.Listing, c.Plan, func(run *runner.Run) bool {
		c.observer.Ran(1)
		scenario.add(pkg, run)
		return run.Verdict == sim.Passed
	})
	c.observer.Ran(c.Plan.Size(scenario.Listing) - scenario.Runs)
	return err
}
