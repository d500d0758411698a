package check

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// A Scorecard is the outcome of a check.
type Scorecard struct {
	Labs []*Lab
	Real time.Duration
}

// A Lab is the outcome for one.
type Lab struct {
	manifest.Lab
	Parts []*Part
	// BuildFailure, if not empty, says why none of the parts could run.
	BuildFailure string
	Solution     *rules.Solution // nil if the lab is untouched
	Package      *runner.Package // nil unless the parts can run
	// Report explains the first failure. Later parts rest on the one that has it.
	Report string

	progress classwork.Progress
	grading  manifest.Grading
	excused  []rules.Finding // what the grader would refuse in a solution that ran anyway
}

// A Part is the outcome for one.
type Part struct {
	manifest.Part
	Scenarios []*Scenario
	Real      time.Duration

	lab *Lab
}

// A Scenario sums up its runs.
type Scenario struct {
	sim.Listing
	Tally
	Verdict sim.Verdict // of its last run, as the first that does not pass ends it
	Failure *runner.Run // that run, if it broke
	Notes   []string
}

// A Tally is how much testing was done.
type Tally struct {
	Runs      int
	Simulated time.Duration
	Counts    map[string]int
}

// A Status is how a part stands.
type Status string

const (
	Passed      Status = "passed"
	Failed      Status = "FAILED"
	NeedsReview Status = "NEEDS REVIEW"
	NotBuilt    Status = "DOES NOT BUILD"
	Refused     Status = "REFUSED"
	NotStarted  Status = "not started"
)

func newLab(spec manifest.Lab, progress classwork.Progress) *Lab {
	lab := &Lab{Lab: spec, progress: progress}
	for _, part := range spec.Parts {
		lab.Parts = append(lab.Parts, &Part{Part: part, lab: lab})
	}
	return lab
}

func (t *Tally) merge(other Tally) {
	t.Runs += other.Runs
	t.Simulated += other.Simulated
	if t.Counts == nil {
		t.Counts = map[string]int{}
	}
	for name, n := range other.Counts {
		t.Counts[name] += n
	}
}

func (s *Scenario) add(pkg *runner.Package, run *runner.Run) {
	s.merge(Tally{1, run.Simulated, run.Counts})
	s.Verdict = run.Verdict
	if run.Broke() {
		s.Failure = run
		return
	}
	for _, note := range run.Notes {
		s.Notes = append(s.Notes, pkg.Shorten(note))
	}
}

// With returns the part's scenarios that ended with one of the verdicts.
func (p *Part) With(verdicts ...sim.Verdict) []*Scenario {
	return slices.DeleteFunc(slices.Clone(p.Scenarios), func(s *Scenario) bool { return !slices.Contains(verdicts, s.Verdict) })
}

// Tally sums up the part's scenarios.
func (p *Part) Tally() (total Tally) {
	for _, scenario := range p.Scenarios {
		total.merge(scenario.Tally)
	}
	return total
}

// Status returns how the part stands. A part that fails with no sign of work on it
// reads as not started, but still counts against the check.
func (p *Part) Status() Status {
	switch {
	case p.lab.Refused():
		return Refused
	case p.lab.BuildFailure != "":
		return NotBuilt
	case p.broke() && !p.lab.progress.Attempted(p.Part):
		return NotStarted
	case len(p.With(sim.Failed)) > 0:
		return Failed
	case p.broke():
		return NeedsReview
	case len(p.Scenarios) == 0 || len(p.With(sim.NotStarted)) > 0:
		return NotStarted
	}
	return Passed
}

func (p *Part) broke() bool {
	return p.lab.BuildFailure != "" || len(p.With(sim.Failed, sim.NeedsReview)) > 0
}

// Earned returns what the part would score if the hidden seeds found nothing more.
func (p *Part) Earned() float64 {
	return p.lab.grading.Earned(p.Part, len(p.With(sim.Passed)), len(p.Scenarios))
}

// Parts returns those of all labs, in order.
func (s *Scorecard) Parts() (parts []*Part) {
	for _, lab := range s.Labs {
		parts = append(parts, lab.Parts...)
	}
	return parts
}

// OK reports whether some part passes and none fails.
func (s *Scorecard) OK() bool {
	parts := s.Parts()
	return slices.ContainsFunc(parts, func(p *Part) bool { return p.Status() == Passed }) && !slices.ContainsFunc(parts, (*Part).broke)
}
