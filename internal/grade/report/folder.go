// Package report writes what grading gives an instructor: the table of grades, a
// page for the class, and two reports on each submission. The student's holds
// nothing of the hidden seeds but whether they passed; the staff's holds all.
package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/sheet"
)

// The names within a Folder.
const (
	GradesCSV      = "grades.csv"
	GradesJSON     = "grades.json"
	ClassPage      = "index.html"
	StudentReports = "reports"
	StaffReports   = "staff"

	storeName  = "store"
	reportName = "report.html"
	jsonFormat = 1
)

// A Folder holds one assignment's results.
type Folder string

// Open makes the folder, for this user's eyes alone. It refuses one in which it
// would replace what it did not write.
func Open(dir string) (Folder, error) {
	if dir == "" {
		return "", errors.New("the name of the folder for results is empty")
	}
	f := Folder(dir)
	if _, err := os.Stat(f.Store()); err == nil {
		return f, nil
	}
	for _, name := range []string{GradesCSV, GradesJSON, ClassPage, StudentReports, StaffReports} {
		if _, err := os.Lstat(f.Path(name)); err == nil {
			return "", fmt.Errorf("%s was not written by grade, which would replace it; name a new folder for the results", f.Path(name))
		}
	}
	return f, os.MkdirAll(f.Store(), 0o700)
}

// Path returns that of something within the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Store returns the path for [grade.Options].
func (f Folder) Store() string { return f.Path(storeName) }

// WriteFile replaces a file whole or not at all.
func (f Folder) WriteFile(name string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(f.Store(), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	buffered := bufio.NewWriter(draft)
	if err := errors.Join(write(buffered), buffered.Flush(), draft.Chmod(0o644), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), f.Path(name))
}

// WriteReports writes the two on one submission. It then drops the result's
// outcomes, which are large, and which nothing else needs.
func (f Folder) WriteReports(result *grade.Result) error {
	for _, page := range []submissionPage{{result, false}, {result, true}} {
		dir := filepath.Join(page.folder(), result.Key)
		if err := errors.Join(os.RemoveAll(f.Path(dir)), os.MkdirAll(f.Path(dir), 0o700)); err != nil {
			return err
		}
		if err := page.eachTimeline(func(from, name string) error { return copyFile(from, f.Path(dir, name)) }); err != nil {
			return err
		}
		if err := f.WriteFile(filepath.Join(dir, reportName), page.write); err != nil {
			return err
		}
	}
	for _, lab := range result.Labs {
		lab.Outcome = nil
	}
	return nil
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}

// A Class is all the results of an assignment.
type Class struct {
	Format int      `json:"format"`
	Labs   []string `json:"labs"`
	OutOf  int      `json:"out_of"`
	// Secret is the fingerprint of the one behind the hidden seeds, if there were any.
	Secret  string          `json:"secret_fingerprint"`
	Results []*grade.Result `json:"submissions"`
}

// Absent returns the labs that nobody has handed in.
func (c Class) Absent() []string {
	absent := slices.Clone(c.Labs)
	for _, result := range c.Results {
		for _, lab := range result.Labs {
			absent = slices.DeleteFunc(absent, func(name string) bool { return name == lab.Name && lab.Status != grade.NotSubmitted })
		}
	}
	return absent
}

// WriteClass writes the tables and the class page, and deletes the reports on
// submissions that are no longer in the class.
func (f Folder) WriteClass(class Class) error {
	class.Format = jsonFormat
	return errors.Join(
		f.WriteFile(GradesCSV, func(w io.Writer) error { return sheet.Write(w, ',', class.table()) }),
		f.WriteFile(GradesJSON, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", " ")
			return encoder.Encode(class)
		}),
		f.WriteFile(ClassPage, class.writePage),
		f.removeStale(StudentReports, class), f.removeStale(StaffReports, class))
}

// table has a row for each student. The members of a group get the same.
func (c Class) table() [][]string {
	header := []string{"student", "score", "out_of", "status", "reason", "review", "notes", "id", "email", "late", "report"}
	rows := [][]string{slices.Concat(header, c.Labs)}
	for _, r := range c.Results {
		byLab := make([]string, len(c.Labs))
		for i, lab := range r.Labs {
			byLab[i] = Points(&lab.Score)
		}
		for _, student := range r.Students {
			rows = append(rows, slices.Concat([]string{
				student.Name, Points(r.Score), strconv.Itoa(r.OutOf), string(r.Status), r.Reason,
				strings.Join(r.Review, "; "), strings.Join(r.Notes, "; "), student.ID, student.Email,
				strconv.FormatBool(r.Late), StudentReports + "/" + r.Key + "/" + reportName,
			}, byLab))
		}
	}
	return rows
}

// Points formats a score. Where there is none it returns "", never a zero.
func Points(score *float64) string {
	if score == nil {
		return ""
	}
	return strconv.FormatFloat(*score, 'f', -1, 64)
}

func (f Folder) removeStale(reports string, class Class) error {
	current := map[string]bool{}
	for _, result := range class.Results {
		current[result.Key] = true
	}
	entries, err := os.ReadDir(f.Path(reports))
	for _, entry := range entries {
		if _, notOurs := os.Stat(f.Path(reports, entry.Name(), reportName)); !current[entry.Name()] && notOurs == nil {
			err = errors.Join(err, os.RemoveAll(f.Path(reports, entry.Name())))
		}
	}
	return err
}
