package grade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

// A Status is how a submission, or one lab of it, stands.
type Status string

const (
	Passed       Status = "passed"
	Incomplete   Status = "incomplete" // all that was submitted passes
	Failed       Status = "failed"
	NotBuilt     Status = "does not build"
	Refused      Status = "refused"
	NotSubmitted Status = "not submitted"
	// MachineFault means that there is no score yet. Grading again may give one.
	MachineFault Status = "machine fault"
)

// A Result is a submission's grade. Nothing in its JSON depends on the machine.
type Result struct {
	Key      string               `json:"key"`
	Students []submission.Student `json:"students"`
	Sources  []string             `json:"sources"`
	Late     bool                 `json:"late"`

	Score  *float64 `json:"score"` // nil for a MachineFault
	OutOf  int      `json:"out_of"`
	Status Status   `json:"status"`
	Reason string   `json:"reason"`
	// Notes say what was left out. Review lists what a person should look at, none
	// of which has cost points by being listed.
	Notes  []string     `json:"notes"`
	Review []string     `json:"review"`
	Labs   []*LabResult `json:"labs"`

	Worked bool `json:"-"` // not all of it came from the store
}

// A LabResult is the grade for one lab.
type LabResult struct {
	Name   string        `json:"name"`
	Score  float64       `json:"score"`
	Status Status        `json:"status"`
	Reason string        `json:"reason"`
	Parts  []*PartResult `json:"parts"`

	Dir     string   `json:"-"` // the lab's folder
	Outcome *Outcome `json:"-"`
}

// A PartResult is the grade for one part.
type PartResult struct {
	Test      string    `json:"test"`
	Title     string    `json:"title"`
	Score     float64   `json:"score"`
	Points    int       `json:"points"`
	Passed    int       `json:"passed"`
	Scenarios int       `json:"scenarios"`
	Failures  []Failure `json:"failures"`
}

// A Failure names a scenario that broke.
type Failure struct {
	Scenario string `json:"scenario"`
	Property string `json:"property"`
	Hidden   bool   `json:"hidden"` // on a hidden seed only
}

// ScenariosOf returns those of one part.
func (o *Outcome) ScenariosOf(test string) []*Scenario {
	return slices.DeleteFunc(slices.Clone(o.Scenarios), func(s *Scenario) bool { return s.Part != test })
}

func (l *LabResult) score(kit *Kit, lab manifest.Lab, work *submission.Work) {
	var reasons []string
	for _, spec := range lab.Parts {
		part := scorePart(kit.Course.Grading, spec, l.Outcome.ScenariosOf(spec.Test))
		l.Parts, l.Score = append(l.Parts, part), manifest.Round(l.Score+part.Score)
		if len(part.Failures) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s fails %d of %d (%s)", part.Test, len(part.Failures), part.Scenarios, part.Failures[0].Property))
		} else if part.Passed < part.Scenarios && !spec.Optional {
			reasons = append(reasons, part.Test+" not started")
		}
	}
	_, details, _ := strings.Cut(l.Outcome.Rejection, "\n")
	switch {
	case !slices.Contains(slices.Concat(work.Begun, work.Untouched), lab.Name):
		l.Status, l.Reason = NotSubmitted, "no files"
	case l.Outcome.Refused:
		l.Status, l.Reason = Refused, firstComplaint(details)
	case l.Outcome.Rejection != "":
		l.Status, l.Reason = NotBuilt, firstComplaint(details)
	case len(l.Outcome.Scenarios) == 0: // also if all that was added stays out of the build
		l.Status, l.Reason = NotSubmitted, "still the skeleton"
	case len(reasons) > 0:
		l.Status, l.Reason = Failed, strings.Join(reasons, ", ")
	default:
		l.Status = Passed
	}
	if l.Status == Failed || l.Status == NotBuilt {
		for _, needed := range kit.Course.WithNeeds([]manifest.Lab{lab}) {
			if !slices.Contains(work.Begun, needed.Name) && !kit.replaces(needed) {
				l.Reason += ", with the skeleton of " + needed.Name + ", which was not submitted"
			}
		}
	}
}

