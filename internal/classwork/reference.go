package classwork

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"

	"github.com/raftlab/raftlab/internal/manifest"
)

// UseReference puts the released reference solution to lab in place of the
// student's. It returns the folder in which the student's files now are, or ""
// if there were none but the reference's.
func UseReference(root *os.Root, lab manifest.Lab) (aside string, err error) {
	released, err := fs.Sub(root.FS(), ReferenceDir)
	if err != nil {
		return "", err
	}
	reference, err := ReadSolution(released, lab)
	if err != nil {
		return "", err
	}
	if len(reference) == 0 {
		return "", fmt.Errorf("the staff have not released the reference solution to %s", lab.Name)
	}
	// The student's own tests go too, as they may reach into the student's code.
	own, err := ReadFiles(root.FS(), lab.Dir, func(file string) bool {
		return lab.Owns(file) || path.Dir(file) == lab.Dir && path.Ext(file) == ".go" && !lab.Supplies(file)
	})
	if err != nil {
		return "", err
	}
	if len(own) > 0 && !maps.Equal(own.Digests(), reference.Digests()) {
		aside = FreeName(root.FS(), path.Join(lab.Dir, "_mine"))
		for _, file := range own.Paths() {
			to := aside + strings.TrimPrefix(file, lab.Dir)
			if err := root.MkdirAll(path.Dir(to), 0o777); err != nil {
				return "", err
			}
			if err := root.Rename(file, to); err != nil {
				return "", err
			}
		}
	}
	return aside, reference.Write(root)
}
