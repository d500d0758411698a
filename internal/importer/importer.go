// Package importer writes a students' repository around a solution to the labs
// of MIT 6.824 or 6.5840, as they were from 2021 to 2024.
//
// The solution's code is not edited, beyond its import paths and a line that
// keeps the version of Go that it was written in. Where it needs something that
// went with the course's own files, an adapter is written beside it.
package importer

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/handout"
)

// A Report says what [Import] took and dropped.
type Report struct {
	Root       string // the folder that holds the solution's labs
	Packages   []Package
	PassedOver []string // other folders that look like a solution to a lab
	Libraries  []string // packages of other modules, with their versions
	Skeletons  []string // labs that the solution does not have
	// Language is the version of Go that the files are held to, if any.
	Language string
	// OldTimers is set if the solution resets or stops timers, and was written
	// when their channels could hold a stale time.
	OldTimers bool
	// CopiedTimers lists, as file:line, where a time.Timer or Ticker is held by value.
	CopiedTimers []string
	// SaveDiffers is set if the student had changed Persister.Save to keep the
	// snapshot when given none. No adapter can replace that method.
	SaveDiffers bool
}

// A Package is one folder that was taken.
type Package struct {
	From, To       string // relative to the solution's root, and to the repository's
	Taken, Dropped []string
	Adapted        []string // what the adapter declares
	// Lost maps each name that went with a dropped file to that file.
	Lost map[string]string
}

// Import writes the solution found in src into a new students' repository, dir.
// It only reads src.
func Import(ctx context.Context, course *handout.Course, src, dir string) (*Report, error) {
	src, err := checkFolders(src, dir)
	if err != nil {
		return nil, err
	}
	found, passedOver, err := locate(src, course.Labs)
	if err != nil {
		return nil, err
	}
	m, err := newMove(found, course.Manifest)
	if err != nil {
		return nil, err
	}
	work, err := m.files()
	if err != nil {
		return nil, err
	}
	report, err := m.adapt(work)
	if err != nil {
		return nil, err
	}
	report.PassedOver, report.CopiedTimers = passedOver, copiedTimers(work)
	_, err = course.Write(ctx, dir, handout.Options{Work: work})
	return report, err
}

// Build fetches the libraries of the solution that was imported into dir, then
// compiles and vets it with the tests, as go test would. It runs none of it.
func (r *Report) Build(ctx context.Context, dir string) error {
	if len(r.Libraries) > 0 {
		if err := handout.Go(ctx, dir, append([]string{"get"}, r.Libraries...)...); err != nil {
			return err
		}
	}
	args := []string{"test", "-c", "-o", os.DevNull}
	for _, p := range r.Packages {
		args = append(args, "./"+p.To)
	}
	err := handout.Go(ctx, dir, args...)
	switch {
	case err == nil:
		return nil
	case handout.Go(ctx, dir, append(args, "-vet=off")...) == nil:
		return fmt.Errorf("%w\nThe solution compiles, but today's go test vets it first and stops at these lines", err)
	}
	return errors.Join(append([]error{err}, r.missing(err.Error())...)...)
}

var undefinedName = regexp.MustCompile(`undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)`)

// missing says which dropped file had each name that the compiler misses.
func (r *Report) missing(compilerOutput string) []error {
	var notes []error
	seen := map[string]bool{}
	for _, match := range undefinedName.FindAllStringSubmatch(compilerOutput, -1) {
		name := match[1] + match[2]
		for _, p := range r.Packages {
			if file, lost := p.Lost[name]; lost && !seen[name] {
				seen[name] = true
				notes = append(notes, fmt.Errorf("%s went with %s, which was dropped; write it anew in a file of your own", name, file))
			}
		}
	}
	return notes
}

// checkFolders returns the true path of src, if it can be imported into dir.
func checkFolders(src, dir string) (string, error) {
	src, err := truePath(src)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(src); {
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder that holds the solution, unpacked", src)
	case isRaftlabTree(src):
		return "", fmt.Errorf("%s is a Raftlab repository already", src)
	}
	switch vacant, err := handout.Vacant(dir); {
	case err != nil:
		return "", err
	case !vacant:
		return "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	target, err := truePath(dir)
	if err != nil {
		return "", err
	}
	if inside, err := filepath.Rel(src, target); err == nil && filepath.IsLocal(inside) {
		return "", fmt.Errorf("%s is inside %s, which import never changes; name a folder outside it", dir, src)
	}
	return src, nil
}

// truePath returns an absolute path without symbolic links. Its last steps need
// not exist.
func truePath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if errors.Is(err, os.ErrNotExist) && name != filepath.Dir(name) {
		resolved, err = truePath(filepath.Dir(name))
		return filepath.Join(resolved, filepath.Base(name)), err
	}
	return resolved, err
}

// adapt adds each lab's adapter to work, and reports on the whole move.
func (m *move) adapt(work classwork.Files) (*Report, error) {
	used := map[string]bool{}
	for _, p := range m.packages {
		for _, s := range p.kept {
			classwork.AddNamesUsed(used, s.syntax)
		}
	}
	report := &Report{Root: m.root, Libraries: m.requirements(), Language: m.language()}
	report.OldTimers = report.Language != "" && version.Compare(report.Language, "go1.23") < 0 &&
		(used["NewTimer"] || used["NewTicker"]) && (used["Reset"] || used["Stop"])

	adapted := map[string][]string{}
	for _, lab := range m.course.Labs {
		i := slices.IndexFunc(m.packages, func(p *pkg) bool { return p.to == lab.Dir })
		if i < 0 {
			report.Skeletons = append(report.Skeletons, lab.Name)
			continue
		}
		solution := subject{m.packages[i], used}
		report.SaveDiffers = report.SaveDiffers || solution.SparesSnapshot("Save")
		text, declared, err := adapterFor(lab.Name, solution)
		if err != nil {
			return nil, fmt.Errorf("the adapter for %s: %w", lab.Name, err)
		}
		if text != nil {
			work[path.Join(lab.Dir, adapterFile)], adapted[lab.Dir] = text, declared
		}
	}
	for _, p := range m.packages {
		from, _ := filepath.Rel(m.root, p.from) // both are absolute
		entry := Package{From: from, To: p.to, Dropped: p.dropped, Adapted: adapted[p.to]}
		for _, s := range p.kept {
			entry.Taken = append(entry.Taken, filepath.Base(s.name))
		}
		entry.Lost = map[string]string{}
		for _, s := range p.harness {
			for _, name := range declaredIn(s.syntax) {
				entry.Lost[unqualified(name)] = filepath.Join(from, filepath.Base(s.name))
			}
		}
		report.Packages = append(report.Packages, entry)
	}
	return report, nil
}
