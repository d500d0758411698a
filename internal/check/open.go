package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
	"github.com/raftlab/raftlab/sim/runner"
)

// Open readies a lab in r's tree to run: it holds the solution to the rules,
// builds and vets it, and lists the scenarios. Check, pack and grade all begin
// here, and so agree on what is accepted. An error is a fault of the machine.
func Open(ctx context.Context, r *runner.Runner, course *manifest.Manifest, spec manifest.Lab, options runner.BuildOptions) (*Lab, error) {
	return open(ctx, r, course, spec, options, false)
}

// open is Open, except that an excused solution is built even if it breaks the rules.
func open(ctx context.Context, r *runner.Runner, course *manifest.Manifest, spec manifest.Lab, options runner.BuildOptions, excused bool) (*Lab, error) {
	tree := os.DirFS(r.Root())
	lab := newLab(spec, classwork.ProgressOf(tree, spec))
	lab.grading = course.Grading
	if lab.Untouched() {
		return lab, nil
	}
	work, err := rules.ReadWork(tree, course)
	if err != nil {
		return nil, err
	}
	lab.Solution = rules.Inspect(course, spec, work)
	if excused {
		lab.excused, lab.Solution.Refusals = lab.Solution.Refusals, nil
	}
	if lab.BuildFailure = rules.Lines(append(lab.Solution.Refusals, lab.Solution.Malformed...)); lab.BuildFailure != "" {
		return lab, nil
	}
	options.Vet = true
	pkg := r.Package(ctx, filepath.Join(r.Root(), spec.Dir), options)
	err = lab.list(ctx, pkg)
	if broken, ok := errors.AsType[*runner.BuildError](err); ok {
		lab.BuildFailure = pkg.Shorten(broken.Output)
		return lab, nil
	}
	lab.Package = pkg
	return lab, err
}

func (l *Lab) list(ctx context.Context, pkg *runner.Package) error {
	if err := pkg.Build(); err != nil {
		return err
	}
	listings, err := pkg.List(ctx, l.Tests())
	if err != nil {
		return err
	}
	for _, part := range l.Parts {
		for _, listing := range listings {
			if listing.Part == part.Test {
				part.Scenarios = append(part.Scenarios, &Scenario{Listing: listing})
			}
		}
		if len(part.Scenarios) == 0 {
			return &runner.BuildError{Output: fmt.Sprintf(
				"%s has no scenarios in %s. Does an init function exit, or has a test file been changed or deleted?", part.Test, l.Dir)}
		}
	}
	return nil
}

// Untouched reports whether the lab is still the skeleton that was handed out.
func (l *Lab) Untouched() bool { return l.progress.Untouched }

// Refused reports whether the solution breaks the rules.
func (l *Lab) Refused() bool { return l.Solution != nil && len(l.Solution.Refusals) > 0 }

// maxBuildLines is how much of a BuildFailure is worth reading.
const maxBuildLines = 30

// Rejection says why none of the parts could run, or is "" if they could.
func (l *Lab) Rejection() string {
	if l.BuildFailure == "" {
		return ""
	}
	heading := "does not compile, or fails the go vet checks of go test"
	if l.Refused() {
		heading = "holds code that the grader refuses"
	}
	lines := strings.Split(l.BuildFailure, "\n")
	return fmt.Sprintf("%s %s:\n%s", l.Name, heading, strings.Join(lines[:min(len(lines), maxBuildLines)], "\n"))
}
