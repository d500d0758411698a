package mutants

import (
	"fmt"
	"io/fs"
	"path"

	"github.com/raftlab/raftlab/internal/classwork"
)

// Changes holds the new content of a tree's files, by their slash-separated
// paths. nil stands for a file that is deleted.
type Changes map[string][]byte

// Changes returns what the patch does to the suite's tree.
func (s *Suite) Changes(p *Patch) (changes Changes, err error) {
	changes = Changes{}
	if p.Folder == PlainFolder {
		if changes, err = s.PlainRaft(); err != nil {
			return nil, err
		}
	}
	for _, name := range p.With {
		base, err := s.Find(p.Folder + "/" + name)
		if err == nil {
			err = s.apply(base, changes)
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, s.apply(p, changes)
}

func (s *Suite) apply(p *Patch, changes Changes) (err error) {
	for _, h := range p.hunks {
		content, changed := changes[h.file]
		if !changed {
			content, err = fs.ReadFile(s.tree, h.file)
		}
		if err == nil {
			changes[h.file], err = h.apply(content)
		}
		if err != nil {
			return fmt.Errorf("%s does not fit: %w", p.ID(), err)
		}
	}
	return nil
}

// PlainRaft returns the changes that put the plain Raft in the reference's place.
// It passes the four classic parts, and has not started the others.
func (s *Suite) PlainRaft() (Changes, error) {
	lab, err := s.course.Lab(plainLab)
	if err != nil {
		return nil, err
	}
	// Tests that students do not get may reach into the reference.
	reference, err := classwork.ReadFiles(s.tree, lab.Dir, func(file string) bool {
		return path.Ext(file) == ".go" && !lab.Supplies(file)
	})
	if err != nil {
		return nil, err
	}
	inLab := func(file string) string { return path.Join(lab.Dir, path.Base(file)) }
	plain, err := classwork.ReadFiles(s.tree, path.Join(Dir, PlainFolder), func(file string) bool { return lab.Owns(inLab(file)) })
	if err != nil {
		return nil, err
	}
	changes := Changes{}
	for file := range reference {
		changes[file] = nil
	}
	for file, content := range plain {
		changes[inLab(file)] = content
	}
	return changes, nil
}

// Files returns the files that the changes write, without those that they delete.
func (c Changes) Files() classwork.Files {
	files := classwork.Files{}
	for file, content := range c {
		if content != nil {
			files[file] = content
		}
	}
	return files
}
