package staff

import (
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/importer"
)

func newImportCommand(builtIn fs.FS) *cobra.Command {
	return &cobra.Command{
		Use:   "import SRC DIR",
		Short: "Write a students' repository that holds a 6.824 or 6.5840 solution",
		Long: `Import finds a solution to the labs of 2021 to 2024 anywhere under SRC, and
writes a new students' repository, DIR, with that solution in place of the
skeletons. It never changes SRC. The exit code is 1 if DIR is written but the
solution does not compile there.`,
		Example: "  raftlab import ~/6.5840 ~/raftlab-mine",
		Args:    cli.Exactly(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, dir := args[0], args[1]
			course, err := openCourse(builtIn)
			if err != nil {
				return err
			}
			report, err := importer.Import(cmd.Context(), course, src, dir)
			if err != nil {
				return err
			}
			if err := summarizeImport(report, dir).print(cmd.OutOrStdout()); err != nil {
				return err
			}
			if err := report.Build(cmd.Context(), dir); err != nil {
				cmd.PrintErrf("%v\nMend this in %s, then: %s\n", err, dir, checkIn(dir))
				return cli.ErrFailed
			}
			var s summary
			s.linef("It compiles. Next: %s", checkIn(dir))
			return s.print(cmd.OutOrStdout())
		},
	}
}

func summarizeImport(report *importer.Report, dir string) *summary {
	var s summary
	s.linef("Found a solution in %s.", report.Root)
	for _, p := range report.Packages {
		if p.From == p.To {
			s.linef("%s", p.To)
		} else {
			s.linef("%s, now %s", p.From, p.To)
		}
		s.list("  took   ", p.Taken)
		s.list("  dropped", p.Dropped)
		s.list("  adapted", p.Adapted)
	}
	s.list("Passed over:", report.PassedOver)
	s.list("Libraries:", report.Libraries)
	s.list("Not in the solution, so left as skeletons:", report.Skeletons)
	if report.Language != "" {
		s.linef("Each file now starts with //go:build %s, which keeps its old meaning (loop variables).", report.Language)
	}
	if report.OldTimers {
		s.linef("Timers work as they do since Go 1.23: after Stop or Reset, a channel holds no stale time.")
	}
	for _, place := range report.CopiedTimers {
		s.linef("%s: a time.Timer or Ticker is held by value. Since Go 1.23, Stop or Reset on a copy can crash: keep the pointer.", place)
	}
	if report.SaveDiffers {
		s.linef("Your Persister's Save kept the snapshot when given nil. Ours erases it: pass ReadSnapshot() instead.")
	}
	s.linef("Wrote %s. Compiling it with the tests...", dir)
	return &s
}
