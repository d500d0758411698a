package handout

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/skeleton"
)

const manifestHeader = "# The labs released so far. This file is the staff's: an update replaces it.\n"

// A Course is the staff's tree, which holds the solutions.
type Course struct {
	*manifest.Manifest
	tree fs.FS
}

// Open reads the course whose manifest is at the root of tree.
func Open(tree fs.FS) (*Course, error) {
	m, err := manifest.Load(tree)
	if err != nil {
		return nil, err
	}
	if m.Handout == nil {
		return nil, fmt.Errorf("%s has no [handout] table", manifest.FileName)
	}
	return &Course{Manifest: m, tree: tree}, nil
}

// Tree returns the staff's tree.
func (c *Course) Tree() fs.FS { return c.tree }

// content is all that a handout takes from the course.
type content struct {
	staff      classwork.Files            // by their paths in the handout
	skeletons  map[string]classwork.Files // by lab
	references map[string]classwork.Files // by lab, with their paths in the lab
}

// gather collects the handout for labs, with the reference solutions of those
// named in revealed. It refuses one that would give away anything else.
func (c *Course) gather(labs []manifest.Lab, revealed []string) (*content, error) {
	staff, err := c.sharedFiles()
	if err != nil {
		return nil, err
	}
	all := &content{staff, map[string]classwork.Files{}, map[string]classwork.Files{}}
	for _, lab := range labs {
		if err := c.addLab(all, lab, slices.Contains(revealed, lab.Name)); err != nil {
			return nil, fmt.Errorf("lab %s: %w", lab.Name, err)
		}
	}
	released := manifest.Manifest{Format: c.Format, ExtraDir: c.ExtraDir, Grading: c.Grading, Labs: labs}
	text, err := released.Encode()
	if err != nil {
		return nil, err
	}
	staff[manifest.FileName] = append([]byte(manifestHeader), text...)
	return all, c.checkForLeaks(all)
}

// sharedFiles reads what the allow-list names.
func (c *Course) sharedFiles() (classwork.Files, error) {
	files, err := c.readMatches(".", c.Handout.Files)
	if err != nil {
		return nil, err
	}
	for from := range c.Handout.Renamed {
		if files[from], err = fs.ReadFile(c.tree, from); err != nil {
			return nil, fmt.Errorf("handout.renamed: %w", err)
		}
	}
	named := classwork.Files{}
	for _, file := range files.Paths() {
		if err := c.checkShareable(file); err != nil {
			return nil, err
		}
		if to, renamed := c.Handout.Renamed[file]; renamed {
			named[to] = files[file]
		} else if _, taken := named[file]; !taken {
			named[file] = files[file]
		}
	}
	return named, nil
}

func (c *Course) addLab(all *content, lab manifest.Lab, reveal bool) error {
	supplied, err := c.readMatches(lab.Dir, lab.Supplied)
	if err != nil {
		return err
	}
	if supplied[lab.Text], err = fs.ReadFile(c.tree, lab.Text); err != nil {
		return err
	}
	if err := c.checkUnlisted(lab); err != nil {
		return err
	}
	maps.Copy(all.staff, supplied)

	solution, err := classwork.ReadSolution(c.tree, lab)
	if err != nil {
		return err
	}
	if all.skeletons[lab.Name], err = skeletonOf(solution, lab); err != nil || !reveal {
		return err
	}
	reference := classwork.Files{}
	for file, source := range solution {
		if reference[file], err = skeleton.Reveal(source); err != nil {
			return err
		}
		all.staff[path.Join(classwork.ReferenceDir, file)] = reference[file]
	}
	all.references[lab.Name] = reference
	return nil
}

func skeletonOf(solution classwork.Files, lab manifest.Lab) (classwork.Files, error) {
	files := classwork.Files{}
	for _, file := range solution.Paths() {
		stubs, err := skeleton.Make(file, solution[file], lab.Tests())
		if err != nil {
			return nil, err
		}
		if stubs != nil {
			files[file] = stubs
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("it has no skeleton: no solution file in %s holds a //raftlab: directive", lab.Dir)
	}
	return files, nil
}

// readMatches reads the files that patterns relative to dir match. A pattern
// that matches nothing is a mistake in the manifest.
func (c *Course) readMatches(dir string, patterns []string) (classwork.Files, error) {
	files := classwork.Files{}
	for _, pattern := range patterns {
		pattern = path.Join(dir, pattern)
		matches, err := fs.Glob(c.tree, pattern)
		if err != nil {
			return nil, err
		}
		matches = slices.DeleteFunc(matches, func(file string) bool {
			info, err := fs.Stat(c.tree, file)
			return !manifest.Match(pattern, file) || err == nil && info.IsDir()
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s lists %q, which matches no file", manifest.FileName, pattern)
		}
		for _, file := range matches {
			if files[file], err = fs.ReadFile(c.tree, file); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
