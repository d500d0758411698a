package commands

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/internal/live/roster"
)

const consoleHelp = `  cut A B            cut the link between two servers
  isolate A...       cut these servers off from the rest
  heal               restore all links
  kill A...          kill -9; "start A..." starts them again
  pause A...         freeze them; "resume A..." lets them run again
  add                start a new server and make it a member
  status, put, get, append, cas, delete, list, remove, transfer
                     as in raftlab kv
  quit               stop the cluster, as Ctrl-C does`

func newClusterCommand(dial Dialer) *cobra.Command {
	var options local.Options
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Run a real cluster on this machine, and break it",
		Long:  "Cluster starts each server as a process, and then takes commands, one a line:\n\n" + consoleHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Size < 1 || options.Size > roster.MaxID {
				return fmt.Errorf("--size takes a number from 1 to %d", roster.MaxID)
			}
			if options.Program, err = os.Executable(); err != nil {
				return err
			}
			if options.Dir == "" {
				if options.Dir, err = os.MkdirTemp("", "raftlab-cluster-"); err != nil {
					return err
				}
				defer func() { _ = os.RemoveAll(options.Dir) }()
			}
			c := &console{dial: dial, out: &lockedWriter{w: cmd.OutOrStdout()}}
			options.Log = c.relayLog
			if c.cluster, err = local.Start(options); err != nil {
				return err
			}
			defer c.cluster.Close()
			c.run(cmd.Context(), cmd.InOrStdin())
			return nil
		},
	}
	cmd.Flags().IntVar(&options.Size, "size", 3, "start a new cluster with `N` servers")
	cmd.Flags().IntVar(&options.FirstPort, "port", 0, "give a new cluster the ports from `PORT` on (default: free ones)")
	cmd.Flags().StringVar(&options.Dir, "data", "", "keep the cluster in `DIR`, to start it again later (default: nothing is kept)")
	return cmd
}

// A console runs the commands that are typed at a local cluster.
type console struct {
	cluster *local.Cluster
	dial    Dialer
	out     io.Writer
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// relayLog shows what a server logs, without the time and the level.
func (c *console) relayLog(id int, line string) {
	if strings.Contains(line, `a peer"`) {
		return // the user knows: these come of the cuts and kills
	}
	if _, message, logged := strings.Cut(line, " msg="); logged {
		line = strings.Replace(message, `"`, "", 2)
	}
	fmt.Fprintf(c.out, "[server %d] %s\n", id, line)
}

func (c *console) servers() string { return strings.Join(c.cluster.Addresses(), ",") }

// run outlasts its input, so that the cluster can run in the background.
func (c *console) run(ctx context.Context, input io.Reader) {
	fmt.Fprintf(c.out, "%d servers are running. From another terminal:\n\n  raftlab kv --servers %s put greeting hello\n\nOr type here:\n\n%s\n\n",
		c.cluster.Size(), c.servers(), consoleHelp)
	lines := make(chan []string)
	go func() {
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			if words := strings.Fields(scanner.Text()); len(words) > 0 {
				lines <- words
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case words := <-lines:
			if words[0] == "quit" || words[0] == "exit" {
				return
			}
			if err := c.obey(ctx, words[0], words[1:]); err != nil {
				fmt.Fprintf(c.out, "%s: %v\n", words[0], err)
			}
		}
	}
}

func (c *console) obey(ctx context.Context, verb string, args []string) error {
	switch verb {
	case "cut", "isolate", "kill", "start", "pause", "resume":
		ids, err := c.parseIDs(args)
		if err != nil {
			return err
		}
		return c.inflict(verb, ids)
	case "heal":
		c.cluster.Heal()
		return nil
	case "add":
		m, err := c.cluster.StartNew()
		if err != nil {
			return err
		}
		args = []string{m.String()}
	}
	if !slices.ContainsFunc(actions, func(a action) bool { return strings.Fields(a.use)[0] == verb }) {
		return errors.New("the commands are\n" + consoleHelp)
	}
	kv := newKVCommand(c.dial)
	kv.SilenceErrors, kv.SilenceUsage = true, true
	kv.SetOut(c.out)
	kv.SetIn(strings.NewReader(""))
	kv.SetArgs(append([]string{"--servers", c.servers(), verb}, args...))
	return kv.ExecuteContext(ctx)
}

func (c *console) parseIDs(args []string) ([]int, error) {
	var ids []int
	for _, arg := range roster.SplitList(strings.Join(args, ",")) {
		id, err := roster.ParseID(arg)
		if err != nil || id > c.cluster.Size() {
			return nil, fmt.Errorf("there is no server %q; the ids are 1 to %d", arg, c.cluster.Size())
		}
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return nil, errors.New("say which servers, by id")
	}
	return ids, nil
}

func (c *console) inflict(verb string, ids []int) (err error) {
	switch verb {
	case "cut":
		if len(ids) != 2 || ids[0] == ids[1] {
			return errors.New("name the two ends of the link")
		}
		c.cluster.Cut(ids[0], ids[1])
		c.cluster.Cut(ids[1], ids[0])
	case "isolate":
		c.cluster.Isolate(ids...)
	case "kill":
		for _, id := range ids {
			c.cluster.Kill(id)
		}
	case "start":
		for _, id := range ids {
			err = errors.Join(err, c.cluster.Restart(id))
		}
	default:
		for _, id := range ids {
			err = errors.Join(err, c.cluster.Pause(id, verb == "pause"))
		}
	}
	return err
}
