// Package commands has the subcommands of a real cluster: serve, kv, cluster and certs.
//
// They exist in two programs. In raftlab, which links no lab, they check their
// command line and then turn into raftlab-node, where they do the work.
package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/live/launch"
	"github.com/raftlab/raftlab/internal/live/server"
	"github.com/raftlab/raftlab/kvclient"
)

// The exit codes besides 0.
const (
	exitNo      = 1 // the key is absent, the comparison failed, or no server leads
	exitTrouble = 2 // bad usage, or a refusal
	exitNotDone = 3 // time ran out, and nothing was changed
	exitMaybe   = 4 // time ran out, and the change may have happened or may yet
)

// An exitError is an error with a code other than exitTrouble.
type exitError struct {
	code int
	error
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitTrouble
}

// A Dialer is kvclient.Dial with the lab's clerk.
type Dialer func(context.Context, kvclient.Config) (*kvclient.Client, error)

func needingLabs(solution server.Solution, dial Dialer) []*cobra.Command {
	return []*cobra.Command{newServeCommand(solution), newKVCommand(dial), newClusterCommand(dial)}
}

// Delegating returns the subcommands for raftlab. Outside any repository they run
// the labs in builtIn, which may be nil.
func Delegating(builtIn fs.FS) []*cobra.Command {
	delegate := func(cmd *cobra.Command, _ []string) error {
		program, err := launch.Program(cmd.Context(), builtIn, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return launch.Become(program)
	}
	commands := needingLabs(server.Solution{}, nil)
	for _, cmd := range commands {
		for _, sub := range cmd.Commands() {
			sub.RunE = delegate
		}
		if !cmd.HasSubCommands() {
			cmd.RunE = delegate
		}
	}
	return append(commands, newCertsCommand())
}

// Main is the main function of raftlab-node. It returns the exit code.
func Main(solution server.Solution, dial Dialer) int {
	launch.FollowParent()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{Use: "raftlab-node", Short: "A real cluster of the labs' store", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(append(needingLabs(solution, dial), newCertsCommand())...)
	root.SetOut(os.Stdout)
	os.Stdout = os.Stderr // a solution's debugging prints are no part of a value
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	root.PrintErrln("raftlab:", err)
	return exitCode(err)
}

func require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		if err := cmd.MarkFlagRequired(flag); err != nil {
			panic(err)
		}
	}
}

func usageError(cmd *cobra.Command, problem error) error {
	return fmt.Errorf("%w\nUsage: %s", problem, cmd.UseLine())
}
