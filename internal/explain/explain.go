// Package explain turns failed runs into something to act on: a smaller run that
// fails alike, a short report, and a timeline. It only repeats runs, so it cannot
// change a verdict, and a run that passes never comes here unasked.
package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/raftlab/raftlab/internal/advice"
	"github.com/raftlab/raftlab/internal/timeline"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// Folder, in the module's root, holds the timelines.
const Folder = ".raftlab"

// DefaultShrink is a number of runs that takes a few seconds.
const DefaultShrink = 200

// Options say how much work to put in.
type Options struct {
	// Shrink is the most runs to spend on finding a smaller one.
	Shrink int
}

// An Explanation is of one cause.
type Explanation struct {
	Cause Cause
	// Shown is the run that the report and the timeline tell of: the smallest that
	// was found to fail as the cause's first does.
	Shown *runner.Run

	pkg    *runner.Package
	before sim.Selection // the steps of the run that Shown was shrunk from
}

// Explain shrinks and traces a run of the cause. It also takes a single run that
// passed, for its timeline. An error is a fault of the machine.
func Explain(ctx context.Context, pkg *runner.Package, cause Cause, options Options) (*Explanation, error) {
	start := slices.MinFunc(cause, func(a, b *runner.Run) int { return compareSize(a.Steps, b.Steps) })
	e := &Explanation{Cause: cause, Shown: start, pkg: pkg, before: start.Steps}
	if start.RanAway() || start.Simulated == 0 && start.Fingerprint == 0 {
		return e, nil // it would leave no trace, or take a minute to
	}
	var err error
	// The evidence of a race is its two stacks, and each try would need the detector.
	if start.Broke() && start.Property != sim.PropertyDataRace && !diverged(start) {
		if e.Shown, err = shrink(ctx, pkg, start, options.Shrink); err != nil {
			return nil, err
		}
	}
	return e, e.trace(ctx)
}

func diverged(run *runner.Run) bool { return slices.Contains(run.Notes, runner.DivergenceNote) }

// trace repeats the shown run to record it.
func (e *Explanation) trace(ctx context.Context) error {
	spec := runner.Spec{Job: e.Shown.Job}
	spec.Tracing = &sim.TraceOptions{Constants: readConstants(e.pkg.Root(), e.pkg.Dir())}
	traced, err := e.pkg.Run(ctx, spec)
	if err != nil {
		return err
	}
	shown := *e.Shown
	e.Shown = &shown
	switch {
	case traced.Trace == nil: // recording took it past a limit
	case traced.Fingerprint == shown.Fingerprint:
		shown.Trace = traced.Trace
		if shown.Property != sim.PropertyDataRace {
			shown.Story = traced.Story
		}
	case !diverged(&shown):
		shown.Notes = append([]string{runner.DivergenceNote}, shown.Notes...)
	}
	return nil
}

// HasTimeline reports whether the run could be recorded.
func (e *Explanation) HasTimeline() bool { return e.Shown.Trace != nil }

// WriteTimeline writes the page. It holds the solution's values and print-outs and
// the names of its files and functions, but none of its source.
func (e *Explanation) WriteTimeline(w io.Writer) error {
	run := e.Shown
	page := timeline.Timeline{
		Run:     fmt.Sprintf("%s %s/%s, seed %d", e.pkg.Dir(), run.Part, run.Scenario, run.Seed),
		Verdict: run.Verdict, Property: run.Property, Message: e.pkg.Shorten(run.Message),
		Advice: advice.For(e.pkg.Dir(), run.Property), Story: run.Story,
		Replay: e.pkg.ReplayCommand(run), Debug: e.debugCommand(), Trace: run.Trace,
	}
	for _, note := range run.Notes {
		page.Notes = append(page.Notes, e.pkg.Shorten(note))
	}
	return page.Write(w)
}

func (e *Explanation) debugCommand() string {
	run := e.Shown
	command := fmt.Sprintf("go tool raftlab debug %s %s/%s --seed %d", e.pkg.Dir(), run.Part, run.Scenario, run.Seed)
	if run.Keep != "" {
		command += " --keep " + run.Keep
	}
	return command + " --event"
}

// Save writes the timeline below Folder, and returns its absolute path.
func (e *Explanation) Save() (path string, err error) {
	run, folder := e.Shown, filepath.Join(e.pkg.Root(), Folder)
	path = filepath.Join(folder, e.pkg.Dir(), fmt.Sprintf("%s-%s-%d.html", run.Part, run.Scenario, run.Seed))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return "", err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	return path, errors.Join(e.WriteTimeline(file), file.Close())
}

// Tell does all of the above for someone at a terminal, and returns the report.
// A timeline that cannot be saved costs only its line.
func Tell(ctx context.Context, pkg *runner.Package, cause Cause, options Options) (string, error) {
	e, err := Explain(ctx, pkg, cause, options)
	if err != nil {
		return "", err
	}
	if !e.HasTimeline() {
		return e.Report(""), nil
	}
	path, err := e.Save()
	if err != nil {
		path = "not written: " + err.Error()
	}
	return e.Report(path), nil
}
