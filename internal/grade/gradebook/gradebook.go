// Package gradebook fills scores into a Canvas gradebook or a Moodle grading
// worksheet that an instructor has exported. It never guesses whose row is whose.
package gradebook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/grade/sheet"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
)

// A Book is an exported gradebook, with one column chosen to be filled.
type Book struct {
	*sheet.Table
	Platform submission.Platform
	// Worth is the assignment's points there, to which scores are scaled; 0 if not given.
	Worth float64

	id, grade    int   // columns
	kept         []int // the columns to write
	decimalComma bool
}

// Read reads an export. column names the one to fill, where there is a choice.
func Read(file io.Reader, column string) (*Book, error) {
	table, err := sheet.Read(file, func(row []string) bool {
		return isCanvas(row) || sheet.Column(row, "Identifier") >= 0 || column != "" && len(row) > 2 && sheet.Column(row, column) >= 0
	})
	if errors.Is(err, sheet.ErrNoHeader) {
		err = errors.New("it has neither Canvas's columns Student and ID nor Moodle's Identifier. " +
			"For a Moodle worksheet in another language, give the title of its grade column with --column")
	}
	if err != nil {
		return nil, err
	}
	book := &Book{Table: table}
	if isCanvas(table.Header) {
		return book, book.asCanvas(column)
	}
	return book, book.asMoodle(column)
}

func isCanvas(header []string) bool {
	return sheet.Column(header, "ID") >= 0 && sheet.Column(header, "Student", "LastName") >= 0
}

var (
	canvasIdentity   = []string{"Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section"}
	canvasAssignment = regexp.MustCompile(`^(.*?)\s*\((\d+)\)\s*$`)
)

// asCanvas keeps only the one assignment. An upload overwrites every score in the
// file, and the others may have changed since the export.
func (b *Book) asCanvas(column string) error {
	b.Platform, b.id = submission.Canvas, sheet.Column(b.Header, "ID")
	for _, title := range canvasIdentity { // Canvas needs this order
		if i := sheet.Column(b.Header, title); i >= 0 {
			b.kept = append(b.kept, i)
		}
	}
	possible := make([]string, len(b.Header))
	if i := slices.IndexFunc(b.Rows, func(row []string) bool { return sheet.Column(row, "Points Possible") >= 0 }); i >= 0 {
		possible = b.Rows[i]
	}
	var assignments []string
	var chosen []int
	for i, title := range b.Header {
		if slices.Contains(b.kept, i) || sheet.Fold(title) == "" || sheet.Fold(possible[i]) == "(read only)" {
			continue
		}
		assignments = append(assignments, strconv.Quote(title))
		if column == "" || sheet.Column(append(canvasAssignment.FindStringSubmatch(title), title), column) >= 0 {
			chosen = append(chosen, i)
		}
	}
	switch {
	case len(assignments) == 0:
		return errors.New("it has no assignment; create and publish one in Canvas, then export again")
	case len(chosen) != 1:
		return fmt.Errorf("say with --column which one of these to fill: %s", strings.Join(assignments, ", "))
	}
	b.grade, b.kept = chosen[0], append(b.kept, chosen[0])
	return b.setWorth(possible[b.grade])
}

var moodleIdentifier = regexp.MustCompile(`^\D+?\s*(\d+)$`)

func (b *Book) asMoodle(column string) error {
	b.Platform, b.id = submission.Moodle, max(sheet.Column(b.Header, "Identifier"), 0)
	if column == "" {
		column = "Grade"
	}
	if b.grade = sheet.Column(b.Header, column); b.grade < 0 {
		return fmt.Errorf("it has no column %q; say with --column which to fill", column)
	}
	for i := range b.Header {
		b.kept = append(b.kept, i)
	}
	if !slices.ContainsFunc(b.Rows, func(row []string) bool { return b.idOf(row) != "" }) {
		return fmt.Errorf("no row has an identifier such as \"Participant 12\" under %q", b.Header[b.id])
	}
	maximum := sheet.Column(b.Header, "Maximum Grade")
	if sheet.Column(b.Header, "Identifier") < 0 && b.grade+1 < len(b.Header) { // in every language it comes next
		maximum = b.grade + 1
	}
	worth := ""
	for _, row := range b.Rows { // each repeats it
		worth = cmp.Or(worth, sheet.Cell(row, maximum))
	}
	return b.setWorth(worth)
}

// idOf returns "" for a row that is no student's.
func (b *Book) idOf(row []string) string {
	id := sheet.Cell(row, b.id)
	if b.Platform == submission.Canvas {
		return sheet.ID(id)
	}
	if match := moodleIdentifier.FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}

// points matches a number whose separator cannot be that of thousands.
var points = regexp.MustCompile(`^\d+([.,](\d{1,2}|\d{4,}))?$`)

func (b *Book) setWorth(cell string) (err error) {
	if cell = strings.TrimSpace(cell); cell == "" {
		return nil
	}
	if !points.MatchString(cell) {
		return fmt.Errorf("the points possible for %q are given as %q; write them as a plain number, such as 100.00", b.Header[b.grade], cell)
	}
	b.decimalComma = strings.Contains(cell, ",")
	b.Worth, err = strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err
}

// Title returns that of the column to fill.
func (b *Book) Title() string { return b.Header[b.grade] }

// A Grade is a student's score.
type Grade struct {
	submission.Student
	Score, OutOf float64
}

// A Tally says how filling went.
type Tally struct {
	Filled int
	Blank  int      // students for whom there was no grade; their rows are as they were
	Unused []string // grades that were not entered, each with why
}

// Fill enters the grades.
func (b *Book) Fill(grades []Grade) (tally Tally) {
	index := b.index()
	claims := map[int][]Grade{}
	for _, grade := range grades {
		rows, problem := index.rowsOf(grade.Student)
		if problem != "" {
			tally.Unused = append(tally.Unused, grade.Name+": "+problem)
		}
		for _, row := range rows {
			claims[row] = append(claims[row], grade)
		}
	}
	for i, row := range b.Rows {
		switch mine := claims[i]; {
		case b.idOf(row) == "":
		case len(mine) == 0:
			tally.Blank++
		case len(mine) > 1:
			tally.Unused = append(tally.Unused, fmt.Sprintf("%s: %d submissions belong to this one row", mine[0].Name, len(mine)))
		case strings.EqualFold(sheet.Cell(row, b.grade), "EX"):
			tally.Unused = append(tally.Unused, mine[0].Name+": excused in the gradebook")
		default:
			row[b.grade] = b.format(mine[0])
			tally.Filled++
		}
	}
	return tally
}

func (b *Book) format(grade Grade) string {
	score := grade.Score
	if b.Worth > 0 && grade.OutOf > 0 {
		score = manifest.Round(score * b.Worth / grade.OutOf)
	}
	text := strconv.FormatFloat(score, 'f', -1, 64)
	if b.decimalComma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

// Write writes the file to upload.
func (b *Book) Write(w io.Writer) error {
	var rows [][]string
	for _, row := range append([][]string{b.Header}, b.Rows...) {
		var kept []string
		for _, column := range b.kept {
			kept = append(kept, row[column])
		}
		rows = append(rows, kept)
	}
	if b.Separator == ';' { // the only other that both platforms read
		return sheet.Write(w, ';', rows)
	}
	return sheet.Write(w, ',', rows)
}
