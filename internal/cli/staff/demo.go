package staff

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/demo"
	"github.com/raftlab/raftlab/internal/mutants"
)

func newDemoCommand() *cobra.Command { return cli.NewDemoCommand(demoSwitches) }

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
		replace := func(scratch string) (map[string]string, error) { return patched(root, "raft/"+rule.patch, scratch) }
		switches = append(switches, demo.Switch{Name: rule.name, Title: rule.title, Lesson: rule.lesson, Replace: replace})
	}
	return switches
}

func patched(root, id, scratch string) (replace map[string]string, err error) {
	suite, err := mutants.Load(os.DirFS(root))
	if err != nil {
		return nil, err
	}
	patch, err := suite.Find(id)
	if err != nil {
		return nil, err
	}
	changes, err := suite.Changes(patch)
	if err != nil {
		return nil, err
	}
	return changes.Overlay(root, scratch)
}
