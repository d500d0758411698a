package grade

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// mirror gives to the folders of from, and a link to each of its entries.
func mirror(from, to string) error {
	err := filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		target := to + strings.TrimPrefix(file, from)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o700)
		case filepath.Dir(file) == from: // the go command's own notes, which it rewrites
			return nil
		}
		return os.Symlink(file, target)
	})
	if err != nil {
		return err
	}
	return keepAfterRest(to)
}

// longRest is a little less than the five days after which the go command deletes
// what it has not used.
const longRest = 4 * 24 * time.Hour

// keepAfterRest puts off the trimming of a build cache that has long been unused, as
// an autograder's image is. The first of a lab's two builds would otherwise delete the
// standard library of the second, for every submission.
func keepAfterRest(cache string) error {
	lastTrim := filepath.Join(cache, "trim.txt")
	if info, err := os.Stat(lastTrim); err == nil && time.Since(info.ModTime()) < longRest {
		return nil
	}
	return os.WriteFile(lastTrim, strconv.AppendInt(nil, time.Now().Unix(), 10), 0o644)
}
