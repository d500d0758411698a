package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
	"github.com/raftlab/raftlab/sim"
)

// String returns what went wrong, then the table, and last what to do next.
func (s *Scorecard) String() string {
	sections := slices.Concat(s.notes(), s.failures(), []string{s.table(), s.totals()}, s.excused(), []string{s.advice()})
	for i, section := range sections {
		sections[i] = strings.TrimRight(section, "\n")
	}
	return strings.TrimRight(strings.Join(sections, "\n\n"), "\n") + "\n"
}

func (s *Scorecard) notes() (notes []string) {
	for _, part := range s.Parts() {
		for _, scenario := range part.Scenarios {
			for _, note := range scenario.Notes {
				if !slices.Contains(notes, "note: "+note) {
					notes = append(notes, "note: "+note)
				}
			}
		}
	}
	return notes
}

// excused lists each refusal once, though every lab above the one that holds it has it too.
func (s *Scorecard) excused() []string {
	var findings []rules.Finding
	for _, lab := range s.Labs {
		for _, finding := range lab.excused {
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
	}
	if len(findings) == 0 {
		return nil
	}
	return []string{"This imported solution was run as it is, but pack and the grader would refuse it:\n" + rules.Lines(findings)}
}

// failures explains one scenario of each failed part, and names the others.
func (s *Scorecard) failures() (texts []string) {
	for _, lab := range s.Labs {
		if rejection := lab.Rejection(); rejection != "" {
			texts = append(texts, rejection)
			continue
		}
		explained := false
		for _, part := range lab.Parts {
			broken := part.With(sim.Failed, sim.NeedsReview)
			if len(broken) == 0 || part.Status() == NotStarted {
				continue
			}
			var names []string
			for _, scenario := range broken {
				names = append(names, scenario.Scenario)
			}
			text := fmt.Sprintf("%s %s fails in %s.", lab.Name, part.Test, strings.Join(names, ", "))
			if !explained {
				text, explained = text+"\n\n"+lab.Report, true
			}
			texts = append(texts, text)
		}
	}
	return texts
}

func (s *Scorecard) table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // to memory
	row("LAB\tPART\tRESULT\tPOINTS\tSCENARIOS\tRUNS\tSIMULATED\tREAL")
	for _, part := range s.Parts() {
		start := fmt.Sprintf("%s\t%s\t%s\t%g/%d", part.lab.Name, part.Test, part.Status(), part.Earned(), part.Points)
		if part.Optional {
			start += " optional"
		}
		if status := part.Status(); status == NotStarted || status == NotBuilt || status == Refused {
			row("%s\t-\t-\t-\t-", start)
			continue
		}
		tally := part.Tally()
		row("%s\t%d/%d\t%d\t%.0fs\t%.1fs", start, len(part.With(sim.Passed)), len(part.Scenarios),
			tally.Runs, tally.Simulated.Seconds(), part.Real.Seconds())
	}
	_ = table.Flush()
	return text.String()
}

func (s *Scorecard) totals() string {
	var total Tally
	earned, possible := map[bool]float64{}, map[bool]int{} // by whether the part is optional
	for _, part := range s.Parts() {
		total.merge(part.Tally())
		earned[part.Optional] += part.Earned()
		possible[part.Optional] += part.Points
	}
	text := fmt.Sprintf("%g of %d points", manifest.Round(earned[false]), possible[false])
	if possible[true] > 0 { // grade leaves these out, unless staff ask for them
		text += fmt.Sprintf(", and %g of %d in optional parts", manifest.Round(earned[true]), possible[true])
	}
	text += "."
	if total.Runs > 0 {
		text += fmt.Sprintf(" %d runs simulated %.0fs (%ds busy), with %d commits and %d faults, in %.1fs.", total.Runs,
			total.Simulated.Seconds(), total.Counts["busy-seconds"], total.Counts["commits"], total.Counts["faults"], s.Real.Seconds())
	}
	return text
}

// advice names the part to work on: the first that fails, or else the first
// that is not started, a required one before an optional one.
func (s *Scorecard) advice() string {
	first := func(wanted func(*Part) bool) *Part {
		if i := slices.IndexFunc(s.Parts(), wanted); i >= 0 {
			return s.Parts()[i]
		}
		return nil
	}
	next := cmp.Or(
		first((*Part).broke),
		first(func(p *Part) bool { return p.Status() != Passed && !p.Optional }),
		first(func(p *Part) bool { return p.Status() != Passed }))
	if next == nil {
		return ""
	}
	if next.lab.BuildFailure != "" { // no one part is to blame
		return fmt.Sprintf("Next: mend what is listed for %s above the table, then run\n    go tool raftlab check %[1]s", next.lab.Name)
	}
	verb := "Next: fix"
	if next.Status() == NotStarted {
		verb = "Begin with"
		if next.Optional {
			verb = "To go further, begin the optional"
		}
	}
	return fmt.Sprintf("%s %s (%s). Read %s, then run\n    go test -race ./%s -run %s",
		verb, next.Test, next.Title, next.lab.Text, next.lab.Dir, next.Test)
}
