package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/demo"
	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

// DemoExtras are what only the staff's command adds to the demo.
type DemoExtras struct {
	// Switches returns the safety rules that can be switched off in a tree.
	Switches func(root string) []demo.Switch
	// BuiltInTree returns the root of a tree to run when the command is in none.
	BuiltInTree func() (string, error)
}

type demoCommand struct {
	extras *DemoExtras // nil for students

	setup                        scene.Setup
	tree, listen, lesson, export string
	terminal, list, open         bool
}

// NewDemoCommand returns the classroom demo. extras is nil for students.
func NewDemoCommand(extras *DemoExtras) *cobra.Command {
	d := &demoCommand{extras: extras}
	cmd := &cobra.Command{
		Use:   "demo [RECORDING]",
		Short: "Show this tree's Raft running, and break it from a browser",
		Long: `Demo runs this tree's raft package on the simulator and opens a page on which to
partition, crash and rewind the cluster. It starts from a lesson, a saved
recording, or servers that have just been switched on. Ctrl-C ends it.`,
		Example: `  go tool raftlab demo
  go tool raftlab demo --lesson figure-8
  go tool raftlab demo --lesson minority --terminal
  go tool raftlab demo lecture.json --export lecture.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: d.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&d.listen, "listen", "127.0.0.1:7070", "serve the page at `ADDR`; beyond loopback, only the presenter's link controls it")
	flags.StringVar(&d.lesson, "lesson", "", "begin with the lesson `NAME`")
	flags.BoolVar(&d.list, "list", false, "list the lessons")
	flags.BoolVar(&d.terminal, "terminal", false, "tell the lesson or recording here, with no browser")
	flags.StringVar(&d.export, "export", "", "write the lesson or recording to `FILE.html`, which plays offline")
	flags.BoolVar(&d.open, "open", true, "open a browser, when run from a terminal")
	flags.StringVar(&d.tree, "tree", ".", "run the Raft of the repository at `DIR`")
	flags.IntVar(&d.setup.Servers, "servers", 5, "start with `N` servers, from 1 to 9")
	flags.Uint32Var(&d.setup.Seed, "seed", 1, "draw the timeouts from seed `N`")
	flags.IntVar(&d.setup.Delay, "delay", scene.DefaultDelay, "have each message take `MS` milliseconds")
	flags.BoolVar(&d.setup.PreVote, "pre-vote", false, "ask for pre-vote and check-quorum in place of the paper's elections")
	if extras != nil {
		flags.StringVar(&d.setup.RuleOff, "rule-off", "", "switch off the safety rule `NAME`, and begin with its lesson")
	}
	cmd.MarkFlagsMutuallyExclusive("terminal", "export", "list", "listen")
	return cmd
}

func (d *demoCommand) run(cmd *cobra.Command, args []string) error {
	if err := d.checkUsage(cmd, args); err != nil {
		return err
	}
	course, err := d.openCourse(cmd)
	if err != nil {
		return err
	}
	defer course.Close()

	switch {
	case d.list:
		return listLessons(cmd.OutOrStdout(), course.Switches)
	case d.terminal:
		err = d.narrate(cmd, course, args)
	case d.export != "":
		err = d.writeExport(cmd, course, args)
	default:
		err = d.serve(cmd, course, args)
	}
	_, broken := errors.AsType[*runner.BuildError](err)
	if _, failed := errors.AsType[*demo.Failure](err); (broken || failed) && cmd.Context().Err() == nil {
		cmd.PrintErrln("raftlab:", err)
		return ErrFailed
	}
	return err
}

func (d *demoCommand) checkUsage(cmd *cobra.Command, args []string) error {
	changed := cmd.Flags().Changed
	scripted := d.lesson != "" || d.setup.RuleOff != ""
	switch {
	case len(args) > 0 && scripted:
		return errors.New("name a recording or a lesson, not both")
	case (len(args) > 0 || scripted) && (changed("servers") || changed("seed") || changed("delay") || changed("pre-vote")):
		return errors.New("a lesson or a recording has its own servers, seed, delay and elections")
	case len(args) == 0 && !scripted && (d.terminal || d.export != ""):
		return errors.New("name a recording, or a lesson with --lesson; --list shows them")
	case d.export != "" && !strings.HasPrefix(strings.ToLower(filepath.Ext(d.export)), ".htm"):
		return fmt.Errorf("--export writes a web page, so its name must end in .html, unlike %s", d.export)
	}
	return d.setup.Check()
}

func (d *demoCommand) openCourse(cmd *cobra.Command) (*demo.Course, error) {
	m, root, err := manifest.Find(d.tree)
	if errors.Is(err, manifest.ErrNotFound) && d.extras != nil && !cmd.Flags().Changed("tree") {
		if root, err = d.extras.BuiltInTree(); err == nil {
			m, root, err = manifest.Find(root)
		}
	}
	if err != nil {
		return nil, err
	}
	lab, err := m.Lab("raft")
	if err != nil {
		return nil, fmt.Errorf("the demo runs the Raft lab: %w", err)
	}
	var switches []demo.Switch
	if d.extras != nil {
		switches = d.extras.Switches(root)
	}
	return demo.OpenCourse(cmd.Context(), filepath.Join(root, lab.Dir), switches, func(notice string) { cmd.PrintErrln(notice) })
}

// recording returns what the command line says to begin with.
func (d *demoCommand) recording(ctx context.Context, course *demo.Course, args []string) (scene.Recording, error) {
	if d.lesson != "" || d.setup.RuleOff != "" {
		return course.Perform(ctx, d.lesson, d.setup.RuleOff)
	}
	if len(args) == 0 {
		return scene.NewRecording(d.setup), nil
	}
	file, err := os.Open(args[0])
	if err != nil {
		if _, unknown := lessons.Find(args[0]); unknown == nil {
			err = fmt.Errorf("%w; for the lesson, write --lesson %s", err, args[0])
		}
		return scene.Recording{}, err
	}
	defer func() { _ = file.Close() }()
	recording, err := scene.ReadRecording(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", args[0], err)
	}
	return recording, err
}

func listLessons(out io.Writer, switches []demo.Switch) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Lessons, for --lesson:")
	for _, lesson := range lessons.All {
		fmt.Fprintf(table, "  %s\t%s\n", lesson.Name, lesson.Title)
	}
	if len(switches) > 0 {
		fmt.Fprintln(table, "\nRules, for --rule-off:")
	}
	for _, s := range switches {
		fmt.Fprintf(table, "  %s\t%s\n", s.Name, s.Title)
	}
	return table.Flush()
}

func (d *demoCommand) narrate(cmd *cobra.Command, course *demo.Course, args []string) error {
	ctx := cmd.Context()
	recording, err := d.recording(ctx, course, args)
	if err != nil {
		return err
	}
	keys := bufio.NewReader(cmd.InOrStdin())
	return course.Narrate(ctx, cmd.OutOrStdout(), recording, func() error {
		if !onTerminal(os.Stdin) || !onTerminal(os.Stdout) {
			return nil
		}
		cmd.PrintErr("\n(Enter for the next scene) ")
		entered := make(chan struct{})
		go func() {
			_, _ = keys.ReadString('\n') // at the end of input, the rest follows at once
			close(entered)
		}()
		select {
		case <-entered:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
}

func (d *demoCommand) writeExport(cmd *cobra.Command, course *demo.Course, args []string) error {
	recording, err := d.recording(cmd.Context(), course, args)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := course.Export(cmd.Context(), &page, recording); err != nil {
		return err
	}
	if err := os.WriteFile(d.export, page.Bytes(), 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, which plays in any browser with no server.\n", d.export)
	return err
}

func (d *demoCommand) serve(cmd *cobra.Command, course *demo.Course, args []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	listener, err := net.Listen("tcp", d.listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use, perhaps by another demo; end that, or take any free port with --listen 127.0.0.1:0", d.listen)
	}
	if err != nil {
		return fmt.Errorf("--listen takes an address of this machine and a port, as in 127.0.0.1:7070: %w", err)
	}
	defer func() { _ = listener.Close() }()
	recording, err := d.recording(ctx, course, args)
	if err != nil {
		return err
	}
	session, err := demo.NewSession(ctx, course, recording)
	if err != nil {
		return err
	}
	defer session.Close()

	server := demo.NewServer(listener)
	presenter, viewers := server.Links()
	fmt.Fprintf(out, "The demo is at %s\n", presenter)
	if server.Guarded() {
		fmt.Fprintln(out, "That link controls it, so keep it to yourself.")
	}
	for _, link := range viewers {
		fmt.Fprintf(out, "Viewers can watch at %s\n", link)
	}
	fmt.Fprintln(out, "Ctrl-C ends it.")
	if d.open && onTerminal(os.Stdout) {
		go browser.OpenURL(presenter) //nolint:errcheck // the link is printed in any case
	}
	return server.Serve(ctx, session)
}
