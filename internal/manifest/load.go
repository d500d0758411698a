package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/BurntSushi/toml"
)

// ErrNotFound means that a folder is not inside a Raftlab tree.
var ErrNotFound = errors.New("no " + FileName)

// Find reads the manifest in dir or the nearest folder above it. The root that
// it returns is that folder's absolute path.
func Find(dir string) (m *Manifest, root string, err error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return nil, "", err
	}
	for root = start; ; root = filepath.Dir(root) {
		m, err := Load(os.DirFS(root))
		switch {
		case err == nil:
			return m, root, nil
		case !errors.Is(err, fs.ErrNotExist):
			return nil, "", fmt.Errorf("in %s: %w", root, err)
		case root == filepath.Dir(root):
			return nil, "", fmt.Errorf("%w in %s or above it; run this inside a Raftlab repository", ErrNotFound, start)
		}
	}
}

// Load reads the manifest at the root of tree.
func Load(tree fs.FS) (*Manifest, error) {
	text, err := fs.ReadFile(tree, FileName)
	if err != nil {
		return nil, err
	}
	m, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	return m, nil
}

// Parse reads the text of a manifest and checks that it makes sense.
func Parse(text []byte) (*Manifest, error) {
	// The version comes first: a newer file's keys would only confuse.
	var header struct{ Format int }
	if _, err := toml.Decode(string(text), &header); err != nil {
		return nil, err
	}
	if header.Format == 0 {
		return nil, fmt.Errorf("the first setting must be format = %d", Format)
	}
	if header.Format != Format {
		return nil, fmt.Errorf("it has format %d, and this raftlab reads format %d", header.Format, Format)
	}

	var m Manifest
	meta, err := toml.Decode(string(text), &m)
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		return nil, fmt.Errorf("unknown key %q", unknown[0].String())
	}
	if err := cmp.Or(checkPoints(text), err, m.validate()); err != nil {
		return nil, err
	}
	return &m, nil
}

// checkPoints looks at the points as they were typed. The decoder would take
// missing ones for 0, and blame the file's last part for a fraction in any.
func checkPoints(text []byte) error {
	var typed struct {
		Lab []struct {
			Name string
			Part []struct {
				Test   string
				Points any
			}
		}
	}
	if _, err := toml.Decode(string(text), &typed); err != nil {
		return err
	}
	for _, lab := range typed.Lab {
		for _, part := range lab.Part {
			if _, whole := part.Points.(int64); !whole {
				return fmt.Errorf("lab %s: part %q needs points, as a whole number without quotes", lab.Name, part.Test)
			}
		}
	}
	return nil
}
