package commands

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/live/certs"
	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/internal/live/server"
)

func newServeCommand(solution server.Solution) *cobra.Command {
	var config server.Config
	var id, peers, tlsDir string
	cmd := &cobra.Command{
		Use:   "serve --id N --peers 1=ADDR,2=ADDR,3=ADDR --data DIR",
		Short: "Run this tree's raft and kvraft as one real server",
		Long: `Serve runs one server of a key/value store until it is stopped or killed. Start
each founder with the same --peers, and restart it with the same command line.
Any address but a loopback one needs --tls.`,
		Example: "  raftlab serve --id 1 --peers 1=127.0.0.1:7001,2=127.0.0.1:7002,3=127.0.0.1:7003 --data data/1\n" +
			"  raftlab serve --id 4 --peers 1=127.0.0.1:7001,4=127.0.0.1:7004 --data data/4 --join",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.ID, err = roster.ParseID(id); err != nil {
				return fmt.Errorf("--id: %w", err)
			}
			if config.Peers, err = roster.ParseMembers(peers); err != nil {
				return fmt.Errorf("--peers: %w", err)
			}
			if config.Dir == "" || config.LogLimit < 0 {
				return errors.New("--data needs a folder, and --log-limit cannot be negative")
			}
			if config.TLS, err = certs.Load(tlsDir); err != nil {
				return err
			}
			config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			config.Ready = func(address net.Addr) {
				fmt.Fprintf(cmd.OutOrStdout(), local.ReadyLine, config.ID, os.Getpid(), address)
			}
			return server.Run(cmd.Context(), config, solution)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&id, "id", "", "this server's id, a number `N` from 1 to 64")
	flags.StringVar(&peers, "peers", "", "the `LIST` of servers as ID=HOST:PORT, this one included")
	flags.StringVar(&config.Dir, "data", "", "keep the data in `DIR`, which is made if need be")
	flags.BoolVar(&config.Join, "join", false, "wait for 'raftlab kv add' to add this server to the peers' cluster")
	flags.StringVar(&config.Listen, "listen", "", "listen on `ADDR`, if the address in --peers is not this machine's own")
	flags.StringVar(&tlsDir, "tls", "", "use mutual TLS, with this server's `DIR` from 'raftlab certs'")
	flags.IntVar(&config.LogLimit, "log-limit", 0, "take a snapshot once the log has `BYTES` more than the last snapshot (default 64 MiB)")
	require(cmd, "id", "peers", "data")
	return cmd
}

func newCertsCommand() *cobra.Command {
	var peers string
	cmd := &cobra.Command{
		Use:   "certs DIR --peers 1=ADDR,2=ADDR,3=ADDR",
		Short: "Make the certificates for a cluster on several machines",
		Long: `Certs writes a folder for each server and one for clients, to pass as --tls. The
folder "authority" can sign more: keep it off the servers. Run the command again
with a new server in --peers to add its folder. Nothing is ever overwritten.`,
		Example: "  raftlab certs certs --peers 1=a.example:7001,2=b.example:7001,3=c.example:7001",
		Args:    operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			members, err := roster.ParseMembers(peers)
			if err != nil {
				return fmt.Errorf("--peers: %w", err)
			}
			hosts := map[int]string{}
			for _, m := range members {
				hosts[m.ID], _, _ = net.SplitHostPort(m.Address)
			}
			written, err := certs.Issue(args[0], hosts)
			for _, folder := range written {
				fmt.Fprintln(cmd.OutOrStdout(), "wrote", folder)
			}
			if err == nil && len(written) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), args[0], "has them all already")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&peers, "peers", "", "the `LIST` of servers as ID=HOST:PORT")
	require(cmd, "peers")
	return cmd
}

// operands accepts between least and most arguments.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, fmt.Errorf("%s lacks an argument", cmd.Name()))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("%.100q is one argument too many for %s", args[most], cmd.Name()))
		}
		return nil
	}
}
