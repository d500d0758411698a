// Package cli is the raftlab command as both staff and students have it.
//
// Nothing here may import a lab: the command has to run, and say what is
// wrong, when a lab does not compile.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

// The command's exit codes.
const (
	exitOK          = 0
	exitFailed      = 1   // the code under test is at fault
	exitTrouble     = 2   // bad usage, or the job could not be done
	exitInterrupted = 130 // what shells report for Ctrl-C
)

// ErrFailed ends the command with exit code 1 and no further message. A
// subcommand returns it once it has printed what failed.
var ErrFailed = errors.New("failed")

// sharedCommands returns the subcommands that students have too.
func sharedCommands() []*cobra.Command {
	return []*cobra.Command{newCheckCommand(), newPackCommand(), newHuntCommand(), newDebugCommand()}
}

// Main runs the command line, with any further subcommands, and returns the
// exit code. Ctrl-C cancels the subcommand's context; a second one kills.
func Main(further ...*cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return execute(ctx, newRoot(further...))
}

func newRoot(further ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           "raftlab",
		Short:         "Distributed-systems labs whose tests take seconds and replay exactly",
		Example:       "  go tool raftlab check\n  go tool raftlab hunt raft\n  go tool raftlab demo",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
	})
	root.AddCommand(sharedCommands()...)
	root.AddCommand(further...)
	return root
}

// version is the tag or commit that the go command stamped, and the release of Go.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	return info.Main.Version + ", built with " + info.GoVersion
}

// execute runs root, prints its error if any, and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		root.PrintErrln("raftlab: interrupted")
		return exitInterrupted
	case errors.Is(err, ErrFailed):
		return exitFailed
	default:
		root.PrintErrln("raftlab:", err)
		return exitTrouble
	}
}

// findLab returns a lab of the tree around the working folder, and that tree's root.
func findLab(name string) (lab manifest.Lab, root string, err error) {
	course, root, err := manifest.Find(".")
	if err != nil {
		return lab, "", err
	}
	lab, err = course.Lab(name)
	return lab, root, err
}

// CheckSeeds refuses a number that was given as --seeds and is out of range.
func CheckSeeds(cmd *cobra.Command, seeds int) error {
	if cmd.Flags().Changed("seeds") && (seeds < 1 || seeds > runner.MaxSeeds) {
		return fmt.Errorf("--seeds takes a number from 1 to %d, as in --seeds 100", runner.MaxSeeds)
	}
	return nil
}

// Exactly accepts n arguments, and otherwise shows how the subcommand is used.
func Exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := cobra.ExactArgs(n)(cmd, args); err != nil {
			return fmt.Errorf("%s %w\nUsage: %s", cmd.Name(), err, cmd.UseLine())
		}
		return nil
	}
}
