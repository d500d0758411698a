package mutants

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// Table returns the kill table: a row for each trial, the share of bugs caught in
// each folder, and the reasons for the kinds that escape or are left out there.
func (s *Suite) Table(trials []*Trial) string {
	var text strings.Builder
	rows := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(rows, "KIND\tOUTCOME\tSCENARIO\tSEED\tPROPERTY\tFAILED/RUNS\tTIME")
	var folders []string
	for _, t := range trials {
		_, _ = fmt.Fprintln(rows, t.row())
		folders = append(folders, t.Folder)
	}
	_ = rows.Flush() // a Builder never fails

	for _, folder := range slices.Compact(folders) {
		own := slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.Folder != folder })
		fmt.Fprintf(&text, "\n%s: %s\n", folder, tally(own))
		for _, t := range own {
			if t.Outcome == Escaped {
				fmt.Fprintf(&text, "  escapes, %s: %s\n", t.Name, t.Escapes)
			}
		}
		for _, omission := range s.LeftOut {
			if omission.Folder == folder {
				fmt.Fprintf(&text, "  left out, %s: %s\n", omission.Kind, omission.Reason)
			}
		}
	}
	return text.String()
}

func (t *Trial) row() string {
	where := "\t\t"
	if run := t.Failure; run != nil {
		where = fmt.Sprintf("%s/%s\t%d\t%s", run.Part, run.Scenario, run.Seed, run.Property)
	} else if t.NotReached > 0 {
		where = fmt.Sprintf("(%d not reached)\t\t", t.NotReached)
	}
	return fmt.Sprintf("%s\t%s\t%s\t%d/%d\t%v", t.ID(), t.Outcome, where, t.Catches, t.Runs, t.Time.Round(time.Millisecond))
}

func tally(trials []*Trial) string {
	var bugs, caught, variations, passed int
	for _, t := range trials {
		switch {
		case t.IsBug():
			bugs++
			if t.Catches > 0 {
				caught++
			}
		case t.Outcome == Passed:
			passed++
			fallthrough
		default:
			variations++
		}
	}
	var shares []string
	if bugs > 0 {
		shares = append(shares, fmt.Sprintf("%d of %d bugs caught (%.1f%%)", caught, bugs, 100*float64(caught)/float64(bugs)))
	}
	if variations > 0 {
		shares = append(shares, fmt.Sprintf("%d of %d legal variations passed", passed, variations))
	}
	return strings.Join(shares, ", ")
}

// Explain says what the tests made of the patch, with the report of the run that decided.
func (t *Trial) Explain() string {
	heading := fmt.Sprintf("%s: %s. %s\n", t.ID(), t.Outcome, t.Summary)
	switch t.Outcome {
	case Missed:
		return heading + fmt.Sprintf("All %d runs passed.\n", t.Runs)
	case Misnamed:
		heading += fmt.Sprintf("No run of %s names %s. The first failure is:\n", t.Fails, strings.Join(t.Properties, " or "))
	}
	return heading + t.Details
}
