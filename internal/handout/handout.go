// Package handout writes the students' repository from the staff's, and brings
// one that was written earlier up to date.
//
// The staff's files follow the course. A lab's solution files are written once,
// when the lab is released, and are the student's from then on.
package handout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

// Options say what to release. Whatever a repository got earlier stays released.
type Options struct {
	// Labs names labs to release, along with those they need. If it is empty,
	// a new repository gets every lab and an existing one no further lab.
	Labs []string
	// References names labs whose reference solutions are released too.
	References []string
	// Vendor copies the dependencies in, so that no network is needed.
	Vendor bool
	// Work holds an imported solution to begin with. A lab that has some
	// gets no skeleton.
	Work classwork.Files
}

// A Report says what [Course.Write] did.
type Report struct {
	Labs       []string // all that are released
	References []string // labs whose reference solutions are released

	Added, Updated, Removed []string
	// SetAside maps each of the staff's files that had been edited to the path
	// where the edited copy now is.
	SetAside map[string]string
}

// Write makes dir a students' repository, or updates the one that it is. It
// changes nothing unless all of the handout fits beside the student's files.
func (c *Course) Write(ctx context.Context, dir string, options Options) (*Report, error) {
	record, err := c.recordOf(ctx, dir)
	if err != nil {
		return nil, err
	}
	labs, revealed, err := c.choose(record, options)
	if err != nil {
		return nil, err
	}
	all, err := c.gather(labs, revealed)
	if err != nil {
		return nil, err
	}

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// A Root keeps a student's symbolic links, or record, from leading outside dir.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()

	u := newUpdate(root, record)
	u.report.Labs, u.report.References = manifest.Names(labs), revealed
	if err := u.plan(all, labs, options.Work); err != nil {
		return nil, fmt.Errorf("%s was left as it is: %w", dir, err)
	}
	if err := u.apply(); err != nil {
		return nil, err
	}
	if _, err := root.Stat(vendorList); options.Vendor || err == nil {
		if err := Go(ctx, dir, "mod", "vendor"); err != nil {
			return nil, fmt.Errorf("%s is written, but its dependencies are not vendored: %w", dir, err)
		}
	}
	return &u.report, nil
}

// recordOf returns dir's record, which is blank if dir is yet to be filled.
func (c *Course) recordOf(ctx context.Context, dir string) (*classwork.Record, error) {
	vacant, err := Vacant(dir)
	if err != nil {
		return nil, err
	}
	if vacant {
		return classwork.NewRecord(), c.checkHistory(ctx, dir)
	}
	record, err := classwork.ReadRecord(os.DirFS(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither empty nor a students' repository (it has no %s); name a new folder",
			dir, classwork.RecordFile)
	}
	return record, err
}

// Vacant reports whether dir is missing or empty, as a new git repository is.
func Vacant(dir string) (bool, error) {
	if dir == "" {
		return false, errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(filepath.Clean(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	occupies := func(entry fs.DirEntry) bool { return entry.Name() != ".git" && entry.Name() != ".DS_Store" }
	return !slices.ContainsFunc(entries, occupies), err
}

// choose returns the labs to release, and the names of those among them whose
// references are released.
func (c *Course) choose(record *classwork.Record, options Options) (labs []manifest.Lab, revealed []string, err error) {
	names := slices.Concat(options.Labs, options.References)
	if len(options.Labs) == 0 && len(record.Labs) == 0 {
		names = append(names, manifest.Names(c.Labs)...)
	}
	references := slices.Clone(options.References)
	for _, name := range slices.Sorted(maps.Keys(record.Labs)) {
		names = append(names, name)
		if record.Labs[name].Reference {
			references = append(references, name)
		}
	}
	if labs, err = c.Select(names...); err != nil || len(references) == 0 {
		return c.WithNeeds(labs), nil, err
	}
	solved, err := c.Select(references...)
	return c.WithNeeds(labs), manifest.Names(solved), err
}
