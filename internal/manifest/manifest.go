// Package manifest reads raftlab.toml, the one description of a course: its
// labs, their parts and points, which files are the students', and what a
// handout holds. Paths in it are slash-separated and relative to its folder.
package manifest

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const (
	// FileName is the manifest's name. Its folder is the root of the tree.
	FileName = "raftlab.toml"
	// Format is the version of the manifest that this package reads and writes.
	Format = 1
)

// A Manifest describes a course.
type Manifest struct {
	Format int `toml:"format"`
	// ExtraDir holds packages of a student's own that belong to no one lab.
	ExtraDir string  `toml:"extra_dir"`
	Grading  Grading `toml:"grading"`
	// Handout is nil in a students' repository.
	Handout *Handout `toml:"handout"`
	// Labs are in teaching order: each comes after those it needs.
	Labs []Lab `toml:"lab"`
}

// A Handout lists what students get besides the labs.
type Handout struct {
	// Files is the allow-list, as patterns for [Match].
	Files []string `toml:"files"`
	// Renamed lists further files, each with the path it has in a handout.
	Renamed map[string]string `toml:"renamed"`
	// Private lists folders whose content is as secret as the solutions.
	Private []string `toml:"private"`
}

// A Lab is one package for students to fill in.
type Lab struct {
	Name  string `toml:"name"`
	Dir   string `toml:"dir"`
	Title string `toml:"title"`
	// Text is the path of the lab text.
	Text string `toml:"text"`
	// Needs names the labs whose packages this one imports.
	Needs []string `toml:"needs,omitempty"`
	// Supplied lists the staff's files that students get, as patterns for
	// [Match] relative to Dir.
	Supplied []string `toml:"supplied,omitempty"`
	// Classic names the function by which import knows this lab's package in a
	// 6.824 or 6.5840 solution. It is empty if that course has no such lab.
	Classic string `toml:"classic,omitempty"`
	// Parts are in the order in which a student works on them.
	Parts []Part `toml:"part"`
}

// A Part is one top-level test of a lab.
type Part struct {
	Test   string `toml:"test"`
	Title  string `toml:"title"`
	Points int    `toml:"points"`
	// Optional marks a part that a complete solution may leave out.
	Optional bool `toml:"optional,omitempty"`
	// Uses lists Go names of which any attempt at this part uses at least one.
	// It tells a part that fails from one that was never started.
	Uses []string `toml:"uses,omitempty"`
}

// Select returns the named labs in teaching order, or all if none is named.
// A name may be written like a folder, as in "./raft/".
func (m *Manifest) Select(names ...string) ([]Lab, error) {
	if len(names) == 0 {
		return slices.Clone(m.Labs), nil
	}
	chosen := map[string]bool{}
	for _, name := range names {
		lab, err := m.Lab(name)
		if err != nil {
			return nil, err
		}
		chosen[lab.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(m.Labs), func(l Lab) bool { return !chosen[l.Name] }), nil
}

// Lab returns the lab with the given name or folder.
func (m *Manifest) Lab(name string) (Lab, error) {
	for _, lab := range m.Labs {
		if lab.Name == name || lab.Dir == path.Clean(name) {
			return lab, nil
		}
	}
	return Lab{}, fmt.Errorf("there is no lab %q; the labs are %s", name, strings.Join(Names(m.Labs), ", "))
}

// WithNeeds returns labs and all that they need, in teaching order.
func (m *Manifest) WithNeeds(labs []Lab) []Lab {
	wanted := Names(labs)
	var all []Lab
	for _, lab := range slices.Backward(m.Labs) {
		if slices.Contains(wanted, lab.Name) {
			all = append(all, lab)
			wanted = append(wanted, lab.Needs...)
		}
	}
	slices.Reverse(all)
	return all
}

// Encode returns m as the text of a manifest file.
func (m *Manifest) Encode() ([]byte, error) {
	var text bytes.Buffer
	err := toml.NewEncoder(&text).Encode(m)
	return text.Bytes(), err
}

// Names returns the name of each lab.
func Names(labs []Lab) []string {
	names := make([]string, len(labs))
	for i, lab := range labs {
		names[i] = lab.Name
	}
	return names
}

// Tests returns the name of each part's test.
func (l Lab) Tests() []string {
	tests := make([]string, len(l.Parts))
	for i, part := range l.Parts {
		tests[i] = part.Test
	}
	return tests
}

// Points returns what all the lab's parts are worth, optional ones included.
func (l Lab) Points() int {
	total := 0
	for _, part := range l.Parts {
		total += part.Points
	}
	return total
}

// Supplies reports whether file is one of the staff's that comes with the lab.
func (l Lab) Supplies(file string) bool {
	return file == l.Text || slices.ContainsFunc(l.Supplied, func(pattern string) bool {
		return Match(path.Join(l.Dir, pattern), file)
	})
}

// Owns reports whether file is part of a solution to the lab: Go source in or
// below its folder that is neither a test nor supplied. Students may add,
// rename and delete such files; in the staff's tree they are the reference.
func (l Lab) Owns(file string) bool {
	inside, ok := strings.CutPrefix(file, l.Dir+"/")
	if !ok || path.Ext(file) != ".go" || isTest(file) || l.Supplies(file) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(inside, "/"), IgnoredByGo)
}

// IgnoredByGo reports whether the go command passes over a file or folder
// with this name.
func IgnoredByGo(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || name == "testdata"
}

// Match is [path.Match], except that only a pattern ending in _test.go matches
// a test, and only one that spells out the leading dot matches a hidden file.
func Match(pattern, file string) bool {
	hidden := func(p string) bool { return strings.HasPrefix(path.Base(p), ".") }
	matched, _ := path.Match(pattern, file) // Parse has refused malformed patterns
	return matched && isTest(file) == isTest(pattern) && hidden(file) == hidden(pattern)
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }
