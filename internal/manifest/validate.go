package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	labName  = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	testName = regexp.MustCompile(`^Test[A-Z0-9_]\w*$`)
)

func (m *Manifest) validate() error {
	if len(m.Labs) == 0 {
		return errors.New("there is no [[lab]]")
	}
	if err := errors.Join(checkPaths("extra_dir", m.ExtraDir), m.Grading.validate()); err != nil {
		return err
	}
	for i, lab := range m.Labs {
		if !labName.MatchString(lab.Name) {
			return fmt.Errorf("lab number %d: name %q must be a lower-case word", i+1, lab.Name)
		}
		if err := lab.validate(m.Labs[:i]); err != nil {
			return fmt.Errorf("lab %s: %w", lab.Name, err)
		}
	}
	if h := m.Handout; h != nil {
		return errors.Join(
			checkPaths("handout.files", h.Files...),
			checkPaths("handout.private", h.Private...),
			checkPaths("handout.renamed", slices.Sorted(maps.Keys(h.Renamed))...),
			checkPaths("handout.renamed", slices.Sorted(maps.Values(h.Renamed))...))
	}
	return nil
}

func (l Lab) validate(earlier []Lab) error {
	err := errors.Join(checkPaths("dir", l.Dir), checkPaths("text", l.Text), checkPaths("supplied", l.Supplied...))
	if err != nil {
		return err
	}
	if l.Title == "" {
		return errors.New("title is missing")
	}
	for _, other := range earlier {
		if other.Name == l.Name {
			return errors.New("it is listed twice")
		}
		if Within(l.Dir, other.Dir) || Within(other.Dir, l.Dir) {
			return fmt.Errorf("dir %q overlaps that of lab %s", l.Dir, other.Name)
		}
	}
	for _, need := range l.Needs {
		if !slices.Contains(Names(earlier), need) {
			return fmt.Errorf("it needs %q, which is not a lab listed before it", need)
		}
	}
	if len(l.Parts) == 0 {
		return errors.New("there is no [[lab.part]]")
	}
	for i, part := range l.Parts {
		if err := part.validate(l.Parts[:i]); err != nil {
			return fmt.Errorf("part %q: %w", part.Test, err)
		}
	}
	return nil
}

func (p Part) validate(earlier []Part) error {
	switch {
	case !testName.MatchString(p.Test):
		return errors.New("test must name a top-level Go test, such as TestElection")
	case slices.ContainsFunc(earlier, func(other Part) bool { return other.Test == p.Test }):
		return errors.New("it is listed twice")
	case p.Title == "":
		return errors.New("title is missing")
	case p.Points < 0:
		return fmt.Errorf("points is %d, and cannot be negative", p.Points)
	}
	return nil
}

// checkPaths refuses paths and patterns that could reach outside the tree.
func checkPaths(key string, paths ...string) error {
	for _, p := range paths {
		if p == "" {
			return fmt.Errorf("%s is missing or empty", key)
		}
		if !fs.ValidPath(p) || p == "." || strings.ContainsAny(p, `\:`) {
			return fmt.Errorf("%s: %q must be a path inside the repository, written like raft/README.md", key, p)
		}
		if _, err := path.Match(p, ""); err != nil {
			return fmt.Errorf("%s: %q: %w", key, p, err)
		}
	}
	return nil
}

// Within reports whether file is dir or lies below it.
func Within(file, dir string) bool {
	return file == dir || strings.HasPrefix(file, dir+"/")
}
