// Package patch turns Go's runtime into the simulator's kernel, for one build.
// It writes an overlay for the go command and never changes the installed
// toolchain. hooks.go lists the edits; _runtime holds the files that it adds to
// package runtime. docs/simulator.md explains both.
package patch

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed _runtime/*.go
var added embed.FS

// A MismatchError says that a Go release differs where the patch edits it.
type MismatchError struct {
	File    string
	Text    string
	Matches int
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("%s holds %q %d times, not once", e.File, e.Text, e.Matches)
}

// Write patches the Go installation at goroot into a folder under dir, and
// returns the file to pass to -overlay. Concurrent calls are safe.
func Write(goroot, dir string) (overlay string, err error) {
	src := filepath.Join(goroot, "src")
	files, err := apply(os.DirFS(src))
	if err != nil {
		return "", err
	}
	names := slices.Sorted(maps.Keys(files))
	digest := sha256.New()
	for _, name := range names {
		digest.Write([]byte(src + name + files[name]))
	}
	folder := filepath.Join(dir, fmt.Sprintf("patch-%x", digest.Sum(nil)[:8]))
	overlay = filepath.Join(folder, "overlay.json")
	if _, err := os.Stat(overlay); err == nil {
		return overlay, nil
	}

	contents, replace := map[string]string{}, map[string]string{}
	for _, name := range names {
		flat := strings.ReplaceAll(name, "/", "-")
		contents[flat] = files[name]
		replace[filepath.Join(src, name)] = filepath.Join(folder, flat)
	}
	index, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	contents[filepath.Base(overlay)] = string(index)
	return overlay, writeFolder(folder, contents)
}

// apply returns the patched and added files by their path under src.
func apply(src fs.FS) (map[string]string, error) {
	files := map[string]string{}
	for _, h := range hooks {
		if _, loaded := files[h.file]; !loaded {
			text, _ := fs.ReadFile(src, h.file) // a missing file has no matches
			files[h.file] = string(text)
		}
		if n := strings.Count(files[h.file], h.old); n != 1 {
			return nil, &MismatchError{File: h.file, Text: h.old, Matches: n}
		}
		files[h.file] = strings.Replace(files[h.file], h.old, h.new, 1)
	}

	entries, err := added.ReadDir("_runtime")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		text, err := added.ReadFile(path.Join("_runtime", entry.Name()))
		if err != nil {
			return nil, err
		}
		files[path.Join("runtime", entry.Name())] = string(text)
	}
	return files, nil
}

// writeFolder makes folder appear whole or not at all.
func writeFolder(folder string, contents map[string]string) error {
	draft, err := os.MkdirTemp(filepath.Dir(folder), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	for name, text := range contents {
		if err := os.WriteFile(filepath.Join(draft, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, folder); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}
