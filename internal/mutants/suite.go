package mutants

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

const (
	// Dir is where a staff tree keeps its patches.
	Dir = "internal/mutants"
	// PlainFolder holds a Raft in a typical student's style, and its patches. One
	// design hides bugs that another shows, so the classic ones are planted in both.
	PlainFolder = "plainraft"

	plainLab    = "raft"
	leftOutFile = "left-out.txt"
)

// A Suite is all the patches of a staff tree.
type Suite struct {
	Patches []*Patch // in order of ID
	LeftOut []Omission

	tree   fs.FS
	course *manifest.Manifest
}

// An Omission is a known kind of bug that has no patch.
type Omission struct{ Folder, Kind, Reason string }

// Load reads the suite of a staff tree, on disk or embedded.
func Load(tree fs.FS) (*Suite, error) {
	course, err := manifest.Load(tree)
	if err != nil {
		return nil, err
	}
	files, err := classwork.ReadFiles(tree, Dir, func(file string) bool {
		return path.Ext(file) == ".patch" || path.Base(file) == leftOutFile
	})
	if err != nil {
		return nil, err
	}
	s := &Suite{tree: tree, course: course}
	for _, file := range files.Paths() {
		add := s.addPatch
		if path.Base(file) == leftOutFile {
			add = s.addOmissions
		}
		if err := add(file, string(files[file])); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return s, nil
}

func (s *Suite) addPatch(file, text string) error {
	p, err := parse(text)
	if err != nil {
		return err
	}
	p.Folder, p.Name = path.Base(path.Dir(file)), strings.TrimSuffix(path.Base(file), ".patch")
	lab, err := s.course.Lab(p.Lab())
	if err != nil {
		return err
	}
	for _, test := range append(strings.Fields(p.Fails), p.Passes...) {
		if !slices.ContainsFunc(lab.Parts, func(part manifest.Part) bool { return part.Test == test }) {
			return fmt.Errorf("the lab %s has no part %s", lab.Name, test)
		}
	}
	s.Patches = append(s.Patches, p)
	return nil
}

func (s *Suite) addOmissions(file, text string) error {
	for line := range strings.Lines(text) {
		kind, reason, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case kind == "":
		case reason == "":
			return fmt.Errorf("the line %q is not of the form \"kind: reason\"", kind)
		default:
			s.LeftOut = append(s.LeftOut, Omission{path.Base(path.Dir(file)), kind, reason})
		}
	}
	return nil
}

// Find returns the patch with the given ID, such as "raft/commit-old-term".
func (s *Suite) Find(id string) (*Patch, error) {
	i := slices.IndexFunc(s.Patches, func(p *Patch) bool { return p.ID() == id })
	if i < 0 {
		return nil, fmt.Errorf("there is no patch %s/%s.patch", Dir, id)
	}
	return s.Patches[i], nil
}
