package staff

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/gradebook"
	"github.com/raftlab/raftlab/internal/grade/report"
	"github.com/raftlab/raftlab/internal/grade/slurm"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/sandbox"
)

const filledGradebook = "gradebook-filled.csv"

type gradeCommand struct {
	*cobra.Command
	assignmentFlags
	builtIn fs.FS

	out, gradebook, column, shard string
	slurmShards                   int

	folder report.Folder
	book   *gradebook.Book
}

func newGradeCommand(builtIn fs.FS) *cobra.Command {
	g := &gradeCommand{builtIn: builtIn}
	g.Command = &cobra.Command{
		Use:   "grade SUBMISSIONS --out DIR",
		Short: "Grade a class",
		Long: `Grade takes a folder with one folder or archive for each student, or an export
from Canvas, Gradescope or Moodle as downloaded. It runs each solution in a sandbox,
on the seeds that check runs and on hidden ones, and writes DIR/grades.csv, a class
page and a report for each student. Run again, it grades only what has changed.
It exits with 2 if a fault of the machine left someone without a score.`,
		Example: `  raftlab grade submissions.zip --lab raft --out grades
  raftlab grade submissions.zip --lab raft --out grades --gradebook canvas.csv --column "Lab 3"
  raftlab grade lab4/ --lab kvraft --reference raft --out grades`,
		Args: cli.Exactly(1),
		RunE: func(_ *cobra.Command, args []string) error { return g.run(args[0]) },
	}
	g.register(g.Command)
	flags := g.Flags()
	flags.StringVarP(&g.out, "out", "o", "", "write the results to `DIR`")
	flags.StringVar(&g.gradebook, "gradebook", "", "fill in a copy of this Canvas gradebook or Moodle worksheet `CSV`")
	flags.StringVar(&g.column, "column", "", "the `TITLE` of the gradebook's column to fill, if there is a choice")
	flags.IntVar(&g.slurmShards, "slurm", 0, "grade nothing yet, but write a Slurm job array of `N` shards")
	flags.StringVar(&g.shard, "shard", "", "grade only shard `I/N` and write no results; a run without it merges the shards")
	_ = g.MarkFlagRequired("out") // the flag exists
	g.MarkFlagsMutuallyExclusive("slurm", "shard")
	return g.Command
}

// run checks all that it was given before it grades anything.
func (g *gradeCommand) run(submissions string) error {
	course, err := openCourse(g.builtIn)
	if err != nil {
		return err
	}
	if err := g.readGradebook(); err != nil {
		return err
	}
	if sameFile(submissions, g.out) {
		return errors.New("--out must name another folder than the submissions'")
	}
	class, err := submission.Open(submissions, g.out)
	if err != nil {
		return err
	}
	defer class.Close()
	if g.shard != "" {
		shard, err := slurm.ParseShard(g.shard)
		if err != nil {
			return err
		}
		class.Submissions = shard.Of(class.Submissions)
	}
	options := grade.Options{Limits: sandbox.DefaultLimits}
	err = g.withKit(g.Context(), course, func(_ fs.FS, kit *grade.Kit) error {
		options.Kit = kit
		return nil
	})
	if err != nil {
		return err
	}
	if g.folder, err = report.Open(g.out); err != nil {
		return err
	}
	if options.Secret, err = g.secret(g.Command, g.folder.Store()); err != nil {
		return err
	}
	if g.Flags().Changed("slurm") {
		return g.writeSlurmScript(submissions)
	}
	options.Store = g.folder.Store()
	results, err := g.gradeAll(options, class.Submissions)
	if err != nil || g.shard != "" {
		return err
	}
	return g.publish(options, results)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func (g *gradeCommand) readGradebook() error {
	if g.gradebook == "" {
		if g.column != "" {
			return errors.New("--column needs --gradebook")
		}
		return nil
	}
	file, err := os.Open(g.gradebook)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if g.book, err = gradebook.Read(file, g.column); err != nil {
		return fmt.Errorf("%s: %w", g.gradebook, err)
	}
	return nil
}

func (g *gradeCommand) gradeAll(options grade.Options, submissions []*submission.Submission) ([]*grade.Result, error) {
	progress := &classProgress{out: g.ErrOrStderr(), total: len(submissions)}
	options.Notice = progress.notice
	grader, err := grade.New(g.Context(), options)
	if err != nil {
		return nil, err
	}
	defer grader.Close()
	results := make([]*grade.Result, len(submissions))
	return results, grader.GradeAll(g.Context(), submissions, func(i int, result *grade.Result) error {
		progress.graded(result)
		if g.shard != "" {
			return nil
		}
		results[i] = result
		return g.folder.WriteReports(result)
	})
}

func (g *gradeCommand) publish(options grade.Options, results []*grade.Result) error {
	class := report.Class{Labs: manifest.Names(options.Kit.Labs), OutOf: options.Kit.Points(), Results: results}
	if options.Secret != nil {
		class.Secret = options.Secret.Fingerprint()
	}
	if err := g.folder.WriteClass(class); err != nil {
		return err
	}
	var s summary
	var faults []string
	flagged := 0
	for _, result := range results {
		if result.Score == nil {
			faults = append(faults, report.Names(result)+": "+result.Reason)
		} else if len(result.Review) > 0 {
			flagged++
		}
	}
	s.linef("Graded %d submissions of %s, out of %d points.", len(results)-len(faults), strings.Join(class.Labs, ", "), class.OutOf)
	s.linef("Grades: %s", g.folder.Path(report.GradesCSV))
	s.linef("The class, with %d to review: %s", flagged, g.folder.Path(report.ClassPage))
	s.linef("To hand back, with no hidden seeds in them: %s", g.folder.Path(report.StudentReports))
	var unfilled error
	if absent := class.Absent(); len(g.Labs) == 0 && len(absent) > 0 {
		s.linef("Nobody handed in %s, whose points are in the total. Name the assignment's labs with --lab.", strings.Join(absent, ", "))
		if g.book != nil {
			unfilled = errors.New("the gradebook is not filled in, as scaling to that total would lower every grade. Run this again with --lab")
		}
	} else {
		unfilled = g.fillGradebook(&s, results)
	}
	if err := errors.Join(unfilled, s.print(g.OutOrStdout())); err != nil || len(faults) == 0 {
		return err
	}
	return fmt.Errorf("a fault of this machine left %d without a score. Mend it and run this again.\n%s", len(faults), strings.Join(faults, "\n"))
}

func (g *gradeCommand) fillGradebook(s *summary, results []*grade.Result) error {
	if g.book == nil {
		return nil
	}
	var grades []gradebook.Grade
	for _, result := range results {
		for _, student := range result.Students {
			if result.Score != nil {
				grades = append(grades, gradebook.Grade{Student: student, Score: *result.Score, OutOf: float64(result.OutOf)})
			}
		}
	}
	tally := g.book.Fill(grades)
	s.linef("To upload to %s: %s", g.book.Platform, g.folder.Path(filledGradebook))
	s.linef("  %q is filled in for %d students, and left as it was for %d with no score.", g.book.Title(), tally.Filled, tally.Blank)
	if g.book.Worth > 0 {
		s.linef("  Scores are scaled to its %g points.", g.book.Worth)
	} else {
		s.linef("  It gives no points possible, so scores are not scaled.")
	}
	for _, unused := range tally.Unused {
		s.linef("  Not entered: %s", unused)
	}
	return g.folder.WriteFile(filledGradebook, g.book.Write)
}
