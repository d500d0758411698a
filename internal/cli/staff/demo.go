package staff

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/demo"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/sim/runner"
)

func newDemoCommand(builtIn fs.FS) *cobra.Command {
	return cli.NewDemoCommand(&cli.DemoExtras{Switches: demoSwitches, BuiltInTree: func() (string, error) {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		return unpack(builtIn, filepath.Join(cache, "raftlab-demo"))
	}})
}

// unpack returns a copy of tree within the folder cache, which is private as the tree
// holds the solutions. The copy is named by its content and kept, since Go's build
// cache serves only the same files at the same path.
func unpack(tree fs.FS, cache string) (root string, err error) {
	hash := sha256.New()
	archive := tar.NewWriter(hash)
	if err := archive.AddFS(tree); err != nil {
		return "", err
	}
	root = filepath.Join(cache, fmt.Sprintf("%.8x", hash.Sum(nil)))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	draft, err := os.MkdirTemp(cache, "draft-")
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

// demoSwitches returns the safety rules that the demo can switch off in the tree at
// root. Each is one of the mutants, so a handout has none.
func demoSwitches(root string) (switches []demo.Switch) {
	for _, rule := range []struct{ name, patch, lesson, title string }{
		{"majority", "quorum-miscount", "split-vote", "Half counts as a majority"},
		{"saved-vote", "vote-not-persisted", "one-vote", "Votes are not saved"},
		{"up-to-date", "up-to-date-check-wrong", "up-to-date", "The longer log wins the vote"},
		{"own-term", "commit-old-term", "figure-8", "Old entries commit by counting"},
	} {
		if _, err := os.Stat(filepath.Join(root, mutants.Dir, "raft", rule.patch+".patch")); err != nil {
			continue
		}
		replace := func() (runner.Replacements, error) { return patched(root, "raft/"+rule.patch) }
		switches = append(switches, demo.Switch{Name: rule.name, Title: rule.title, Lesson: rule.lesson, Replace: replace})
	}
	return switches
}

func patched(root, id string) (mutants.Changes, error) {
	suite, err := mutants.Load(os.DirFS(root))
	if err != nil {
		return nil, err
	}
	patch, err := suite.Find(id)
	if err != nil {
		return nil, err
	}
	return suite.Changes(patch)
}
