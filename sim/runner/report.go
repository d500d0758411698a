package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/sim"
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
	command += fmt.Sprintf(" ./%s -run '^%s$/^%s$' -seed %d", p.Dir(), run.Part, run.Scenario, run.Seed)
	if run.Keep != "" {
		command += " -keep " + run.Keep
	}
	return command
}

// Report gives the bare facts of each failed run. Package explain makes more of them.
func (p *Package) Report(failures []*Run) (text string) {
	for _, run := range failures {
		text += fmt.Sprintf("%s (%s): %s\nReplay: %s\n", run.Property, run.Verdict, run.Message, p.ReplayCommand(run))
	}
	return p.Shorten(text)
}

// Shorten makes the file names in text relative to the module's root.
func (p *Package) Shorten(text string) string {
	return strings.NewReplacer(p.runner.Root()+"/", "", sim.Module, "").Replace(text)
}
