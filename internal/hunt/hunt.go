// Package hunt tries fresh seeds on all cores until one fails or time is up.
package hunt

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// GCFlags are for the package that is hunted in. They make its runs report which
// branches they took, and leave the steps of a seed as they are.
const GCFlags = "-d=libfuzzer"

// afterFailure is how long a hunt goes on once it has a failure. One bug often
// shows in several ways, and the next may be easier to read.
const afterFailure = time.Second

// Options say what to hunt in.
type Options struct {
	Scenarios []sim.Listing
	Race      bool // the package has the detector, which gets a share of the time
	Cores     int
	FirstSeed uint64 // each run takes the next
	For       time.Duration
	// Progress, if set, is called after each run, one call at a time.
	Progress func(Findings)
}

// Findings are what a hunt has done so far.
type Findings struct {
	Runs       int
	Simulated  time.Duration
	Behaviours int           // different sets of branches that runs took
	Failures   []*runner.Run // in the order in which they ended
}

// ErrNothingStarted says that the solution has started none of the scenarios' parts.
var ErrNothingStarted = errors.New("the solution has not started these parts")

// Run hunts in pkg. If ctx ends first, it returns the findings with ctx's error.
func Run(ctx context.Context, pkg *runner.Package, options Options) (Findings, error) {
	if err := pkg.Build(); err != nil {
		return Findings{}, err
	}
	h := &hunter{Options: options, pkg: pkg, steering: newSteering(options.Scenarios, options.Race)}
	h.ends = time.Now().Add(options.For)
	workers, ctx := errgroup.WithContext(ctx)
	// One more than there are cores keeps them busy while a process is starting.
	for range options.Cores + 1 {
		workers.Go(func() error { return h.work(ctx) })
	}
	err := workers.Wait()
	if err == nil && h.found.Runs == 0 {
		err = ErrNothingStarted
	}
	return h.found, err
}

type hunter struct {
	Options
	pkg *runner.Package

	mu       sync.Mutex
	steering *steering
	started  uint64 // runs
	ends     time.Time
	found    Findings
}

func (h *hunter) work(ctx context.Context) error {
	for {
		trail, spec := h.next()
		if trail == nil {
			return nil
		}
		run, err := h.pkg.Run(ctx, spec)
		if err != nil {
			return err
		}
		h.record(trail, run)
	}
}

func (h *hunter) next() (*trail, runner.Spec) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.found.Runs > 0 && time.Now().After(h.ends) {
		return nil, runner.Spec{}
	}
	trail := h.steering.pick()
	if trail == nil {
		return nil, runner.Spec{}
	}
	h.started++
	job := sim.Job{Part: trail.Part, Scenario: trail.Scenario, Seed: h.FirstSeed + h.started - 1}
	return trail, runner.Spec{Job: job, Race: trail.race}
}

func (h *hunter) record(trail *trail, run *runner.Run) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steering.learn(trail, run)
	if run.Verdict == sim.NotStarted {
		return
	}
	h.found.Runs++
	h.found.Simulated += run.Simulated
	h.found.Behaviours = len(h.steering.seen)
	if run.Broke() {
		if len(h.found.Failures) == 0 {
			h.ends = time.Now().Add(min(afterFailure, time.Until(h.ends)))
		}
		h.found.Failures = append(h.found.Failures, run)
	}
	if h.Progress != nil {
		h.Progress(h.found)
	}
}
