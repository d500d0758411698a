package gradebook_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/grade/gradebook"
	"github.com/raftlab/raftlab/internal/grade/sheet"
	"github.com/raftlab/raftlab/internal/grade/submission"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func gradeOf(platform submission.Platform, name, id string, score float64) gradebook.Grade {
	return gradebook.Grade{Name: name, ID: id, Platform: platform, Score: score, OutOf: 100}
}

func fill(t *testing.T, export, column string, grades ...gradebook.Grade) (*gradebook.Book, gradebook.Tally, string) {
	t.Helper()
	book, err := gradebook.Read(strings.NewReader(export), column)
	if err != nil {
		t.Fatal(err)
	}
	tally := book.Fill(grades)
	var filled strings.Builder
	if err := book.Write(&filled); err != nil {
		t.Fatal(err)
	}
	return book, tally, filled.String()
}

func TestCanvasGetsOnlyTheOneColumnScaled(t *testing.T) {
	const want = `Student,ID,SIS User ID,SIS Login ID,Section,Lab 3 (5678)
Points Possible,,,,,50.00
"Doe, Jane",4711,0042,jdoe,CS 1,43.75
"Núñez, José",4712,0043,jnunez,CS 1,0
"Lee, Bo",4713,0044,blee,CS 1,EX
"Lee, Bo",4714,0045,blee2,CS 2,12.00
`
	export := sample(t, "canvas.csv")
	for _, saved := range []string{export, "\ufeff" + strings.ReplaceAll(export, "\n", "\r\n"), "Grades, spring\n\n" + export + ",,,,,,,\n"} {
		_, tally, got := fill(t, saved, "lab 3", gradeOf(submission.Canvas, "doejane", "4711", 87.5),
			gradeOf(submission.Canvas, "nunezjose", "4712", 0), gradeOf(submission.Canvas, "leebo", "4713", 1), gradeOf(submission.Canvas, "x", "1", 1))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if got, want := fmt.Sprint(tally), "{2 1 [x: no row is theirs leebo: excused in the gradebook]}"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhoseRow(t *testing.T) {
	for _, test := range []struct {
		book   string
		grades []gradebook.Grade
		want   string // the grade of each row
	}{
		{"canvas.csv", []gradebook.Grade{gradeOf("", "JDoe", "", 2), gradeOf("", "josé_núñez", "", 4)}, "50.00|1|2|EX|12.00"},
		{"canvas.csv", []gradebook.Grade{gradeOf("", "Bo Lee", "", 2)}, "50.00|||EX|12.00"},
		{"canvas.csv", []gradebook.Grade{gradeOf("", "jdoe", "", 2), gradeOf("", "Jane Doe", "", 4)}, "50.00|||EX|12.00"},
		{"canvas.csv", []gradebook.Grade{gradeOf(submission.Gradescope, "B", "0045", 2), gradeOf(submission.Gradescope, "C", "4711", 2)}, "50.00|||EX|1"},
		{"moodle.csv", []gradebook.Grade{gradeOf(submission.Moodle, "Pat OBrien", "12", 5), gradeOf(submission.Moodle, "Participant", "13", 6)}, "|5|6"},
		{"moodle.csv", []gradebook.Grade{gradeOf(submission.Moodle, "Team 2", "11", 5)}, "|5|5"},
		{"moodle.csv", []gradebook.Grade{gradeOf(submission.Moodle, "Someone Else", "11", 5)}, "||"},
	} {
		book, _, _ := fill(t, sample(t, test.book), map[string]string{"canvas.csv": "5678"}[test.book], test.grades...)
		var got []string
		for _, row := range book.Rows {
			got = append(got, row[sheet.Column(book.Header, book.Title())])
		}
		if strings.Join(got, "|") != test.want {
			t.Errorf("%s with %v: got %q, want %s", test.book, test.grades, got, test.want)
		}
	}
}

func TestAWorksheetInAnotherLanguage(t *testing.T) {
	const header = "ID;Vollständiger Name;Bewertung;Bestwertung;Zuletzt geändert\n"
	_, _, got := fill(t, header+"Teilnehmer/in7;=Eva;;10,00;-\n", "Bewertung", gradeOf(submission.Moodle, "Eva", "7", 75))
	if want := header + "Teilnehmer/in7;'=Eva;7,5;10,00;-\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatCannotBeFilled(t *testing.T) {
	for export, want := range map[string]string{
		sample(t, "canvas.csv"):                            `which one of these to fill: "Lab 2 (5677)", "Lab 3 (5678)"`,
		"name,score\n":                                     "neither Canvas's",
		"Student,ID,Section\n":                             "no assignment",
		"Student,ID,Lab\nJos\xe9,1,\n":                     "not UTF-8",
		"Student,ID,Lab\nDoe, Jane,1,5\n":                  "line 2 has more cells",
		"Student,ID,Lab\nPoints Possible,,\"1,000\"\n":     `given as "1,000"`,
		"Identifier,Full name,Grade\nJane Doe,Jane Doe,\n": "no row has an identifier",
	} {
		if _, err := gradebook.Read(strings.NewReader(export), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", export, err, want)
		}
	}
}
