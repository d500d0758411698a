// Package usercache keeps what a command has built or unpacked, for its next run.
// That may hold solutions, so only its owner can read it.
package usercache

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// keepUnused is how long an entry outlasts its last use.
const keepUnused = 24 * time.Hour

// A Folder holds entries of one kind, each a folder that is named by its content.
type Folder string

// Open makes the named folder in GOCACHE, if that is set, or else in the user's cache.
func Open(name string) (Folder, error) {
	base := os.Getenv("GOCACHE")
	if !filepath.IsAbs(base) {
		var err error
		if base, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(base, name)
	return Folder(dir), os.MkdirAll(dir, 0o700)
}

// Use returns the path of an entry, and keeps it from being pruned if it exists.
func (f Folder) Use(entry string) string {
	path := filepath.Join(string(f), entry)
	_ = os.Chtimes(path, time.Now(), time.Now())
	return path
}

// Prune deletes the entries that have long been unused. A failure costs only disk space.
func (f Folder) Prune() {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(string(f), entry.Name()))
		}
	}
}

// Unpack returns the root of a copy of tree. The copy is kept, since Go's build
// cache serves only the same files at the same path.
func Unpack(tree fs.FS) (root string, err error) {
	hash := sha256.New()
	if err := tar.NewWriter(hash).AddFS(tree); err != nil {
		return "", err
	}
	folder, err := Open("raftlab-source")
	if err != nil {
		return "", err
	}
	root = folder.Use(fmt.Sprintf("%.8x", hash.Sum(nil)))
	folder.Prune()
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	draft, err := os.MkdirTemp(string(folder), "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := os.CopyFS(draft, tree); err != nil {
		return "", err
	}
	if err := os.Rename(draft, root); err != nil && !errors.Is(err, fs.ErrExist) { // another command may have been first
		return "", err
	}
	return root, nil
}
