// Package mutants tests the tests. Each file LAB/NAME.patch beside this one
// changes a reference solution, to plant a bug that a default run must catch or to
// make a legal variation that it must pass. The reference itself stays clean.
//
// A patch opens with a sentence and some headers, and then has hunks as in a
// unified diff, without line numbers:
//
//	A grant from an earlier election counts toward the current one.
//	Fails: TestElection
//
//	@@ raft/election.go
//	-	if rf.role != candidate || rf.currentTerm != args.Term {
//	+	if rf.role != candidate {
//
// "Fails" names the part that must catch it, and "Passes" the parts that must
// not. "Property" is what some failure must report. "Race: true" asks for the
// race detector. Run them all with
//
//	go test -tags slow ./internal/mutants -v
package mutants

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Patch is a change to a reference solution, and what the tests must make of it.
type Patch struct {
	Fails    string
	Passes   []string
	Property string
	Race     bool

	hunks []hunk
}

// A hunk replaces text that occurs exactly once in a file.
type hunk struct{ file, old, new string }

// Parse reads a patch.
func Parse(text string) (*Patch, error) {
	sections := strings.Split(text, "\n@@ ")
	p := &Patch{}
	for line := range strings.Lines(sections[0]) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "Fails":
			p.Fails = value
		case "Passes":
			p.Passes = strings.Fields(value)
		case "Property":
			p.Property = value
		case "Race":
			p.Race = value == "true"
		}
	}
	if p.Fails == "" && len(p.Passes) == 0 || len(sections) == 1 {
		return nil, errors.New("a patch needs a Fails or a Passes header, and a hunk")
	}
	for _, section := range sections[1:] {
		h, err := parseHunk(section)
		if err != nil {
			return nil, err
		}
		p.hunks = append(p.hunks, h)
	}
	return p, nil
}

func parseHunk(section string) (h hunk, err error) {
	file, body, _ := strings.Cut(strings.TrimRight(section, "\n")+"\n", "\n")
	h = hunk{file: file, old: "\n", new: "\n"} // match whole lines only
	for line := range strings.Lines(body) {
		switch line[0] {
		case '-':
			h.old += line[1:]
		case '+':
			h.new += line[1:]
		case ' ', '\n':
			context := strings.TrimPrefix(line, " ")
			h.old, h.new = h.old+context, h.new+context
		default:
			return h, fmt.Errorf("%s: the line %q starts with none of -, + and space", file, line)
		}
	}
	return h, nil
}

// Apply returns the changed files of the tree at root, by absolute path.
func (p *Patch) Apply(root string) (map[string]string, error) {
	files := map[string]string{}
	for _, h := range p.hunks {
		path := filepath.Join(root, h.file)
		if _, loaded := files[path]; !loaded {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			files[path] = string(text)
		}
		if n := strings.Count(files[path], h.old); n != 1 {
			return nil, fmt.Errorf("%s holds these lines %d times, not once:%s", h.file, n, h.old)
		}
		files[path] = strings.Replace(files[path], h.old, h.new, 1)
	}
	return files, nil
}
