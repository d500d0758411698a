package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/hunt"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// huntCommand holds the flags of raftlab hunt.
type huntCommand struct {
	pattern string
	limit   time.Duration
	race    bool
}

func newHuntCommand() *cobra.Command {
	var h huntCommand
	cmd := &cobra.Command{
		Use:   "hunt LAB",
		Short: "Try fresh seeds on all cores until one fails",
		Long: `Hunt runs a lab's scenarios under seeds that nobody has tried, and gives most time to
those whose runs still take new paths through your code. It stops soon after the first
failure, groups failures by cause and shrinks each. It exits with 1 if it found one.`,
		Example: "  go tool raftlab hunt raft\n  go tool raftlab hunt raft --run TestSnapshots --for 5m",
		Args:    Exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return h.run(cmd.Context(), args[0], cmd.OutOrStdout(), newProgress(cmd.ErrOrStderr()))
		},
	}
	cmd.Flags().StringVar(&h.pattern, "run", "", "hunt only in the parts or scenarios that match `RE`, as in TestElection/Storm")
	cmd.Flags().DurationVar(&h.limit, "for", time.Minute, "give up after so long, as in 30s or 5m")
	cmd.Flags().BoolVar(&h.race, "race", true, "give the race detector a fifth of the time")
	return cmd
}

func (h huntCommand) run(ctx context.Context, name string, out io.Writer, progress *progress) error {
	if h.limit <= 0 {
		return errors.New("--for takes a time above zero, as in --for 60s")
	}
	filter, err := hunt.ParseFilter(h.pattern)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	lab, root, err := findLab(name)
	if err != nil {
		return err
	}
	r, err := runner.New(ctx, root)
	if err != nil {
		return err
	}
	defer r.Close()
	r.Announce = progress.Notice

	progress.Building(lab)
	pkg := r.Package(ctx, filepath.Join(root, lab.Dir), runner.BuildOptions{Race: h.race, GCFlags: hunt.GCFlags})
	// Seeds of at most ten digits are easy to copy, and far from the default ones.
	options := hunt.Options{Race: h.race, Cores: r.Cores(), For: h.limit, FirstSeed: 1e8 + rand.Uint64N(8e8)}
	options.Scenarios, err = h.choose(ctx, pkg, lab, classwork.ProgressOf(os.DirFS(root), lab), filter)
	if err != nil {
		progress.close()
		if broken, ok := errors.AsType[*runner.BuildError](err); ok {
			fmt.Fprintf(out, "%s does not compile:\n%s\n", lab.Name, pkg.Shorten(broken.Output))
			return ErrFailed
		}
		return err
	}

	options.Progress = progress.followHunt(h.limit)
	began := time.Now()
	found, err := hunt.Run(ctx, pkg, options)
	progress.close()
	if err != nil && len(found.Failures) == 0 {
		return err
	}
	summary := fmt.Sprintf("%d runs of %d scenarios in %.1fs, which simulated %.0fs and took %d different paths",
		found.Runs, len(options.Scenarios), time.Since(began).Seconds(), found.Simulated.Seconds(), found.Behaviours)
	if len(found.Failures) == 0 {
		_, err := fmt.Fprintf(out, "No failure in %s.\n", summary)
		return err
	}
	for _, cause := range explain.Group(found.Failures) {
		report, err := explain.Tell(ctx, pkg, cause, explain.Options{Shrink: explain.DefaultShrink})
		if err != nil { // fresh seeds must not get lost, even to Ctrl-C
			report = pkg.Report(cause[:1])
		}
		fmt.Fprintln(out, report)
	}
	fmt.Fprintf(out, "%d failed of %s.\n", len(found.Failures), summary)
	return ErrFailed
}

// choose leaves out the parts that show no sign of work, unless --run asks for some.
func (h huntCommand) choose(ctx context.Context, pkg *runner.Package, lab manifest.Lab, done classwork.Progress, filter hunt.Filter) ([]sim.Listing, error) {
	var parts []string
	for _, part := range lab.Parts {
		if h.pattern != "" || done.Attempted(part) {
			parts = append(parts, part.Test)
		}
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("%s has not been started; begin with %s", lab.Name, lab.Text)
	}
	if err := pkg.Build(); err != nil {
		return nil, err
	}
	all, err := pkg.List(ctx, parts)
	chosen := filter.Choose(all)
	if err == nil && len(chosen) == 0 {
		err = fmt.Errorf("no scenario of %s matches %q; its parts are %s", lab.Name, h.pattern, strings.Join(parts, ", "))
	}
	return chosen, err
}
