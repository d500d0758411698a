// Package sheet reads CSV files as spreadsheets and course platforms save them,
// and writes cells that a spreadsheet takes as text.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 64 << 20

// A Table is a header and the rows below it that are not empty.
type Table struct {
	Separator rune
	Header    []string
	Rows      [][]string
}

// ErrNoHeader means that no row is the header that the caller wants.
var ErrNoHeader = errors.New("no row is such a header")

// Decode drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
func Decode(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// Read takes the first row that isHeader accepts, under any usual separator, as
// the header. Rows above it are a title, and are dropped.
func Read(file io.Reader, isHeader func(row []string) bool) (*Table, error) {
	text, err := io.ReadAll(io.LimitReader(Decode(file), maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxSize:
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	case !utf8.Valid(text) || bytes.Contains(text, []byte{0}):
		return nil, errors.New("it is not UTF-8 text; use the file as it was downloaded, or save it as CSV UTF-8")
	}
	text = regexp.MustCompile(`\r+\n?`).ReplaceAll(text, []byte("\n"))
	for _, separator := range ",;\t|" {
		if table, err := parse(text, separator, isHeader); table != nil || err != nil {
			return table, err
		}
	}
	return nil, ErrNoHeader
}

// parse returns nil if it finds no header.
func parse(text []byte, separator rune, isHeader func(row []string) bool) (table *Table, err error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		row, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return table, nil
		case table == nil:
			if err == nil && isHeader(row) {
				table = &Table{Separator: separator, Header: row}
			}
		case err != nil:
			return nil, err
		case strings.TrimSpace(strings.Join(row[min(len(row), len(table.Header)):], "")) != "":
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d has more cells than the header; is a %q in a name not quoted?", line, separator)
		case strings.TrimSpace(strings.Join(row, "")) != "":
			table.Rows = append(table.Rows, append(row, make([]string, len(table.Header))...)[:len(table.Header)])
		}
	}
}

// Fold makes titles and names comparable, whatever their case and spacing.
func Fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(text, "_", " ")), " "))
}

// Column returns the place of the first column with one of the titles, or -1.
func Column(header []string, titles ...string) int {
	return slices.IndexFunc(header, func(cell string) bool {
		return slices.ContainsFunc(titles, func(title string) bool { return Fold(cell) == Fold(title) })
	})
}

// Cell returns a row's cell, or "" for the column -1.
func Cell(row []string, column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimSpace(row[column])
}

// ID returns a cell without the ".0" that some tools add to a whole number.
func ID(cell string) string { return strings.TrimSuffix(cell, ".0") }

var (
	formula = regexp.MustCompile(`^\s*[=+\-@]`)
	inert   = regexp.MustCompile(`^\s*[+-]?[\d.,]*\s*$`) // a number, or the dash that stands for none
)

// Write writes rows as CSV. A cell that a spreadsheet would run as a formula gets
// a leading apostrophe.
func Write(w io.Writer, separator rune, rows [][]string) error {
	writer := csv.NewWriter(w)
	writer.Comma = separator
	for _, row := range rows {
		row = slices.Clone(row)
		for i, cell := range row {
			if formula.MatchString(cell) && !inert.MatchString(cell) {
				row[i] = "'" + cell
			}
		}
		if err := writer.Write(row); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}
