package mutants

import (
	"errors"
	"fmt"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
)

// A Patch is a change to a solution, and what the tests must make of it.
type Patch struct {
	Folder  string // a lab's name, or PlainFolder
	Name    string // the kind of bug or variation
	Summary string

	Fails      string // empty for a legal variation
	Scenario   string
	Properties []string
	Passes     []string
	Race       bool
	With       []string
	Escapes    string

	hunks []hunk
}

// A hunk replaces text that occurs exactly once in a file.
type hunk struct{ file, old, new string }

// ID returns FOLDER/NAME.
func (p *Patch) ID() string { return p.Folder + "/" + p.Name }

// IsBug reports whether the tests must catch the patch, rather than pass it.
func (p *Patch) IsBug() bool { return p.Fails != "" }

// Lab returns the name of the lab whose tests judge the patch.
func (p *Patch) Lab() string {
	if p.Folder == PlainFolder {
		return plainLab
	}
	return p.Folder
}

func parse(text string) (*Patch, error) {
	sections := strings.Split(text, "\n@@ ")
	summary, headers, _ := strings.Cut(sections[0], "\n")
	p := &Patch{Summary: summary}
	for line := range strings.Lines(headers) {
		if err := p.setHeader(strings.TrimSpace(line)); err != nil {
			return nil, err
		}
	}
	switch {
	case !p.IsBug() && len(p.Passes) == 0:
		return nil, errors.New("a patch opens with one line that says what it does, and then needs a Fails or a Passes header")
	case p.IsBug() && len(p.Properties) == 0:
		return nil, errors.New("a bug needs a Property header: what its report must name")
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

func (p *Patch) setHeader(line string) error {
	switch key, value, _ := strings.Cut(line, ": "); key {
	case "":
	case "Fails":
		p.Fails, p.Scenario, _ = strings.Cut(value, "/")
	case "Property":
		p.Properties = strings.Split(value, " | ")
	case "Passes":
		p.Passes = strings.Fields(value)
	case "Race":
		p.Race = value == "true"
	case "With":
		p.With = strings.Fields(value)
	case "Escapes":
		p.Escapes = value
	default:
		return fmt.Errorf("the line %q is none of the headers Fails, Property, Passes, Race, With and Escapes", line)
	}
	return nil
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

func (h hunk) apply(content []byte) ([]byte, error) {
	text := string(classwork.WithLF(content))
	if n := strings.Count(text, h.old); n != 1 {
		return nil, fmt.Errorf("%s holds these lines %d times, not once:%s", h.file, n, h.old)
	}
	return []byte(strings.Replace(text, h.old, h.new, 1)), nil
}
