package grade

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

const (
	// maxLabCPU is how much one solution to one lab may use before no more scenarios start.
	maxLabCPU = 10 * time.Minute
	// maxTimelines is how many failures of distinct kinds get one, in each trial.
	maxTimelines = 3

	// PropertyNotRun marks a scenario that was given up on.
	PropertyNotRun = "not run"
)

// An exam runs one built lab. It takes the scenarios one by one, so that where it
// gives up does not depend on which run ends first.
type exam struct {
	*Outcome
	pkg      *runner.Package
	grading  manifest.Grading
	deadline time.Time // see Options

	spent     time.Duration
	abandoned map[string]string // for a part, why
	explained []string          // properties, in the current trial
}

// run has every public run end before the first hidden one starts, so that nothing
// which students see can depend on a hidden seed. firstHidden is 0 for none.
func (e *exam) run(ctx context.Context, lab *check.Lab, firstHidden uint64) error {
	failed := map[string]bool{}
	for _, part := range lab.Parts {
		for _, listed := range part.Scenarios {
			scenario := &Scenario{Listing: listed.Listing}
			e.Scenarios = append(e.Scenarios, scenario)
			if err := e.try(ctx, scenario, &scenario.Public, runner.DefaultPlan); err != nil {
				return err
			}
			failed[part.Test] = failed[part.Test] || !scenario.Passed()
		}
	}
	e.explained = nil
	hidden := runner.Plan{FirstSeed: firstHidden, Seeds: e.grading.HiddenSeeds, Plain: true}
	for _, scenario := range e.Scenarios {
		decided := !scenario.Passed() || failed[scenario.Part] && e.grading.PartialCredit == 0
		if firstHidden == 0 || decided {
			continue
		}
		if err := e.try(ctx, scenario, &scenario.Hidden, hidden); err != nil {
			return err
		}
	}
	return nil
}

func (e *exam) try(ctx context.Context, scenario *Scenario, trial *Trial, plan runner.Plan) error {
	giveUp := func(why string) {
		trial.Verdict, trial.Property, trial.Report = sim.NeedsReview, PropertyNotRun, "Not run to its end: "+why
	}
	if e.spent > maxLabCPU {
		e.abandoned[scenario.Part] = fmt.Sprintf("this lab's runs had used %v of CPU time.", maxLabCPU)
	}
	if why := e.abandoned[scenario.Part]; why != "" {
		giveUp(why)
		return nil
	}
	timed := ctx
	if !e.deadline.IsZero() {
		var cancel context.CancelFunc
		timed, cancel = context.WithDeadline(ctx, e.deadline)
		defer cancel()
	}
	last, err := e.runSeeds(timed, scenario, trial, plan)
	if err == nil && mayBeTheMachines(last) {
		last, err = e.runSeeds(timed, scenario, trial, plan)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		giveUp("the platform's time for grading was up.")
	case err != nil:
		return err
	case last.Broke():
		return e.explain(timed, trial, last)
	}
	return nil
}

// runSeeds fills in trial afresh, and returns its last run.
func (e *exam) runSeeds(ctx context.Context, scenario *Scenario, trial *Trial, plan runner.Plan) (last *runner.Run, err error) {
	*trial = Trial{}
	err = e.pkg.RunScenario(ctx, scenario.Listing, plan, func(run *runner.Run) bool {
		last, e.spent = run, e.spent+run.CPU
		trial.add(e.pkg, run)
		return run.Verdict == sim.Passed
	})
	return last, err
}

// mayBeTheMachines reports whether a failure must happen again to count. A virtual
// machine that stalls can charge a run a second of CPU time, and one that is short of
// threads or memory can make it die without a fingerprint.
func mayBeTheMachines(run *runner.Run) bool {
	return run.Verdict == sim.Failed && (run.Property == sim.PropertyEndlessLoop || run.Fingerprint == 0)
}

func (t *Trial) add(pkg *runner.Package, run *runner.Run) {
	t.Verdict, t.Runs, t.CPU = run.Verdict, t.Runs+1, t.CPU+run.CPU
	t.Diverged = slices.Contains(run.Notes, runner.DivergenceNote)
	if run.Broke() {
		return // the report has its notes
	}
	for _, note := range run.Notes {
		if note = pkg.Shorten(note); !slices.Contains(t.Notes, note) {
			t.Notes = append(t.Notes, note)
		}
	}
}

// explain writes up a failure. One that has run away costs seconds each time, and
// so ends its part.
func (e *exam) explain(ctx context.Context, trial *Trial, run *runner.Run) error {
	trial.Property, trial.Report = run.Property, e.pkg.Report([]*runner.Run{run})
	if run.RanAway() {
		e.abandoned[run.Part] = fmt.Sprintf("%s had been stopped (%s).", run.Scenario, run.Property)
		return nil
	}
	if len(e.explained) == maxTimelines || slices.Contains(e.explained, run.Property) {
		return nil
	}
	e.explained = append(e.explained, run.Property)
	explanation, err := explain.Explain(ctx, e.pkg, explain.Cause{run}, explain.Options{})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil // the verdict stands without it
	}
	if err != nil {
		return err
	}
	if trial.Report = explanation.Report(""); !explanation.HasTimeline() {
		return nil
	}
	trial.Timeline = fmt.Sprintf("%s-%s-%s-%d.html", filepath.Base(e.pkg.Dir()), run.Part, run.Scenario, run.Seed)
	file, err := os.Create(filepath.Join(e.Dir, trial.Timeline))
	if err != nil {
		return err
	}
	return errors.Join(explanation.WriteTimeline(file), file.Close())
}
