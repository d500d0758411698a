package submission

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/raftlab/raftlab/internal/grade/sheet"
)

const (
	gradescopeYAML = "submission_metadata.yml"
	gradescopeCSV  = "submission_metadata.csv"

	maxMetadataLine = 16 << 20
)

var (
	gradescopeExport = regexp.MustCompile(`^assignment_\d+_export$`)
	gradescopeKey    = regexp.MustCompile(`^(submission_\d+):\s*$`)
	// fieldOfSubmission matches the start of a key one level below that.
	fieldOfSubmission = regexp.MustCompile(`^  "?:\w+"?:`)
)

var errNoSubmissions = errors.New("it lists no submissions; export them again, or delete it to grade by the folders' names")

// A roster holds the submitters of each folder in a Gradescope export.
type roster map[string][]Student

// readGradescope returns an export's roster, if dir is one, and the other entries.
func readGradescope(tree fs.FS, dir string, entries []fs.DirEntry) (found roster, rest []fs.DirEntry, err error) {
	readers := map[string]func(io.Reader) (roster, error){gradescopeCSV: rosterFromCSV, gradescopeYAML: rosterFromYAML}
	for _, entry := range entries { // in order of name, so the YAML has the last word
		read := readers[entry.Name()]
		if read == nil {
			rest = append(rest, entry)
			continue
		}
		file, openErr := tree.Open(path.Join(dir, entry.Name()))
		if openErr != nil {
			return nil, nil, openErr
		}
		if found, err = read(file); err != nil {
			err = fmt.Errorf("%s: %w", entry.Name(), err)
		}
		_ = file.Close()
	}
	return found, rest, err
}

// rosterFromYAML parses only each list of submitters. The rest holds test output,
// which can be huge, and is quoted in a way that strict parsers refuse.
func rosterFromYAML(file io.Reader) (roster, error) {
	lists := map[string]string{}
	var current string
	inList := false
	lines := bufio.NewScanner(sheet.Decode(file))
	lines.Buffer(nil, maxMetadataLine)
	for lines.Scan() {
		line := lines.Text()
		if key := gradescopeKey.FindStringSubmatch(line); key != nil {
			current, inList = key[1], false
		} else if field := fieldOfSubmission.FindString(line); field != "" {
			inList = strings.Contains(field, ":submitters") && lists[current] == ""
		}
		if inList {
			lists[current] += line + "\n"
		}
	}
	if current == "" {
		return nil, cmp.Or(lines.Err(), errNoSubmissions)
	}
	found := roster{}
	for key, list := range lists {
		var parsed struct {
			Submitters []struct {
				Name  string `yaml:":name"`
				SID   string `yaml:":sid"`
				Email string `yaml:":email"`
			} `yaml:":submitters"`
		}
		if err := yaml.Unmarshal([]byte(list), &parsed); err != nil {
			return nil, fmt.Errorf("the submitters of %s: %w", key, err)
		}
		for _, s := range parsed.Submitters {
			found.add(key, s.Name, s.SID, s.Email)
		}
	}
	return found, lines.Err()
}

func rosterFromCSV(file io.Reader) (roster, error) {
	table, err := sheet.Read(file, func(header []string) bool { return sheet.Column(header, "Submission ID") >= 0 })
	if err != nil {
		return nil, fmt.Errorf("looking for the column Submission ID: %w", err)
	}
	found := roster{}
	for _, row := range table.Rows {
		cell := func(titles ...string) string { return sheet.Cell(row, sheet.Column(table.Header, titles...)) }
		if id := sheet.ID(cell("Submission ID")); id != "" {
			name := cell("Name", "First Name") + " " + cell("Last Name")
			found.add("submission_"+id, name, sheet.ID(cell("Student ID", "SID")), cell("Email"))
		}
	}
	if len(found) == 0 {
		return nil, errNoSubmissions
	}
	return found, nil
}

func (r roster) add(key, name, id, email string) {
	name, id, email = Printable(name), Printable(id), Printable(email)
	r[key] = append(r[key], Student{Name: cmp.Or(name, email, id, key), ID: id, Email: email, Platform: Gradescope})
}
