// Package submission finds the submissions in what an instructor downloaded, and
// in each of them the student's solution. It unpacks nothing to disk.
package submission

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
)

// A Student is whom a grade belongs to.
type Student struct {
	Name string `json:"name"`
	// ID is Canvas's user id, Moodle's participant number or Gradescope's student id.
	ID    string `json:"id,omitempty"`
	Email string `json:"email,omitempty"`
	// Platform says whose ID it is. It is empty for a plain folder or archive.
	Platform Platform `json:"platform,omitempty"`
}

// A Platform is where submissions were handed in.
type Platform string

const (
	Canvas     Platform = "Canvas"
	Gradescope Platform = "Gradescope"
	Moodle     Platform = "Moodle"
)

// A Submission is what one student, or one group, handed in.
type Submission struct {
	Key      string    // unique in the class, and fit to name a folder
	Students []Student // at least one
	Late     bool

	tree    fs.FS
	uploads []upload
}

// An upload is one file or folder of a submission.
type upload struct {
	path string // in the class's tree
	name string // as the student had it
	turn int64  // higher for a later upload, if the platform tells
}

// A Class is a folder or an export of submissions.
type Class struct {
	Submissions []*Submission // in order of Key
	archive     *zip.ReadCloser
}

// Open reads the list of submissions in a folder or a zip. It passes over the
// folder except, which need not exist.
func Open(name, except string) (*Class, error) {
	class := &Class{}
	tree, err := class.openTree(name)
	if err != nil {
		return nil, err
	}
	skipped, _ := os.Stat(except)
	if class.Submissions, err = find(tree, stem(filepath.Base(name)), skipped); err != nil {
		class.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	assignKeys(class.Submissions)
	return class, nil
}

// Single returns the submission that is all of one folder.
func Single(dir string) *Submission {
	return &Submission{Key: "submission", Students: []Student{{Name: "submission"}}, tree: folder(dir), uploads: []upload{{path: "."}}}
}

// Close ends the reading of the submissions.
func (c *Class) Close() {
	if c.archive != nil {
		_ = c.archive.Close() // it was only read
	}
}

func (c *Class) openTree(name string) (fs.FS, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return folder(name), nil
	}
	if c.archive, err = zip.OpenReader(name); err != nil {
		return nil, fmt.Errorf("%s must be a folder or a zip; unpack it and name the folder: %w", name, err)
	}
	for _, file := range c.archive.File {
		file.Name = entryName(file)
	}
	return c.archive, nil
}

// entryName decodes a name that is not UTF-8 as the zip format prescribes.
func entryName(file *zip.File) string {
	if utf8.ValidString(file.Name) {
		return file.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(file.Name) // every byte has a meaning
	return name
}

// A folder is os.DirFS for names that need not be UTF-8.
type folder string

func (f folder) Open(name string) (fs.File, error) { return os.Open(filepath.Join(string(f), name)) }

func (f folder) Stat(name string) (fs.FileInfo, error) {
	return os.Stat(filepath.Join(string(f), name))
}

// find lists the submissions in the folder or zip called name.
func find(tree fs.FS, name string, skipped fs.FileInfo) ([]*Submission, error) {
	dir := "."
	entries, err := listed(tree, dir, skipped)
	if err == nil && len(entries) == 1 && entries[0].IsDir() {
		only := entries[0].Name()
		if within, err := listed(tree, only, skipped); err == nil && wrapsClass(tree, name, only, within) {
			dir, entries = only, within
		}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return nil, errors.New("there are no submissions in it")
	case has(manifest.FileName):
		return nil, errors.New("this is one repository; name a folder that holds one folder or archive for each student")
	}
	return identify(tree, dir, entries)
}

// wrapsClass reports whether the only folder in a tree holds a class, and is not
// its one student's.
func wrapsClass(tree fs.FS, treeName, only string, within []fs.DirEntry) bool {
	if gradescopeExport.MatchString(only) || slices.ContainsFunc(within, fromPlatform) {
		return true
	}
	_, zipped := tree.(*zip.ReadCloser)
	if !zipped || moodleName.MatchString(only) {
		return false
	}
	// Zipping a folder wraps it, and the zip may have been renamed since.
	loose := slices.ContainsFunc(within, func(entry fs.DirEntry) bool { return rules.IsSource(entry.Name()) || entry.Name() == "go.mod" })
	return only == treeName || len(within) > 1 && !loose
}

// listed leaves out what operating systems add to a folder.
func listed(tree fs.FS, dir string, skipped fs.FileInfo) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(tree, dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		info, _ := entry.Info()
		return strings.HasPrefix(entry.Name(), ".") || os.SameFile(info, skipped) ||
			slices.Contains([]string{"__MACOSX", "Thumbs.db", "desktop.ini"}, entry.Name())
	}), err
}

var knownEndings = []string{".zip", ".tar.gz", ".tgz", ".tar", ".tar.xz", ".tar.bz2", ".gz", ".rar", ".7z", ".go", ".pdf", ".txt", ".docx"}

// stem drops only endings that it knows, as names have dots too.
func stem(file string) string {
	for _, ending := range knownEndings {
		if cut := len(file) - len(ending); cut > 0 && strings.EqualFold(file[cut:], ending) {
			return file[:cut]
		}
	}
	return file
}

// Printable makes someone's text one line that is safe to print, and composes
// its accents, which macOS stores apart.
func Printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(strings.ToValidUTF8(text, "\ufffd"))))
}

func assignKeys(submissions []*Submission) {
	taken := map[string]bool{}
	for _, s := range submissions {
		first := s.Students[0]
		key := strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.L, unicode.N, unicode.M) || strings.ContainsRune("-_.", r) {
				return r
			}
			return '_'
		}, strings.TrimSpace(fmt.Sprintf("%.40s %.16s", first.Name, first.ID)))
		key = cmp.Or(strings.Trim(key, ".-"), "unnamed")
		s.Key = key
		for n := 2; taken[strings.ToLower(s.Key)]; n++ {
			s.Key = fmt.Sprintf("%s-%d", key, n)
		}
		taken[strings.ToLower(s.Key)] = true
	}
	slices.SortFunc(submissions, func(a, b *Submission) int {
		return strings.Compare(strings.ToLower(a.Key), strings.ToLower(b.Key))
	})
}

// Sources returns the names of the files and folders that s came in.
func (s *Submission) Sources() (names []string) {
	for _, upload := range s.uploads {
		names = append(names, Printable(path.Base(upload.path)))
	}
	return names
}
