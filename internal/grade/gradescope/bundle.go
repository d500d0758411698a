// Package gradescope writes an autograder for Gradescope, and is that autograder.
//
// The zip holds a handout with the grader's source added, and the course secret. It
// holds no solution, unless the assignment is graded on a reference.
package gradescope

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade"
)

//go:embed setup.sh run_autograder environment.sh
var scripts embed.FS

// The names within the zip, besides the scripts.
const (
	courseDir    = "course"
	settingsFile = "settings.json"
	secretFile   = "secret"

	settingsFormat = 1
)

// graderPackages are the folders that the autograder needs beyond a handout.
var graderPackages = []string{"internal/grade", "internal/sandbox"}

// Settings say what an autograder grades, and what Gradescope gives it.
type Settings struct {
	Format int
	grade.Assignment
	Minutes  int
	MemoryMB int
}

// Defaults are Gradescope's.
var Defaults = Settings{Format: settingsFormat, Minutes: 10, MemoryMB: 768}

// Least is the least that an autograder can work with.
var Least = Settings{Minutes: 2, MemoryMB: 768}

// Bundle returns the files of the zip. staff is the staff's tree, and handout one
// for [grade.OpenKit]. A nil secret leaves out the hidden seeds.
func Bundle(staff, handout fs.FS, settings Settings, secret grade.Secret) (classwork.Files, error) {
	all := func(string) bool { return true }
	course, err := classwork.ReadFiles(handout, ".", all)
	if err != nil {
		return nil, err
	}
	for _, dir := range graderPackages {
		source, err := classwork.ReadFiles(staff, dir, func(file string) bool {
			return !strings.HasSuffix(file, "_test.go") && !strings.Contains(file, "/testdata/")
		})
		if err != nil {
			return nil, err
		}
		maps.Copy(course, source)
	}
	files, err := classwork.ReadFiles(scripts, ".", all)
	if err != nil {
		return nil, err
	}
	release, _, _ := strings.Cut(strings.ReplaceAll(runtime.Version(), "-", " "), " ") // without any experiment
	files["environment.sh"] = bytes.Replace(files["environment.sh"], []byte("GO_VERSION"), []byte(release), 1)
	for file, content := range course {
		files[path.Join(courseDir, file)] = content
	}
	if secret != nil {
		files[secretFile] = secret
	}
	files[settingsFile], err = json.MarshalIndent(settings, "", "  ")
	return files, err
}
