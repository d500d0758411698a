package explain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/raftlab/raftlab/internal/advice"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim"
)

// MaxLines is the longest that a report gets.
const MaxLines = 40

// The story gets the room that these leave.
const (
	maxEvidenceLines = 14
	maxNotes         = 2
	maxPrintOuts     = 3
	maxOthersNamed   = 6
	maxLineLength    = 300
)

// Report returns the text for the terminal. timeline says where that is, if anywhere.
func (e *Explanation) Report(timeline string) string {
	run, help := e.Shown, advice.For(e.pkg.Dir(), e.Shown.Property)
	head := e.evidence(help)
	var tail []string
	if printed := strings.Split(strings.TrimSpace(run.Output), "\n"); printed[0] != "" {
		tail = append(tail, "", "The last print-outs (a replay shows all):")
		tail = append(tail, indent("    ", printed[max(len(printed)-maxPrintOuts, 0):])...)
	}
	if len(help.Causes) > 0 {
		tail = append(tail, "", fmt.Sprintf("Usual causes (%s):", help.Source))
		tail = append(tail, indent("  - ", help.Causes)...)
	}
	tail = append(tail, "")
	if others := e.others(); others != "" {
		tail = append(tail, others)
	}
	commands := []string{"Replay:   " + e.pkg.ReplayCommand(run)}
	if timeline != "" {
		commands = append(commands, "Timeline: "+timeline)
	}

	var text strings.Builder
	for _, line := range slices.Concat(head, e.story(MaxLines-len(head)-len(tail)-len(commands)), tail) {
		text.WriteString(inspect.Clip(printable(e.pkg.Shorten(line)), maxLineLength) + "\n")
	}
	return text.String() + strings.Join(commands, "\n") + "\n"
}

func (e *Explanation) evidence(help advice.Advice) []string {
	run := e.Shown
	heading := run.Property
	if run.Verdict == sim.NeedsReview {
		heading += " (needs review)"
	}
	lines := []string{strings.TrimSuffix(heading+": "+help.Rule, ": "),
		fmt.Sprintf("Broken in %s with seed %d, at %.3fs of virtual time:", run.Scenario, run.Seed, run.Simulated.Seconds())}
	message := strings.Split(strings.TrimRight(run.Message, "\n"), "\n")
	if surplus := len(message) - maxEvidenceLines; surplus > 0 {
		message = append(message[:maxEvidenceLines-1], fmt.Sprintf("… and %d more lines", surplus+1))
	}
	lines = append(lines, indent("  ", message)...)
	for _, note := range run.Notes[:min(len(run.Notes), maxNotes)] {
		lines = append(lines, "note: "+strings.Join(strings.Fields(note), " "))
	}
	return lines
}

// story returns at most room lines, leaving out the lightest and then the earliest events.
func (e *Explanation) story(room int) []string {
	events := slices.Clone(e.Shown.Story)
	lines := []string{"", "What led there" + e.shrinkage() + ":"}
	if room -= len(lines); room <= 0 || len(events) == 0 {
		return nil
	}
	for len(events) > room {
		lightest := slices.MinFunc(events, func(a, b sim.Event) int { return a.Weight - b.Weight })
		i := slices.Index(events, lightest)
		events = slices.Delete(events, i, i+1)
	}
	for _, event := range events {
		lines = append(lines, event.String())
	}
	return lines
}

func (e *Explanation) shrinkage() string {
	var gains []string
	for _, kind := range []sim.StepKind{sim.Faults, sim.Operations, sim.Servers} {
		before, after := e.before.Count(kind), e.Shown.Steps.Count(kind)
		switch {
		case after >= before:
		case kind == sim.Faults:
			gains = append(gains, fmt.Sprintf("%d of %d fault steps", after, before))
		case kind == sim.Operations:
			gains = append(gains, fmt.Sprintf("%d of %d operations", after, before))
		default:
			gains = append(gains, fmt.Sprintf("%d fewer machines", before-after))
		}
	}
	if len(gains) == 0 {
		return ""
	}
	return " (shrunk to " + strings.Join(gains, ", ") + ")"
}

func (e *Explanation) others() string {
	var names []string
	for _, run := range e.Cause {
		switch {
		case run.Part != e.Shown.Part || run.Scenario != e.Shown.Scenario:
			names = append(names, fmt.Sprintf("%s seed %d", run.Scenario, run.Seed))
		case run.Seed != e.Shown.Seed:
			names = append(names, fmt.Sprint("seed ", run.Seed))
		}
	}
	if len(names) > maxOthersNamed {
		names = append(names[:maxOthersNamed], fmt.Sprintf("and %d more", len(names)-maxOthersNamed))
	}
	if len(names) == 0 {
		return ""
	}
	return "Also:     " + strings.Join(names, ", ")
}

func indent(prefix string, lines []string) (indented []string) {
	for _, line := range lines {
		indented = append(indented, prefix+line)
	}
	return indented
}

// printable keeps what a solution has printed or stored from steering the terminal.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}
