package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

func newDebugCommand() *cobra.Command {
	job := sim.Job{Tracing: &sim.TraceOptions{Debugged: true}}
	cmd := &cobra.Command{
		Use:   "debug LAB PART/SCENARIO",
		Short: "Replay a seed under Delve, stopped at an event of its timeline",
		Long: `Debug replays one run under the Delve debugger and stops it in your code: at an event
of the run's timeline, or else where the run ends. Time is virtual, so no timeout fires
while you look. The timeline shows this command for each event.`,
		Example: "  go tool raftlab debug raft TestElection/LateVote --seed 2 --event 57",
		Args:    Exactly(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Part, job.Scenario, _ = strings.Cut(args[1], "/")
			if _, err := sim.ParseSelection(job.Keep); err != nil {
				return fmt.Errorf("--keep: %w", err)
			}
			if job.Tracing.StopAt < 0 {
				return errors.New("--event takes the number of an event in the timeline, from 1")
			}
			return debugRun(cmd, args[0], job)
		},
	}
	cmd.Flags().Uint64Var(&job.Seed, "seed", runner.DefaultPlan.FirstSeed, "replay seed `N`")
	cmd.Flags().StringVar(&job.Keep, "keep", "", "take only these `STEPS`, as a failure's replay command lists them")
	cmd.Flags().IntVar(&job.Tracing.StopAt, "event", 0, "stop at the timeline's event `N`")
	return cmd
}

func debugRun(cmd *cobra.Command, name string, job sim.Job) error {
	lab, root, err := findLab(name)
	if err != nil {
		return err
	}
	dlv, err := exec.LookPath("dlv")
	if err != nil {
		return errors.New("the debugger, dlv, is not on PATH. Install it with\n    go install github.com/go-delve/delve/cmd/dlv@latest")
	}
	r, err := runner.New(cmd.Context(), root)
	if err != nil {
		return err
	}
	defer r.Close()
	r.Announce = func(notice string) { cmd.PrintErrln("raftlab:", notice) }
	pkg := r.Package(cmd.Context(), filepath.Join(root, lab.Dir), runner.BuildOptions{Debug: true})
	if err := findScenario(cmd.Context(), pkg, lab, job); err != nil {
		return err
	}

	// From here on Ctrl-C is Delve's, and halts the run.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	debugger, err := pkg.Debugger(context.WithoutCancel(cmd.Context()), runner.Spec{Job: job}, dlv, "--allow-non-terminal-interactive")
	if err != nil {
		return err
	}
	debugger.Stdin, debugger.Stdout, debugger.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	return debugger.Run()
}

func findScenario(ctx context.Context, pkg *runner.Package, lab manifest.Lab, job sim.Job) error {
	if parts := lab.Tests(); !slices.Contains(parts, job.Part) {
		return fmt.Errorf("%s has no part %q; its parts are %s", lab.Name, job.Part, strings.Join(parts, ", "))
	}
	scenarios, err := pkg.List(ctx, []string{job.Part})
	var names []string
	for _, scenario := range scenarios {
		names = append(names, scenario.Scenario)
	}
	if err == nil && !slices.Contains(names, job.Scenario) {
		err = fmt.Errorf("%s has no scenario %q; its scenarios are %s", job.Part, job.Scenario, strings.Join(names, ", "))
	}
	return err
}
