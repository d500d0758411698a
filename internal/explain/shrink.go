package explain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// cpuForARun keeps a slow solution from making its author wait: shrinking also
// ends once it has used this much for each run that it may make.
const cpuForARun = 30 * time.Millisecond

// coarse is the most pieces that operations are cut into while faults can still go.
const coarse = 4

// A shrinker looks for a smaller run that fails for the same cause, by taking away
// ever smaller pieces of its steps.
type shrinker struct {
	pkg   *runner.Package
	best  *runner.Run
	runs  int           // that are left
	cpu   time.Duration // that is left
	tried map[string]bool
}

func shrink(ctx context.Context, pkg *runner.Package, failure *runner.Run, runs int) (*runner.Run, error) {
	s := &shrinker{pkg: pkg, best: failure, runs: runs, cpu: time.Duration(runs) * cpuForARun, tried: map[string]bool{}}
	err := s.search(ctx)
	return s.best, err
}

func (s *shrinker) search(ctx context.Context) error {
	for _, finest := range []int{coarse, sim.MaxStep} {
		for before := (*runner.Run)(nil); before != s.best; {
			before = s.best
			if err := s.pass(ctx, finest); err != nil {
				return err
			}
		}
	}
	return nil
}

// pass cuts each kind of step into one piece, then two, four and so on, and tries
// the run without each piece.
func (s *shrinker) pass(ctx context.Context, finestOperations int) error {
	for pieces, more := 1, true; more; pieces *= 2 {
		more = false
		for _, kind := range []sim.StepKind{sim.Faults, sim.Servers, sim.Operations} {
			steps := stepsOf(s.best.Steps, kind)
			if len(steps) <= pieces/2 || kind == sim.Operations && pieces > finestOperations {
				continue
			}
			more = true
			if err := s.removeEach(ctx, slices.Collect(slices.Chunk(steps, (len(steps)+pieces-1)/pieces))); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeEach tries the pieces in order, as many at once as there are cores. It takes
// the first that works, so the outcome does not depend on the number of cores.
func (s *shrinker) removeEach(ctx context.Context, pieces [][]step) error {
	for len(pieces) > 0 && s.runs > 0 && s.cpu > 0 {
		batch := pieces[:min(len(pieces), s.pkg.Cores(), s.runs)]
		runs := make([]*runner.Run, len(batch))
		var running errgroup.Group
		for i, piece := range batch {
			spec := runner.Spec{Job: s.best.Job}
			if spec.Keep = without(s.best.Steps, piece).String(); spec.Keep != s.best.Steps.String() && !s.tried[spec.Keep] {
				running.Go(func() (err error) {
					runs[i], err = s.pkg.Run(ctx, spec)
					return err
				})
			}
		}
		if err := running.Wait(); err != nil {
			return err
		}
		for _, run := range runs {
			if pieces = pieces[1:]; run != nil && s.consider(run) {
				break
			}
		}
	}
	return nil
}

func (s *shrinker) consider(run *runner.Run) (better bool) {
	s.runs--
	s.cpu -= run.CPU
	s.tried[run.Keep] = true
	if better = run.Verdict == sim.Failed && Key(run) == Key(s.best) && compareSize(run.Steps, s.best.Steps) < 0; better {
		s.best = run
	}
	return better
}

func compareSize(a, b sim.Selection) int {
	by := func(kind sim.StepKind) int { return a.Count(kind) - b.Count(kind) }
	return cmp.Or(by(sim.Faults), by(sim.Servers), by(sim.Operations))
}

type step struct {
	series string
	number int
}

func stepsOf(selection sim.Selection, kind sim.StepKind) (steps []step) {
	for _, series := range slices.Sorted(maps.Keys(selection)) {
		for _, number := range selection[series] {
			if sim.KindOf(series) == kind {
				steps = append(steps, step{series, number})
			}
		}
	}
	return steps
}

func without(selection sim.Selection, piece []step) sim.Selection {
	rest := sim.Selection{}
	for series, numbers := range selection {
		rest[series] = slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return slices.Contains(piece, step{series, number}) })
	}
	return rest
}
