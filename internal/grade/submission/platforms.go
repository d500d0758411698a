package submission

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// Moodle: NAME_PARTICIPANT_assignsubmission_PLUGIN, then a folder or _FILE.
	moodleName = regexp.MustCompile(`^(.+?)_(\d+)_assignsubmission_[a-z]+_?(.*)$`)
	// Canvas: NAME_[LATE_]USER_ATTACHMENT_FILE, with the name in lower case.
	canvasName      = regexp.MustCompile(`^(\P{Lu}*?)_(LATE_)?(\d+)_(?:(\d+)_(.+)|text\.html|link\.html)$`)
	canvasAnonymous = regexp.MustCompile(`^()(LATE_)?(anon_[[:alnum:]]+)_(?:(\d+)_(.+)|text\.html|link\.html)$`)
	// Canvas numbers a file whose name the student has uploaded before.
	canvasCopy = regexp.MustCompile(`-\d+(\.go)$`)
)

// A label is what an entry's name says.
type label struct {
	Student
	upload
	late bool
}

// identify groups the entries of dir by whose they are.
func identify(tree fs.FS, dir string, entries []fs.DirEntry) ([]*Submission, error) {
	roster, entries, err := readGradescope(tree, dir, entries)
	if err != nil {
		return nil, err
	}
	// One student's file may look like Canvas's by chance, but not most.
	others := slices.DeleteFunc(slices.Clone(entries), func(entry fs.DirEntry) bool { return canvasLabel(entry) != nil })
	canvas := 2*len(others) < len(entries)

	var submissions []*Submission
	byStudent := map[Student]*Submission{}
	for _, entry := range entries {
		l := labelOf(entry, canvas)
		l.Name, l.path = Printable(l.Name), path.Join(dir, entry.Name())
		s := byStudent[l.Student]
		if s == nil {
			s = &Submission{Students: []Student{l.Student}, tree: tree}
			if submitters := roster[l.Name]; len(submitters) > 0 {
				s.Students = submitters
			}
			delete(roster, l.Name)
			byStudent[l.Student], submissions = s, append(submissions, s)
		}
		s.Late, s.uploads = s.Late || l.late, append(s.uploads, l.upload)
	}
	for _, missing := range slices.Sorted(maps.Keys(roster)) {
		if len(roster[missing]) > 0 {
			submissions = append(submissions, &Submission{Students: roster[missing]})
		}
	}
	return submissions, nil
}

// fromPlatform reports whether entry has a name that only an export would give it.
func fromPlatform(entry fs.DirEntry) bool {
	return entry.Name() == gradescopeYAML || moodleName.MatchString(entry.Name())
}

func labelOf(entry fs.DirEntry, canvas bool) *label {
	name := entry.Name()
	if match := moodleName.FindStringSubmatch(name); match != nil {
		return &label{Student: Student{Name: match[1], ID: match[2], Platform: Moodle}, upload: upload{name: match[3]}}
	}
	if l := canvasLabel(entry); canvas && l != nil {
		return l
	}
	if entry.IsDir() {
		return &label{Student: Student{Name: name}, upload: upload{name: name}}
	}
	return &label{Student: Student{Name: stem(name)}, upload: upload{name: name}}
}

func canvasLabel(entry fs.DirEntry) *label {
	match := canvasAnonymous.FindStringSubmatch(entry.Name())
	if match == nil {
		match = canvasName.FindStringSubmatch(entry.Name())
	}
	if match == nil || entry.IsDir() {
		return nil
	}
	student := Student{Name: match[1], ID: strings.TrimPrefix(match[3], "anon_"), Platform: Canvas}
	if student.Name == "" {
		student.Name = match[3]
	}
	attachment, _ := strconv.ParseInt(match[4], 10, 64) // a text entry has none
	return &label{student, upload{name: canvasCopy.ReplaceAllString(match[5], "$1"), turn: attachment}, match[2] != ""}
}
