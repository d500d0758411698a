package mutants

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/hunt"
	"github.com/raftlab/raftlab/internal/manifest"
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
	// Hunt, if not zero, seeks each bug as raftlab hunt would, for so long at most,
	// from the plan's first seed. Any failure in the lab is then a catch.
	Hunt time.Duration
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
	Catches    int // runs of the part under Fails that failed
	NotReached int // scripts that could not set up their case
	// Time is the CPU time of the runs, for a bug only up to its catch. Of a hunt it is the real time.
	Time time.Duration
}

// judge runs the tests of pkg, which has the patch.
func (s *Suite) judge(ctx context.Context, p *Patch, pkg *runner.Package, options Options) (*Trial, error) {
	lab, err := s.course.Lab(p.Lab())
	if err != nil {
		return nil, err
	}
	j := &judge{Trial: &Trial{Patch: p}, Options: options, lab: lab, pkg: pkg}
	if err = j.decide(ctx); err == nil && options.Reports && j.Failure != nil {
		j.Details, err = explain.Tell(ctx, pkg, explain.Cause{j.Failure}, explain.Options{Shrink: explain.DefaultShrink})
	}
	if broken, ok := errors.AsType[*runner.BuildError](err); ok {
		return &Trial{Patch: p, Outcome: Broken, Details: pkg.Shorten(broken.Output)}, nil
	}
	return j.Trial, err
}

// A judge fills in one trial.
type judge struct {
	*Trial
	Options
	lab manifest.Lab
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
	if j.IsBug() && j.Hunt > 0 {
		return j.hunt(ctx)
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

func (j *judge) hunt(ctx context.Context) error {
	scenarios, err := j.pkg.List(ctx, j.lab.Tests())
	if err != nil {
		return err
	}
	if err := j.pkg.Build(); err != nil {
		return err
	}
	hunting, stop := context.WithCancel(ctx)
	defer stop()
	began := time.Now()
	found, err := hunt.Run(hunting, j.pkg, hunt.Options{
		Scenarios: scenarios, Race: j.Patch.Race || j.Race, Cores: j.pkg.Cores(), FirstSeed: j.Plan.FirstSeed, For: j.Hunt,
		Progress: func(found hunt.Findings) {
			if len(found.Failures) > 0 {
				stop()
			}
		},
	})
	j.Runs, j.Catches, j.Time = found.Runs, len(found.Failures), time.Since(began)
	if j.Catches == 0 {
		return err
	}
	j.settle(Caught, found.Failures[0])
	return ctx.Err()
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
		j.Time += run.CPU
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
		j.Time += run.CPU
	}
	if run.Verdict != sim.Passed {
		j.settle(FalseAlarm, run)
	}
	return j.Outcome != FalseAlarm
}

func (j *judge) settle(outcome Outcome, run *runner.Run) {
	j.Outcome, j.Failure, j.Details = outcome, run, j.pkg.Report([]*runner.Run{run})
}
