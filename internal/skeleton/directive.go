package skeleton

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

const prefix = "//raftlab:"

type verb string

const (
	keep  verb = "keep"
	todo  verb = "todo"
	stub  verb = "stub"
	later verb = "later"
)

// hintWidth is the column at which hints wrap, like the comments around them.
const hintWidth = 80

type directive struct {
	verb verb
	part string // for todo and later
	text string
}

type directives []directive

func (s *source) readDirectives() error {
	s.pending = map[token.Pos]directive{}
	for _, group := range s.file.Comments {
		for _, comment := range group.List {
			line, ok := strings.CutPrefix(comment.Text, prefix)
			if !ok {
				continue
			}
			d, err := parseDirective(line, s.parts)
			if err != nil {
				return s.errorAt(comment.Pos(), err)
			}
			s.pending[comment.Pos()] = d
		}
	}
	return nil
}

func parseDirective(line string, parts []string) (directive, error) {
	word, rest, _ := strings.Cut(line, " ")
	d := directive{verb: verb(word), text: rest}
	switch d.verb {
	case keep, stub:
	case todo, later:
		d.part, d.text, _ = strings.Cut(rest, " ")
		if !slices.Contains(parts, d.part) || d.text == "" {
			return d, fmt.Errorf("%s%s takes a part (%s) and a hint", prefix, word, strings.Join(parts, ", "))
		}
	default:
		return d, fmt.Errorf("unknown directive %s%s; there are keep, todo, stub and later", prefix, word)
	}
	return d, nil
}

// take returns the directives with verb v in a comment, and marks them as used.
func (s *source) take(group *ast.CommentGroup, v verb) directives {
	if group == nil {
		return nil
	}
	var taken directives
	for _, comment := range group.List {
		if d := s.pending[comment.Pos()]; d.verb == v {
			taken = append(taken, d)
			delete(s.pending, comment.Pos())
		}
	}
	return taken
}

// lines returns each directive's text on a line.
func (ds directives) lines() string {
	text := ""
	for _, d := range ds {
		text += d.text + "\n"
	}
	return text
}

// hints returns a TODO comment for each run of directives that name one part.
func (ds directives) hints() string {
	var lines []string
	for i, d := range ds {
		if i == 0 || d.part != ds[i-1].part {
			lines = append(lines, "// TODO("+d.part+"):")
		}
		for word := range strings.FieldsSeq(d.text) {
			if len(lines[len(lines)-1])+1+len(word) > hintWidth {
				lines = append(lines, "//")
			}
			lines[len(lines)-1] += " " + word
		}
	}
	return strings.Join(append(lines, ""), "\n")
}

var (
	// gofmt puts an empty comment line between a doc comment and its directives.
	directiveLines    = regexp.MustCompile(`(?m)(^[ \t]*//\n)?^[ \t]*` + prefix + `.*\n`)
	trailingDirective = regexp.MustCompile(`[ \t]*` + prefix + `.*`)
)

func withoutDirectives(text string) string {
	return trailingDirective.ReplaceAllString(directiveLines.ReplaceAllString(text, ""), "")
}

// Reveal returns a whole solution file without its directives.
func Reveal(solution []byte) ([]byte, error) {
	return format.Source([]byte(withoutDirectives(string(solution))))
}
