package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
)

const (
	defaultTimeout = 10 * time.Second
	// addTimeout gives a new member time to load a large store.
	addTimeout = 2 * time.Minute
)

// An action is one subcommand of kv.
type action struct {
	use, short  string
	least, most int // operands
	takesValue  bool
	// changesCluster says that the outcome is open when time runs out.
	changesCluster bool
	timeout        time.Duration // if not the default
	run            func(ctx context.Context, s *session, operands []string) error
}

// A session is what an action works with.
type session struct {
	*kvclient.Client
	*printer
}

type kvFlags struct {
	servers, tls string
	timeout      time.Duration
	json, stdin  bool
}

func newKVCommand(dial Dialer) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kv --servers ADDR,... COMMAND",
		Short: "Read and write a real cluster, and change its members",
		Long: `Kv is the client of the servers that 'raftlab serve' runs. Any one of their
addresses will do. Its exit codes:

  0  done
  1  the key is absent, the comparison failed, or status found no leader
  2  bad usage, or a refusal; nothing was changed
  3  time ran out, and nothing was changed
  4  time ran out, and the change may have happened or may yet`,
		Example: "  raftlab kv --servers 127.0.0.1:7001,127.0.0.1:7002 put greeting hello\n  raftlab kv --servers 127.0.0.1:7001 get greeting",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("kv needs a command, such as put or get\nRun '%s --help' for usage", cmd.CommandPath())
		},
	}
	flags := &kvFlags{}
	shared := cmd.PersistentFlags()
	shared.StringVar(&flags.servers, "servers", "", "the `LIST` of addresses to ask first (default $RAFTLAB_SERVERS)")
	shared.StringVar(&flags.tls, "tls", "", "use mutual TLS, with the client `DIR` from 'raftlab certs'")
	shared.DurationVar(&flags.timeout, "timeout", 0, "give up after this long (default 10s; 2m for add)")
	shared.BoolVar(&flags.json, "json", false, "print JSON, one value a line")
	for _, a := range actions {
		cmd.AddCommand(a.command(flags, dial))
	}
	return cmd
}

func (a action) command(flags *kvFlags, dial Dialer) *cobra.Command {
	cmd := &cobra.Command{Use: a.use, Short: a.short}
	if a.takesValue {
		cmd.Flags().BoolVar(&flags.stdin, "stdin", false, "read VALUE from standard input")
		cmd.Flags().SetInterspersed(false) // so that a value may start with a dash
	}
	var given []string
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		given, err = a.operands(cmd, args, flags)
		return err
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.stdin {
			value, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), kvapi.MaxValueSize+1))
			if err != nil {
				return err
			}
			given = append(given, string(value))
		}
		out := newPrinter(cmd.OutOrStdout(), flags.json)
		err := a.perform(cmd.Context(), flags, dial, out, given)
		return cmp.Or(out.finish(err), err)
	}
	return cmd
}

// operands returns those in args, and parses the flags that are still among them.
// A word that only looks like a flag, such as -5, is an operand, as is all after "--".
func (a action) operands(cmd *cobra.Command, args []string, flags *kvFlags) ([]string, error) {
	var given []string
	for set := cmd.Flags(); len(args) > 0 && set.ArgsLenAtDash() < 0; {
		word, _, _ := strings.Cut(args[0], "=")
		if name, long := strings.CutPrefix(word, "--"); args[0] != "--" && (!long || set.Lookup(name) == nil) {
			given, args = append(given, args[0]), args[1:]
			continue
		}
		if err := set.Parse(args); err != nil {
			return nil, usageError(cmd, err)
		}
		args = set.Args()
	}
	given = append(given, args...)
	switch {
	case cmd.Flags().Changed("help"):
		return nil, pflag.ErrHelp
	case flags.stdin:
		return given, operands(a.least-1, a.most-1)(cmd, given)
	}
	return given, operands(a.least, a.most)(cmd, given)
}

func (a action) perform(ctx context.Context, flags *kvFlags, dial Dialer, out *printer, operands []string) error {
	servers := roster.SplitList(cmp.Or(flags.servers, os.Getenv("RAFTLAB_SERVERS")))
	if len(servers) == 0 {
		return errors.New("say where the cluster is, as in --servers 127.0.0.1:7001")
	}
	timeout := cmp.Or(flags.timeout, a.timeout, defaultTimeout)
	if timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	client, err := dial(ctx, kvclient.Config{Servers: servers, TLS: flags.tls})
	if err != nil {
		if ctx.Err() != nil {
			return exitError{exitNotDone, fmt.Errorf("%s, and nothing was changed: %w", gaveUp(ctx, timeout), err)}
		}
		return err
	}
	defer client.Close()

	err = a.run(ctx, &session{client, out}, operands)
	ended := ctx.Err() != nil && errors.Is(err, ctx.Err())
	const hint = "'raftlab kv status' shows whether a majority is running"
	switch {
	case ended && a.changesCluster:
		return exitError{exitMaybe, fmt.Errorf("%s; the change may yet happen, and is safe to ask for again. %s", gaveUp(ctx, timeout), hint)}
	case ended && errors.Is(err, kvapi.ErrMaybe):
		return exitError{exitMaybe, fmt.Errorf("%s; %w, so read the key before you write it again", gaveUp(ctx, timeout), kvapi.ErrMaybe)}
	case errors.Is(err, kvapi.ErrMaybe):
		return exitError{exitMaybe, err}
	case ended:
		return exitError{exitNotDone, fmt.Errorf("%s without a leader's answer, and nothing was changed. %s", gaveUp(ctx, timeout), hint)}
	}
	return err
}

func gaveUp(ctx context.Context, timeout time.Duration) string {
	if errors.Is(ctx.Err(), context.Canceled) {
		return "interrupted"
	}
	return fmt.Sprint("timed out after ", timeout)
}
