package runner

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/sim"
)

const (
	outputLinesShown = 8
	maxLineShown     = 200
	maxSeedsShown    = 10
)

// Summary returns the one line that identifies a run and gives its figures.
func (r *Run) Summary() string {
	line := fmt.Sprintf("seed=%d fingerprint=%016x simulated=%.1fs", r.Seed, r.Fingerprint, r.Simulated.Seconds())
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		line += fmt.Sprintf(" %s=%d", name, r.Counts[name])
	}
	return line + " " + string(r.Verdict)
}

// ReplayCommand returns the command that repeats a run, from the module's root.
func (p *Package) ReplayCommand(run *Run) string {
	command := "go test"
	if p.options.Race {
		command += " -race"
	}
	dir, _ := filepath.Rel(p.runner.Root(), p.dir) // the build has needed it already
	command += fmt.Sprintf(" ./%s -run '^%s$/^%s$' -seed %d", dir, run.Part, run.Scenario, run.Seed)
	if run.Keep != "" {
		command += " -keep " + run.Keep
	}
	return command
}

// Report explains the first of a scenario's failed runs and lists the others.
func (p *Package) Report(failures []*Run) string {
	run := failures[0]
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }

	heading := run.Property
	if run.Verdict == sim.NeedsReview {
		heading += " (needs review)"
	}
	line("%s, with seed %d at %.3fs of virtual time", heading, run.Seed, run.Simulated.Seconds())
	line("%s", run.Message)
	for _, note := range run.Notes {
		line("note: %s", note)
	}
	if len(run.Story) > 0 {
		line("\nWhat led there:")
		for _, event := range run.Story {
			line("%v", event)
		}
	}
	if output := strings.TrimSpace(run.Output); output != "" {
		line("\nThe last print-outs (a replay shows all):")
		lines := strings.Split(output, "\n")
		for _, printed := range lines[max(len(lines)-outputLinesShown, 0):] {
			line("    %.*s", maxLineShown, printed)
		}
	}
	if len(failures) > 1 {
		line("\n%s", otherFailures(failures[1:]))
	}
	line("\nReplay: %s", p.ReplayCommand(run))
	return p.Shorten(text.String())
}

func otherFailures(runs []*Run) string {
	var seeds []string
	for _, run := range runs[:min(len(runs), maxSeedsShown)] {
		seeds = append(seeds, fmt.Sprintf("%d (%s)", run.Seed, run.Property))
	}
	if len(runs) > len(seeds) {
		seeds = append(seeds, fmt.Sprintf("and %d more", len(runs)-len(seeds)))
	}
	return "Other seeds that fail: " + strings.Join(seeds, ", ")
}

// Shorten makes the file names in text relative to the module's root.
func (p *Package) Shorten(text string) string {
	return strings.NewReplacer(p.runner.Root()+"/", "", sim.Module, "").Replace(text)
}
