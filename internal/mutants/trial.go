package mutants

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// Options say how patches are tried. With the DefaultPlan, the runs are among
// those that a student's go test makes.
type Options struct {
	Root string // the absolute path of the suite's tree
	Plan runner.Plan
	// Race builds every patch with the race detector, and not only those that ask.
	Race bool
	// Thorough goes on after a catch, to count the runs that catch a bug and to
	// see that the parts under its Passes pass.
	Thorough bool
	// Reports makes a failure's Details the report that a student gets, with its timeline.
	Reports bool
}

// An Outcome is what the tests made of a patch.
type Outcome string

const (
	Caught     Outcome = "caught"
	Passed     Outcome = "passed"  // a legal variation
	Escaped    Outcome = "escapes" // missed, as its patch says
	Missed     Outcome = "MISSED"
	Misnamed   Outcome = "MISNAMED" // caught, but never as the patch's Property
	FalseAlarm Outcome = "FALSE ALARM"
	Broken     Outcome = "BROKEN" // it does not fit or compile, or names no scenario
)

// OK reports whether the outcome is the one that the patch expects.
func (o Outcome) OK() bool { return o == Caught || o == Passed || o == Escaped }

// A Trial is a patch that has been tried.
type Trial struct {
	*Patch
	Outcome Outcome
	Failure *runner.Run // the run that decided, if one failed
	Details string      // that run's report, or why the patch is broken

	Runs       int
	Catches    int           // runs of the part under Fails that failed
	NotReached int           // scripts that could not set up their case
	CPU        time.Duration // of the runs, and for a bug only of those up to its catch
}

// TryAll tries the patches on all cores. It calls done with each trial as it
// ends, one at a time, and returns them in the patches' order.
func (s *Suite) TryAll(ctx context.Context, patches []*Patch, options Options, done func(*Trial)) ([]*Trial, error) {
	trials := make([]*Trial, len(patches))
	var reporting sync.Mutex
	trying, ctx := errgroup.WithContext(ctx)
	trying.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range patches {
		trying.Go(func() (err error) {
			if trials[i], err = s.Try(ctx, p, options); err != nil {
				return fmt.Errorf("%s: %w", p.ID(), err)
			}
			reporting.Lock()
			defer reporting.Unlock()
			done(trials[i])
			return nil
		})
	}
	return trials, trying.Wait()
}

// Try builds the patched lab and runs its tests. An error is a fault of the machine.
func (s *Suite) Try(ctx context.Context, p *Patch, options Options) (*Trial, error) {
	changes, err := s.Changes(p)
	if err != nil {
		return &Trial{Patch: p, Outcome: Broken, Details: err.Error()}, nil
	}
	lab, err := s.course.Lab(p.Lab())
	if err != nil {
		return nil, err
	}
	// A runner keeps its binaries until it is closed, so each patch gets its own.
	r, err := runner.New(ctx, options.Root)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	scratch, err := os.MkdirTemp("", "raftlab-mutant-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	build := runner.BuildOptions{Race: p.Race || options.Race}
	if build.Replace, err = changes.Overlay(r.Root(), scratch); err != nil {
		return nil, err
	}

	j := &judge{Trial: &Trial{Patch: p}, Options: options, pkg: r.Package(ctx, filepath.Join(r.Root(), lab.Dir), build)}
	if err = j.decide(ctx); err == nil && options.Reports && j.Failure != nil {
		j.Details, err = explain.Tell(ctx, j.pkg, explain.Cause{j.Failure}, explain.Options{Shrink: explain.DefaultShrink})
	}
	if broken, ok := errors.AsType[*runner.BuildError](err); ok {
		return &Trial{Patch: p, Outcome: Broken, Details: j.pkg.Shorten(broken.Output)}, nil
	}
	return j.Trial, err
}

// A judge fills in one trial.
type judge struct {
	*Trial
	Options
	pkg *runner.Package
}

func (j *judge) decide(ctx context.Context) error {
	switch {
	case !j.IsBug():
		j.Outcome = Passed
	case j.Escapes != "":
		j.Outcome = Escaped
	default:
		j.Outcome = Missed
	}
	if j.IsBug() {
		if err := j.runPart(ctx, j.Fails, j.seekCatch); err != nil || !j.Thorough {
			return err
		}
	}
	for _, part := range j.Passes {
		if err := j.runPart(ctx, part, j.expectPass); err != nil || j.Outcome == FalseAlarm {
			return err
		}
	}
	return nil
}

// runPart calls each with the part's runs until it returns false.
func (j *judge) runPart(ctx context.Context, part string, each func(*runner.Run) bool) error {
	scenarios, err := j.pkg.List(ctx, []string{part})
	if err != nil {
		return err
	}
	if part == j.Fails && j.Scenario != "" {
		i := slices.IndexFunc(scenarios, func(s sim.Listing) bool { return s.Scenario == j.Scenario })
		if i < 0 {
			return &runner.BuildError{Output: fmt.Sprintf("%s has no scenario %s", part, j.Scenario)}
		}
		scenarios[0], scenarios[i] = scenarios[i], scenarios[0]
	}
	more := true
	for _, scenario := range scenarios {
		err := j.pkg.RunScenario(ctx, scenario, j.Plan, func(run *runner.Run) bool {
			j.NotReached += run.Counts["not-reached"]
			more = each(run)
			return more
		})
		if err != nil || !more {
			return err
		}
	}
	return nil
}

func (j *judge) seekCatch(run *runner.Run) (more bool) {
	j.Runs++
	if j.Outcome != Caught {
		j.CPU += run.CPU
	}
	if run.Broke() {
		j.Catches++
		switch {
		case j.Outcome != Caught && slices.Contains(j.Properties, run.Property):
			j.settle(Caught, run)
		case j.Failure == nil:
			j.settle(Misnamed, run)
		}
	}
	return j.Outcome != Caught || j.Thorough
}

func (j *judge) expectPass(run *runner.Run) (more bool) {
	if !j.IsBug() {
		j.Runs++
		j.CPU += run.CPU
	}
	if run.Verdict != sim.Passed {
		j.settle(FalseAlarm, run)
	}
	return j.Outcome != FalseAlarm
}

func (j *judge) settle(outcome Outcome, run *runner.Run) {
	j.Outcome, j.Failure, j.Details = outcome, run, j.pkg.Report([]*runner.Run{run})
}
