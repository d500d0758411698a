package grade

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
)

// An Assignment says what of a course is graded.
type Assignment struct {
	Labs  []string // all if empty
	Parts []string // by their tests' names; if empty, all that are required
	// Optional adds the optional parts to those that are required.
	Optional bool
	// References names labs for which the staff's solution replaces the student's.
	References []string
}

// counts keeps an optional part from lowering a grade, unless staff have asked for it.
func (a Assignment) counts(part manifest.Part) bool {
	if len(a.Parts) > 0 {
		return slices.Contains(a.Parts, part.Test)
	}
	return a.Optional || !part.Optional
}

// A Kit is the staff's side of every build: a fresh handout. So a solution meets
// the very tests that its author had, and no other solution is anywhere near.
type Kit struct {
	submission.Handout
	Labs []manifest.Lab // those that are graded, with only the parts that are

	references classwork.Files
	replaced   []manifest.Lab // by the references
	digest     string         // of the staff's code
}

// OpenKit reads a handout in which the assignment's references are released.
func OpenKit(handout fs.FS, assignment Assignment) (*Kit, error) {
	course, err := manifest.Load(handout)
	if err != nil {
		return nil, err
	}
	all, err := classwork.ReadFiles(handout, ".", func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	kit := &Kit{references: classwork.Files{}}
	kit.Course, kit.Files = course, all.Where(func(file string) bool { return !manifest.Within(file, classwork.ReferenceDir) })
	for _, name := range assignment.References {
		lab, err := course.Lab(name)
		if err != nil {
			return nil, err
		}
		kit.replaced = append(kit.replaced, lab)
		for file, source := range all {
			if inLab, released := strings.CutPrefix(file, classwork.ReferenceDir+"/"); released && lab.Owns(inLab) {
				kit.references[inLab] = source
			}
		}
	}
	// Points and texts may change without a run's outcome doing so.
	kit.digest = digest(kit.Files.Where(func(file string) bool {
		return file != manifest.FileName && file != classwork.RecordFile && path.Ext(file) != ".md"
	}))
	return kit, kit.choose(assignment)
}

func (k *Kit) choose(assignment Assignment) error {
	labs, err := k.Course.Select(assignment.Labs...)
	if err != nil {
		return err
	}
	var tests []string
	for _, lab := range labs {
		if k.replaces(lab) {
			if len(assignment.Labs) > 0 {
				return fmt.Errorf("%s cannot both be graded and be replaced by the reference solution", lab.Name)
			}
			continue
		}
		tests = append(tests, lab.Tests()...)
		lab.Parts = slices.DeleteFunc(slices.Clone(lab.Parts), func(part manifest.Part) bool { return !assignment.counts(part) })
		if len(lab.Parts) > 0 {
			k.Labs = append(k.Labs, lab)
		}
	}
	for _, part := range assignment.Parts {
		if !slices.Contains(tests, part) {
			return fmt.Errorf("there is no part %q to grade; the parts are %s", part, strings.Join(tests, ", "))
		}
	}
	if len(k.Labs) == 0 {
		return errors.New("these options leave no part to grade")
	}
	return nil
}

// Points returns what the assignment is worth.
func (k *Kit) Points() (points int) {
	for _, lab := range k.Labs {
		points += lab.Points()
	}
	return points
}

// complete returns the work with a skeleton for each lab that it lacks, and the
// references in their places.
func (k *Kit) complete(work *submission.Work) classwork.Files {
	files := maps.Clone(work.Files)
	for _, lab := range k.Course.Labs {
		if !slices.Contains(work.Begun, lab.Name) {
			maps.Copy(files, k.Skeleton(lab))
		}
	}
	for _, lab := range k.replaced {
		files = files.Where(func(file string) bool { return !manifest.Within(file, lab.Dir) })
	}
	maps.Copy(files, k.references)
	return files
}

// omitted returns the files that files lacks of the skeletons in lab's build.
func (k *Kit) omitted(lab manifest.Lab, files classwork.Files) classwork.Files {
	omitted := classwork.Files{}
	for _, needed := range k.Course.WithNeeds([]manifest.Lab{lab}) {
		if !k.replaces(needed) {
			maps.Copy(omitted, k.Skeleton(needed))
		}
	}
	return omitted.Where(func(file string) bool {
		_, sent := files[file]
		return !sent
	})
}

func (k *Kit) replaces(lab manifest.Lab) bool {
	return slices.Contains(manifest.Names(k.replaced), lab.Name)
}

// tree returns the module in which a solution is built.
func (k *Kit) tree(solution classwork.Files) classwork.Files {
	files := k.Files.Where(func(file string) bool { return !k.Course.Owns(file) })
	maps.Copy(files, solution)
	return files
}

func digest(files classwork.Files) string {
	hash := sha256.New()
	for _, file := range files.Paths() {
		fmt.Fprintf(hash, "%q %d %s", file, len(files[file]), files[file])
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
