// Package grade scores submissions. It builds each solution in a fresh handout,
// in a sandbox, and runs what check runs and then some hidden seeds.
package grade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
	"github.com/raftlab/raftlab/internal/sandbox"
)

// Options set up a Grader.
type Options struct {
	Kit *Kit
	// Secret is nil to grade on the public seeds alone.
	Secret Secret
	// Store is the folder of outcomes, which graders may share.
	Store string

	Isolation sandbox.Isolation
	Limits    sandbox.Limits
	// Deadline, if set, is when scenarios are given up. It is for a platform that
	// would otherwise discard all results, and makes a grade depend on the machine.
	Deadline time.Time
	// Notice is told why something takes long.
	Notice func(text string)
}

// A Grader is safe for concurrent use.
type Grader struct {
	Options
	workshop *workshop
}

// New returns a grader, or says how to get the sandbox that it needs. ctx bounds its life.
func New(ctx context.Context, options Options) (*Grader, error) {
	if options.Isolation.Landlock || !options.Isolation.OtherUsers {
		options.Isolation.Landlock = true
		if err := sandbox.CheckLandlock(); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(options.Store, 0o700); err != nil {
		return nil, err
	}
	workshop, err := newWorkshop(ctx, options)
	return &Grader{options, workshop}, err
}

// Close deletes the grader's temporary files.
func (g *Grader) Close() { g.workshop.close() }

// WarmUp compiles what all submissions share. Grading does so too, when it must.
func (g *Grader) WarmUp() error {
	for _, lab := range g.Kit.Labs {
		if err := g.workshop.warm[lab.Name](); err != nil {
			return err
		}
	}
	return nil
}

// GradeAll grades submissions on all cores, and calls done, concurrently, with the
// place and the result of each.
func (g *Grader) GradeAll(ctx context.Context, submissions []*submission.Submission, done func(int, *Result) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(g.workshop.runner.Cores())
	for i, s := range submissions {
		workers.Go(func() error {
			result, err := g.Grade(ctx, s)
			if err != nil {
				return err
			}
			return done(i, result)
		})
	}
	return workers.Wait()
}

// A fatalError keeps every submission from being graded.
type fatalError struct{ error }

// Grade grades one submission. If the machine fails at this one alone, the result
// says so; an error means that there is no use in going on.
func (g *Grader) Grade(ctx context.Context, s *submission.Submission) (*Result, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := &Result{Key: s.Key, Students: s.Students, Sources: s.Sources(), Late: s.Late, OutOf: g.Kit.Points()}
	work, err := s.Read(&g.Kit.Handout)
	if err == nil {
		err = g.gradeWork(ctx, work, result)
	}
	refusal, refused := errors.AsType[submission.Refusal](err)
	fatal, isFatal := errors.AsType[fatalError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isFatal:
		return nil, fatal.error
	case refused:
		result.Score, result.Status, result.Reason = new(0.0), Refused, submission.Printable(string(refusal))
	case err != nil:
		result.Status, result.Reason, result.Labs = MachineFault, submission.Printable(err.Error()), nil
	default:
		result.sumUp(work)
	}
	return result, nil
}

func (g *Grader) gradeWork(ctx context.Context, work *submission.Work, result *Result) (err error) {
	files := g.Kit.complete(work)
	for _, lab := range g.Kit.Labs {
		scored := &LabResult{Name: lab.Name, Dir: lab.Dir, Outcome: &Outcome{}}
		result.Labs = append(result.Labs, scored)
		if slices.Contains(work.Begun, lab.Name) {
			if scored.Outcome, err = g.gradeLab(ctx, lab, files, result); err != nil {
				return err
			}
		}
		scored.score(g.Kit, lab, work)
	}
	return nil
}

// gradeLab returns the outcome that counts, and adds its notes and flags to result.
func (g *Grader) gradeLab(ctx context.Context, lab manifest.Lab, files classwork.Files, result *Result) (*Outcome, error) {
	solution := rules.Inspect(g.Kit.Course, lab, files)
	for _, finding := range solution.Sharing {
		if g.Kit.references[finding.File] == nil {
			result.flag(finding.String())
		}
	}
	outcome, reused, err := g.outcome(ctx, lab, solution.Files)
	result.Worked = result.Worked || !reused
	omitted := g.Kit.omitted(lab, files)
	if err != nil || outcome.Rejection == "" || outcome.Refused || len(omitted) == 0 {
		return outcome, err
	}
	// Students may delete files of the skeleton, but some send only those that they changed.
	whole := maps.Clone(files)
	maps.Copy(whole, omitted)
	mended, _, err := g.outcome(ctx, lab, rules.Inspect(g.Kit.Course, lab, whole).Files)
	if err != nil || mended.Rejection != "" {
		return outcome, err
	}
	result.Notes = append(result.Notes, fmt.Sprintf("%s was built with the skeleton's %s, which it lacks", lab.Name, strings.Join(omitted.Paths(), ", ")))
	return mended, nil
}

// outcome returns the stored one, or works it out and stores it.
func (g *Grader) outcome(ctx context.Context, lab manifest.Lab, solution classwork.Files) (outcome *Outcome, reused bool, err error) {
	dir := filepath.Join(g.Store, lab.Name+"-"+g.key(lab, solution))
	if outcome, err := loadOutcome(dir); outcome != nil || err != nil {
		return outcome, true, err
	}
	if err := g.workshop.warm[lab.Name](); err != nil {
		return nil, false, fatalError{err}
	}
	draft, err := os.MkdirTemp(g.Store, "draft-")
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	built, bench, err := g.workshop.build(ctx, lab, solution)
	defer bench.clear()
	if err != nil {
		return nil, false, err
	}
	outcome = &Outcome{Format: outcomeFormat, Rejection: built.Rejection(), Refused: built.Refused(), Dir: draft}
	if built.Package != nil {
		e := &exam{Outcome: outcome, pkg: built.Package, grading: g.Kit.Course.Grading, deadline: g.Deadline, abandoned: map[string]string{}}
		if err := e.run(ctx, built, g.firstHiddenSeed(lab)); err != nil {
			return nil, false, err
		}
	}
	err = outcome.store(dir)
	outcome.Dir = dir
	return outcome, false, err
}

// firstHiddenSeed returns 0 if there are none.
func (g *Grader) firstHiddenSeed(lab manifest.Lab) uint64 {
	if g.Secret == nil || g.Kit.Course.Grading.HiddenSeeds == 0 {
		return 0
	}
	return g.Secret.firstSeed(lab.Name)
}

// key is a digest of all that an outcome depends on.
func (g *Grader) key(lab manifest.Lab, solution classwork.Files) string {
	grading := g.Kit.Course.Grading
	settings := fmt.Sprintln(outcomeFormat, g.Kit.digest, g.workshop.runner.GoVersion(), g.Limits, digest(solution),
		g.firstHiddenSeed(lab), grading.HiddenSeeds, grading.PartialCredit > 0, grading.Libraries, grading.Imports)
	for _, part := range lab.Parts {
		settings += " " + part.Test
	}
	return classwork.Digest([]byte(settings))
}
