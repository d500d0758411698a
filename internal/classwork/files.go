// Package classwork knows what in a repository is a student's own: the files of
// a solution, the record of what the staff handed out, and from the two, which
// labs and parts have been started.
package classwork

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/raftlab/raftlab/internal/manifest"
)

// Files holds the content of files by their slash-separated paths.
type Files map[string][]byte

// ReadFiles reads the files in and below dir that wanted accepts. A folder that
// does not exist has none. Line endings become LF.
func ReadFiles(tree fs.FS, dir string, wanted func(file string) bool) (Files, error) {
	files := Files{}
	if _, err := fs.Stat(tree, dir); errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	err := fs.WalkDir(tree, dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !wanted(file) {
			return err
		}
		content, err := fs.ReadFile(tree, file)
		files[file] = WithLF(content)
		return err
	})
	return files, err
}

// ReadSolution reads what tree holds as its solution to lab.
func ReadSolution(tree fs.FS, lab manifest.Lab) (Files, error) {
	return ReadFiles(tree, lab.Dir, lab.Owns)
}

// Write writes the files below root, and the folders that they need.
func (f Files) Write(root *os.Root) error {
	for _, file := range f.Paths() {
		if err := root.MkdirAll(path.Dir(file), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(file, f[file], 0o666); err != nil {
			return err
		}
	}
	return nil
}

// FreeName returns name, with a number added if tree already has such a file.
func FreeName(tree fs.FS, name string) string {
	free := name
	for n := 2; ; n++ {
		if _, err := fs.Lstat(tree, free); err != nil {
			return free
		}
		free = fmt.Sprintf("%s-%d", name, n)
	}
}

// Where returns the files whose paths wanted accepts.
func (f Files) Where(wanted func(file string) bool) Files {
	chosen := Files{}
	for file, content := range f {
		if wanted(file) {
			chosen[file] = content
		}
	}
	return chosen
}

// Paths returns the files' paths in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Digests returns each file's [Digest].
func (f Files) Digests() map[string]string {
	digests := map[string]string{}
	for file, content := range f {
		digests[file] = Digest(content)
	}
	return digests
}

// Digest identifies a file's content, whichever line endings git gave it.
func Digest(content []byte) string {
	sum := sha256.Sum256(WithLF(content))
	return hex.EncodeToString(sum[:16])
}

// WithLF returns text with each CRLF replaced by LF.
func WithLF(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}
