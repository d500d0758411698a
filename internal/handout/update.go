package handout

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

// An update is the change that a handout makes to one folder. It is planned in
// full before any of it is applied.
type update struct {
	root          *os.Root
	before, after *classwork.Record
	writes        classwork.Files
	report        Report // also the plan's files to set aside and to remove
}

func newUpdate(root *os.Root, before *classwork.Record) *update {
	return &update{
		root:   root,
		before: before,
		after:  classwork.NewRecord(),
		writes: classwork.Files{},
		report: Report{SetAside: map[string]string{}},
	}
}

func (u *update) plan(all *content, labs []manifest.Lab, work classwork.Files) error {
	u.after.Imported = u.before.Imported || len(work) > 0
	var problems []error
	for _, file := range all.staff.Paths() {
		if merge, shared := mergers[file]; shared {
			problems = append(problems, u.planMerge(file, all.staff[file], merge))
		} else {
			problems = append(problems, u.planStaffFile(file, all.staff[file]))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(u.before.Staff)) {
		if _, current := all.staff[file]; !current {
			problems = append(problems, u.planRemoval(file))
		}
	}
	for _, lab := range labs {
		problems = append(problems, u.planLab(lab, all, work))
	}
	for _, file := range work.Paths() {
		if _, taken := all.staff[file]; taken {
			problems = append(problems, fmt.Errorf("%s has the name of one of the staff's files", file))
		}
		u.add(file, work[file])
	}
	return errors.Join(problems...)
}

func (u *update) planStaffFile(file string, content []byte) error {
	u.after.Staff[file] = classwork.Digest(content)
	present, err := u.root.ReadFile(file)
	_, known := u.before.Staff[file]
	switch {
	case errors.Is(err, fs.ErrNotExist):
		u.add(file, content)
	case err != nil:
		return err
	case classwork.Digest(present) == u.after.Staff[file]:
	case !known:
		return fmt.Errorf("%s is the student's, and the staff now have a file of that name; rename it", file)
	default:
		u.keepEdits(file, present)
		u.replace(file, content)
	}
	return nil
}

// planMerge plans a file that both the staff and the student add to.
func (u *update) planMerge(file string, content []byte, merge merger) error {
	present, err := u.root.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		u.add(file, content)
		return nil
	}
	if err != nil {
		return err
	}
	present = classwork.WithLF(present)
	merged, err := merge(present, classwork.WithLF(content))
	if err == nil && !bytes.Equal(merged, present) {
		u.replace(file, merged)
	}
	return err
}

// planRemoval plans a staff file that the course no longer has.
func (u *update) planRemoval(file string) error {
	present, err := u.root.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	u.keepEdits(file, present)
	u.report.Removed = append(u.report.Removed, file)
	return nil
}

// planLab plans the files that a student starts a lab from.
func (u *update) planLab(lab manifest.Lab, all *content, work classwork.Files) error {
	reference, revealed := all.references[lab.Name]
	release, released := u.before.Labs[lab.Name]
	if !released {
		release.Skeleton = all.skeletons[lab.Name].Digests()
	}
	release.Reference = revealed
	u.after.Labs[lab.Name] = release

	own, err := classwork.ReadSolution(u.root.FS(), lab)
	if err != nil || released || len(own) > 0 || slices.ContainsFunc(work.Paths(), lab.Owns) {
		return err
	}
	start := all.skeletons[lab.Name]
	if revealed {
		start = reference
	}
	for _, file := range start.Paths() {
		u.add(file, start[file])
	}
	return nil
}

func (u *update) add(file string, content []byte) {
	u.writes[file] = content
	u.report.Added = append(u.report.Added, file)
}

func (u *update) replace(file string, content []byte) {
	u.writes[file] = content
	u.report.Updated = append(u.report.Updated, file)
}

// keepEdits plans to set a staff file aside if it is not as it was handed out.
func (u *update) keepEdits(file string, present []byte) {
	if classwork.Digest(present) != u.before.Staff[file] {
		u.report.SetAside[file] = classwork.FreeName(u.root.FS(), file+".edited")
	}
}

// apply writes the record last, so that an update that was cut short can be
// run again.
func (u *update) apply() error {
	for file, aside := range u.report.SetAside {
		if err := u.root.Rename(file, aside); err != nil {
			return err
		}
	}
	for _, file := range u.report.Removed {
		if err := u.root.RemoveAll(file); err != nil {
			return err
		}
	}
	if err := u.writes.Write(u.root); err != nil {
		return err
	}
	record, err := u.after.Encode()
	if err != nil {
		return err
	}
	return u.root.WriteFile(classwork.RecordFile, record, 0o666)
}
