package mutants

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/internal/hunt"
	"github.com/raftlab/raftlab/sim/runner"
)

// TryAll tries the patches on all cores. It calls done with each trial as it
// ends, one at a time, and returns them in the patches' order.
func (s *Suite) TryAll(ctx context.Context, patches []*Patch, options Options, done func(*Trial)) ([]*Trial, error) {
	shared, discard, err := s.buildTogether(ctx, patches, options)
	defer discard()
	if err != nil {
		return nil, err
	}
	trials := make([]*Trial, len(patches))
	var reporting sync.Mutex
	trying, ctx := errgroup.WithContext(ctx)
	if trying.SetLimit(runtime.GOMAXPROCS(0)); options.Hunt > 0 {
		trying.SetLimit(1) // a hunt takes all cores
	}
	for i, p := range patches {
		trying.Go(func() (err error) {
			if trials[i], err = s.tryShared(ctx, p, shared[p], options); err != nil {
				return fmt.Errorf("%s: %w", p.ID(), err)
			}
			reporting.Lock()
			defer reporting.Unlock()
			done(trials[i])
			return nil
		})
	}
	return trials, trying.Wait()
}

// tryShared uses pkg if there is one. Details that will be read need true line
// numbers, and so a build of the one patch.
func (s *Suite) tryShared(ctx context.Context, p *Patch, pkg *runner.Package, options Options) (*Trial, error) {
	if pkg != nil {
		trial, err := s.judge(ctx, p, pkg, options)
		if err != nil || trial.Outcome.OK() || trial.Details == "" {
			return trial, err
		}
	}
	return s.Try(ctx, p, options)
}

// Try builds the lab with the one patch and runs its tests. An error is a fault
// of the machine.
func (s *Suite) Try(ctx context.Context, p *Patch, options Options) (*Trial, error) {
	changes, err := s.Changes(p)
	if err != nil {
		return &Trial{Patch: p, Outcome: Broken, Details: err.Error()}, nil
	}
	pkg, discard, err := s.build(ctx, p, changes, options)
	if err != nil {
		return nil, err
	}
	defer discard()
	return s.judge(ctx, p, pkg, options)
}

// buildTogether returns a package for each patch that can be merged with others.
func (s *Suite) buildTogether(ctx context.Context, patches []*Patch, options Options) (shared map[*Patch]*runner.Package, discard func(), err error) {
	type kind struct {
		folder string
		race   bool
	}
	alike := map[kind][]*Patch{}
	for _, p := range patches {
		k := kind{p.Folder, p.Race || options.Race}
		alike[k] = append(alike[k], p)
	}
	var discards []func()
	discard = func() {
		for _, discard := range discards {
			discard()
		}
	}
	shared = map[*Patch]*runner.Package{}
	for _, group := range alike {
		changes, merged := s.merge(group)
		if len(merged) < 2 || options.Reports {
			continue
		}
		pkg, discardOne, err := s.build(ctx, merged[0], changes, options)
		if err != nil {
			return nil, discard, err
		}
		discards = append(discards, discardOne)
		for _, p := range merged {
			shared[p] = pkg.WithEnv(mutantVariable + "=" + p.ID())
		}
	}
	return shared, discard, nil
}

// merge returns the changes that hold as many as it can of one folder's patches.
// It passes over one that does not fit, which Try will report.
func (s *Suite) merge(patches []*Patch) (changes Changes, merged []*Patch) {
	base, err := s.Changes(&Patch{Folder: patches[0].Folder})
	if err != nil {
		return nil, nil
	}
	m := newMerger(s.tree, base)
	for _, p := range patches {
		if changes, err := s.Changes(p); err == nil && m.add(p.ID(), changes) {
			merged = append(merged, p)
		}
	}
	return m.changes(), merged
}

// build prepares p's lab with the changes. A runner keeps its binaries until it is
// closed, so each build gets its own.
func (s *Suite) build(ctx context.Context, p *Patch, changes Changes, options Options) (pkg *runner.Package, discard func(), err error) {
	lab, err := s.course.Lab(p.Lab())
	if err != nil {
		return nil, nil, err
	}
	r, err := runner.New(ctx, options.Root)
	if err != nil {
		return nil, nil, err
	}
	build := runner.BuildOptions{Race: p.Race || options.Race, Replace: changes}
	if options.Hunt > 0 {
		build.GCFlags = hunt.GCFlags
	}
	return r.Package(ctx, filepath.Join(r.Root(), lab.Dir), build), r.Close, nil
}
