package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/raftlab/raftlab/sim"
)

// A Plan says which seeds of a scenario to run.
type Plan struct {
	FirstSeed uint64
	// Seeds, if not zero, replaces the scenario's own number, and puts every run
	// under the race detector if the package has it. A default run spends the
	// detector on the first seed and tries the rest, at a fraction of the cost,
	// without: a seed takes the same steps in both builds.
	Seeds      int
	Plain      bool   // no run uses the race detector
	OutputKept int    // see Spec
	Keep       string // see sim.Job
}

// MaxSeeds is the most that a user may ask of a Plan.
const MaxSeeds = 10_000_000

// DefaultPlan is what go test and check run unless told otherwise.
var DefaultPlan = Plan{FirstSeed: 1}

// Size returns how many runs the plan makes of a scenario.
func (plan Plan) Size(scenario sim.Listing) int {
	if plan.Seeds != 0 {
		return plan.Seeds
	}
	return scenario.Seeds
}

// RunScenario calls each with the plan's runs in order of seed, until it returns
// false. The first failure is run twice, to see that it replays. A default plan
// ends at a run that ran away, as each such run costs seconds.
func (p *Package) RunScenario(ctx context.Context, scenario sim.Listing, plan Plan, each func(*Run) bool) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type ended struct {
		run *Run
		err error
	}
	// The queue's length bounds how far runs get ahead of each.
	queue := make(chan chan ended, 2*p.runner.Cores())
	running.Go(func() {
		defer close(queue)
		for i := range plan.Size(scenario) {
			result := make(chan ended, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
			running.Go(func() {
				run, err := p.Run(ctx, p.spec(scenario, plan, i))
				result <- ended{run, err}
			})
		}
	})

	replayed := false
	for result := range queue {
		next := <-result
		if next.err != nil {
			return next.err
		}
		costly := next.run.RanAway()
		if next.run.Broke() && !costly && !replayed {
			replayed = true
			if err := p.checkReplay(ctx, next.run); err != nil {
				return err
			}
		}
		if !each(next.run) || costly && plan.Seeds == 0 {
			return nil
		}
	}
	return ctx.Err()
}

func (p *Package) spec(scenario sim.Listing, plan Plan, i int) Spec {
	return Spec{
		Part: scenario.Part, Scenario: scenario.Scenario, Seed: plan.FirstSeed + uint64(i), Keep: plan.Keep,
		Race:       p.options.Race && !plan.Plain && (i == 0 || plan.Seeds != 0),
		OutputKept: plan.OutputKept,
	}
}

// RanAway reports whether a limit on work, time or memory ended the run. Each such run
// costs seconds, and its cause tends to be in every scenario.
func (r *Run) RanAway() bool {
	return r.Verdict == sim.NeedsReview || r.Property == sim.PropertyEndlessLoop || r.Property == sim.PropertyWork
}

// DivergenceNote is added to a failure that did not repeat.
const DivergenceNote = "A second run of this seed took other steps, so a replay may not show this failure. " +
	"Something outside the seed steers the code: ranging over a map keyed by pointers or channels, " +
	"an address used as a number, a file or the environment."

func (p *Package) checkReplay(ctx context.Context, run *Run) error {
	again, err := p.Run(ctx, run.Spec)
	if err == nil && again.Fingerprint != run.Fingerprint {
		run.Notes = slices.Insert(run.Notes, 0, DivergenceNote)
	}
	return err
}
