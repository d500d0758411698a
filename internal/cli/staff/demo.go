package staff

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/demo"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/internal/usercache"
	"github.com/raftlab/raftlab/sim/runner"
)

func newDemoCommand(builtIn fs.FS) *cobra.Command {
	unpack := func() (string, error) { return usercache.Unpack(builtIn) }
	return cli.NewDemoCommand(&cli.DemoExtras{Switches: demoSwitches, BuiltInTree: unpack})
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
