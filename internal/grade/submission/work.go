package submission

import (
	"bytes"
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
)

const maxNamesListed = 5

// A Handout is the repository that students were given.
type Handout struct {
	Course *manifest.Manifest
	Files  classwork.Files
}

// Skeleton returns the files that lab's solution began as.
func (h *Handout) Skeleton(lab manifest.Lab) classwork.Files { return h.Files.Where(lab.Owns) }

// Work is what a submission holds of the student's own.
type Work struct {
	// Files have the paths that they would have in the handout. They leave out the
	// labs that are missing or untouched.
	Files     classwork.Files
	Begun     []string // the labs that are in Files
	Untouched []string // the labs that came back as they were handed out
	// Others names some of the files that are not source.
	Others string

	Notes  []string // what was left out
	Doubts []string // choices that a person should look at
}

// Read finds the student's solutions. A fault of the submission is a [Refusal].
func (s *Submission) Read(handout *Handout) (*Work, error) {
	u, err := s.unpack()
	if err != nil {
		return nil, err
	}
	work := &Work{Files: classwork.Files{}, Others: list(u.others)}
	for _, lab := range handout.Course.Labs {
		var copies []*labCopy
		for _, b := range u.bundles {
			copies = append(copies, handout.copiesIn(b, lab)...)
		}
		work.choose(handout, lab, copies)
	}
	if len(u.links) > 0 {
		work.note("links are not followed: %s", list(u.links))
	}
	return work, nil
}

// A labCopy is a folder that looks like a solution to a lab.
type labCopy struct {
	*bundle
	dir      string
	named    bool            // dir has the lab's own name
	declared bool            // a file in it has the lab's package clause
	solution classwork.Files // as in the handout
}

func (h *Handout) copiesIn(b *bundle, lab manifest.Lab) (copies []*labCopy) {
	dirs := map[string]bool{} // whether each holds the lab's package
	for file, source := range b.files {
		dir := path.Dir(file)
		if !lab.Owns(path.Join(lab.Dir, path.Base(file))) {
			continue
		}
		if declared := packageOf(source) == path.Base(lab.Dir); declared || hasName(dir, lab) {
			dirs[dir] = dirs[dir] || declared
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		c := &labCopy{bundle: b, dir: dir, named: hasName(dir, lab), declared: dirs[dir], solution: h.take(b, dir, lab.Dir)}
		if !c.named { // loose files may be of several labs
			maps.DeleteFunc(c.solution, func(file string, source []byte) bool {
				return path.Dir(file) == lab.Dir && !slices.Contains([]string{"", path.Base(lab.Dir)}, packageOf(source))
			})
		}
		copies = append(copies, c)
	}
	return copies
}

func hasName(dir string, lab manifest.Lab) bool {
	return strings.HasSuffix("/"+strings.ToLower(dir), "/"+strings.ToLower(lab.Dir))
}

// packageOf returns "" for source that does not say.
func packageOf(source []byte) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
	if err != nil {
		return ""
	}
	return file.Name.Name
}

// moved returns the files in and below from, as if that folder were to.
func (b *bundle) moved(from, to string) classwork.Files {
	files := classwork.Files{}
	for file, content := range b.files {
		if inside, ok := strings.CutPrefix(file, from+"/"); ok || from == "." {
			files[path.Join(to, inside)] = content
		}
	}
	return files
}

// maxPath keeps a student's path within what any file system takes.
const maxPath = 200

// take is moved, for the student's own source alone.
func (h *Handout) take(b *bundle, from, to string) classwork.Files {
	return b.moved(from, to).Where(func(file string) bool {
		writable := fs.ValidPath(file) && len(file) <= maxPath && !strings.Contains(file, "\x00") && !strings.Contains(file, ".go/")
		return writable && rules.IsWork(h.Course, file)
	})
}

// choose takes the copy that is most likely the one meant: in the latest upload,
// of the right package, in a folder of the right name, and nearest the top.
func (w *Work) choose(h *Handout, lab manifest.Lab, copies []*labCopy) {
	found, skeleton := len(copies) > 0, h.Skeleton(lab)
	copies = slices.DeleteFunc(copies, func(c *labCopy) bool { return same(c.solution, skeleton) })
	if len(copies) == 0 {
		if found {
			w.Untouched = append(w.Untouched, lab.Name)
		}
		return
	}
	best := slices.MaxFunc(copies, func(a, b *labCopy) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), a.modified.Truncate(time.Minute).Compare(b.modified.Truncate(time.Minute)),
			cmp.Compare(a.closeness(), b.closeness()), strings.Compare(a.String(), b.String()))
	})
	rivals := slices.DeleteFunc(copies, func(c *labCopy) bool { return same(c.solution, best.solution) })
	if len(rivals) > 0 {
		w.Doubts = append(w.Doubts, fmt.Sprintf("there are %d differing copies of %s; graded %v, not %v", len(rivals)+1, lab.Name, best, rivals[0]))
	}
	w.Begun = append(w.Begun, lab.Name)
	maps.Copy(w.Files, best.solution)

	root := best.dir
	if best.named {
		root = path.Join(best.dir, strings.Repeat("../", strings.Count(lab.Dir, "/")+1))
		w.noteStaffFiles(h, best.moved(root, "."))
	}
	maps.Copy(w.Files, h.take(best.bundle, path.Join(root, h.Course.ExtraDir), h.Course.ExtraDir))
	w.noteTests(lab, best.moved(best.dir, lab.Dir))
}

func same(a, b classwork.Files) bool { return maps.EqualFunc(a, b, bytes.Equal) }

func (c *labCopy) closeness() int {
	closeness := -strings.Count(c.dir, "/")
	if !c.named {
		closeness -= maxEntryName
	}
	if !c.declared { // such as a repository that is itself named after the lab
		closeness -= 2 * maxEntryName
	}
	return closeness
}

func (c *labCopy) String() string { return Printable(path.Join(c.name, c.dir)) }

func (w *Work) noteStaffFiles(h *Handout, sent classwork.Files) {
	changed := sent.Where(func(file string) bool {
		original, handedOut := h.Files[file]
		return handedOut && !h.Course.Owns(file) && !bytes.Equal(original, sent[file])
	})
	if len(changed) > 0 {
		w.note("these files are the staff's and differ from the current ones, which were used: %s", list(changed.Paths()))
	}
}

func (w *Work) noteTests(lab manifest.Lab, sent classwork.Files) {
	var tests []string
	for _, file := range sent.Paths() {
		if path.Dir(file) != lab.Dir || !strings.HasSuffix(file, "_test.go") || lab.Supplies(file) {
			continue
		}
		if bytes.Contains(sent[file], []byte("func TestMain(")) {
			file += " (with a TestMain)"
		}
		tests = append(tests, file)
	}
	if len(tests) > 0 {
		w.note("only the staff's tests count, so these were left out: %s", list(tests))
	}
}

func (w *Work) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.Notes, note) {
		w.Notes = append(w.Notes, note)
	}
}

func list(names []string) string {
	text := Printable(strings.Join(names[:min(len(names), maxNamesListed)], ", "))
	if len(names) > maxNamesListed {
		text += fmt.Sprintf(" and %d more", len(names)-maxNamesListed)
	}
	return text
}
