package gradebook

import (
	"slices"
	"strings"
	"unicode"

	"github.com/raftlab/raftlab/internal/grade/sheet"
	"github.com/raftlab/raftlab/internal/grade/submission"
)

// An index finds a book's rows by what identifies a student.
type index struct {
	*Book
	byID, byAccount, byName, byGroup map[string][]int
}

func (b *Book) index() *index {
	x := &index{b, map[string][]int{}, map[string][]int{}, map[string][]int{}, map[string][]int{}}
	for i, row := range b.Rows {
		if b.idOf(row) == "" {
			continue
		}
		cell := func(titles ...string) string { return sheet.Cell(row, sheet.Column(b.Header, titles...)) }
		add := func(to map[string][]int, key string) {
			if key != "" && !slices.Contains(to[key], i) {
				to[key] = append(to[key], i)
			}
		}
		add(x.byID, b.idOf(row))
		for _, title := range []string{"SIS User ID", "SIS Login ID", "Email address", "ID number", "Username"} {
			account := strings.ToLower(sheet.ID(cell(title)))
			user, _, _ := strings.Cut(account, "@")
			add(x.byAccount, account)
			add(x.byAccount, user)
		}
		add(x.byName, nameKey(cell("Student", "Full name")+" "+cell("LastName")+" "+cell("FirstName")))
		add(x.byGroup, nameKey(cell("Group")))
	}
	return x
}

// rowsOf returns a student's row, or a Moodle team's rows, or else what is wrong.
func (x *index) rowsOf(s submission.Student) (rows []int, problem string) {
	var candidates [][]int
	switch {
	case s.Platform != x.Platform: // the platforms' ids mean nothing to each other
		if s.Platform == submission.Gradescope {
			candidates = append(candidates, x.byAccount[strings.ToLower(s.ID)], x.byAccount[strings.ToLower(s.Email)])
		}
		candidates = append(candidates, x.byAccount[strings.ToLower(s.Name)], x.byName[nameKey(s.Name)])
	case s.Platform == submission.Canvas:
		candidates = append(candidates, x.byID[s.ID])
	case len(x.byGroup[nameKey(s.Name)]) > 0:
		return x.byGroup[nameKey(s.Name)], ""
	default: // a team's number, or another assignment's, may be some participant's too
		candidates = append(candidates, slices.DeleteFunc(slices.Clone(x.byID[s.ID]), func(i int) bool { return !x.names(x.Rows[i], s) }))
	}
	for _, rows := range candidates {
		if len(rows) == 1 {
			return rows, ""
		}
		if len(rows) > 1 {
			return nil, "several rows could be theirs"
		}
	}
	return nil, "no row is theirs"
}

// names reports whether some cell of a Moodle row holds the student's name, to
// which a site may have added. Under blind marking that is the identifier.
func (x *index) names(row []string, s submission.Student) bool {
	theirs := words(s.Name + " " + s.ID)
	return slices.ContainsFunc(row, func(cell string) bool {
		cellWords := words(cell)
		return strings.ContainsFunc(cell, unicode.IsLetter) && !slices.ContainsFunc(cellWords, func(word string) bool { return !slices.Contains(theirs, word) })
	})
}

// nameKey is the same for "Doe, Jane" and "jane_doe".
func nameKey(name string) string {
	return strings.Join(slices.Sorted(slices.Values(words(name))), " ")
}

func words(text string) []string {
	text = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(submission.Printable(text)))
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}