func scorePart(grading manifest.Grading, spec manifest.Part, scenarios []*Scenario) *PartResult {
	part := &PartResult{Test: spec.Test, Title: spec.Title, Points: spec.Points, Scenarios: len(scenarios)}
	for _, scenario := range scenarios {
		if scenario.Passed() {
			part.Passed++
		} else if trial := scenario.Failure(); trial != nil {
			part.Failures = append(part.Failures, Failure{scenario.Scenario, trial.Property, trial == &scenario.Hidden})
		}
	}
	part.Score = grading.Earned(spec, part.Passed, part.Scenarios)
	return part
}

// firstComplaint passes over the lines in which the go command names a package.
func firstComplaint(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			return fmt.Sprintf("%.200s", submission.Printable(line))
		}
	}
	return ""
}

// sumUp fills in the result from its labs.
func (r *Result) sumUp(work *submission.Work) {
	r.Score, r.Notes, r.Review = new(0.0), slices.Concat(work.Notes, r.Notes), slices.Concat(work.Doubts, r.Review)
	var statuses []Status
	var reasons, missing []string
	for _, lab := range r.Labs {
		*r.Score = manifest.Round(*r.Score + lab.Score)
		statuses = append(statuses, lab.Status)
		if lab.Status == NotSubmitted {
			missing = append(missing, lab.Name)
		} else if lab.Status != Passed {
			reasons = append(reasons, lab.Name+": "+lab.Reason)
		}
		r.flagRuns(lab)
	}
	for _, status := range []Status{Refused, NotBuilt, Failed, Passed, NotSubmitted} { // the most telling first
		if r.Status == "" && slices.Contains(statuses, status) {
			r.Status = status
		}
	}
	if r.Status == Passed && len(missing) > 0 {
		r.Status = Incomplete
	}
	if len(missing) > 0 {
		reasons = append(reasons, "no solution to "+strings.Join(missing, ", "))
	}
	if r.Status == NotSubmitted {
		reasons = append(reasons, describe(work, missing))
	}
	r.Reason = strings.Join(reasons, "; ")
}

// describe says what a submission holds in place of what was asked for.
func describe(work *submission.Work, missing []string) string {
	others := slices.DeleteFunc(slices.Clone(work.Begun), func(lab string) bool { return slices.Contains(missing, lab) })
	switch {
	case len(others) > 0:
		return "it holds only " + strings.Join(others, ", ")
	case len(work.Begun)+len(work.Untouched) > 0:
		return "it holds only the skeletons that were handed out"
	case work.Others != "":
		return "it holds no lab's Go files, loose or in a zip or tar.gz, but " + work.Others
	}
	return "it holds no lab's Go files"
}

func (r *Result) flagRuns(lab *LabResult) {
	for _, scenario := range lab.Outcome.Scenarios {
		for _, trial := range []Trial{scenario.Public, scenario.Hidden} {
			switch {
			case trial.Diverged:
				r.flag(lab.Name + " does not repeat its runs, so its grade may vary")
			case trial.Verdict == sim.NeedsReview && trial.Property != PropertyNotRun:
				r.flag(fmt.Sprintf("%s was stopped at a limit of the machine (%s)", lab.Name, trial.Property))
			case trial.Property == PropertyNotRun:
				r.flag(lab.Name + " has scenarios that were not run")
			case slices.ContainsFunc(trial.Notes, func(note string) bool { return strings.HasPrefix(note, sim.SharedVariableNote) }):
				r.flag("the race detector saw servers of " + lab.Name + " share a variable")
			}
		}
	}
}

const maxFlags = 12

func (r *Result) flag(text string) {
	if text = submission.Printable(text); len(r.Review) < maxFlags && !slices.Contains(r.Review, text) {
		r.Review = append(r.Review, text)
	}
}
