package staff

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/handout"
	"github.com/raftlab/raftlab/internal/manifest"
)

func newHandoutCommand(builtIn fs.FS) *cobra.Command {
	var options handout.Options
	cmd := &cobra.Command{
		Use:   "handout DIR",
		Short: "Write the students' repository, or update one",
		Long: `Handout writes a repository that builds on its own: the harness, and each
released lab's tests, text and skeleton. DIR must be new or empty, or else a
repository that handout or import wrote. There it adds and updates the staff's
files and leaves the student's alone. What was released before stays released.`,
		Example: `  raftlab handout ../class                    every lab
  raftlab handout ../class --lab raft         this lab; later, run it again for the next
  raftlab handout ../class --reference raft   also the solution to this lab`,
		Args: cli.Exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			course, err := openCourse(builtIn)
			if err != nil {
				return err
			}
			report, err := course.Write(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			return summarizeHandout(report, args[0], course.Labs).print(cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Labs, "lab", nil, "release these `labs` and those they need (default: all in a new DIR, no more in an old one)")
	flags.StringSliceVar(&options.References, "reference", nil, "release the reference solutions to these `labs`")
	flags.BoolVar(&options.Vendor, "vendor", false, "copy the dependencies in, for a class with no network")
	return cmd
}

func summarizeHandout(report *handout.Report, dir string, all []manifest.Lab) *summary {
	var s summary
	s.linef("%s: %d added, %d updated, %d removed.", dir, len(report.Added), len(report.Updated), len(report.Removed))
	s.list("Released:", report.Labs)
	s.list("With the reference solution:", report.References)
	s.list("Not released (see --lab):", slices.DeleteFunc(manifest.Names(all), func(name string) bool {
		return slices.Contains(report.Labs, name)
	}))
	s.list("Updated:", report.Updated)
	s.list("Removed:", report.Removed)
	for _, file := range slices.Sorted(maps.Keys(report.SetAside)) {
		s.linef("%s is the staff's and had been edited; that copy is now %s.", file, report.SetAside[file])
	}
	s.linef("Students begin with README.md, or: %s", checkIn(dir))
	return &s
}
