//go:build slow

package mutants

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

var (
	firstSeed = flag.Uint64("seed", runner.DefaultPlan.FirstSeed, "start from this seed, to see that catches do not rest on the default ones")
	seeds     = flag.Int("seeds", 0, "run this many seeds of each scenario")
)

func TestVerdicts(t *testing.T) {
	r, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	eachPatch(t, func(t *testing.T, lab string, patch *Patch) {
		t.Parallel()
		options := runner.BuildOptions{Race: patch.Race, Replace: writePatched(t, patch, r.Root())}
		pkg := r.Package(t.Context(), filepath.Join(r.Root(), lab), options)
		for _, part := range patch.Passes {
			if run := firstFailure(t, pkg, part, ""); run != nil {
				t.Errorf("%s fails:\n%s", part, pkg.Report([]*runner.Run{run}))
			}
		}
		if patch.Fails == "" {
			return
		}
		if run := firstFailure(t, pkg, patch.Fails, patch.Property); run != nil {
			t.Logf("caught by %s/%s, seed %d: %s", run.Part, run.Scenario, run.Seed, run.Property)
		} else {
			t.Errorf("%s does not catch it", patch.Fails)
		}
	})
}

func writePatched(t *testing.T, patch *Patch, root string) (replace map[string]string) {
	files, err := patch.Apply(root)
	if err != nil {
		t.Fatal(err)
	}
	dir, replace := t.TempDir(), map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[path], []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return replace
}

// firstFailure returns the part's first run that breaks property, or any if that is empty.
func firstFailure(t *testing.T, pkg *runner.Package, part, property string) (failure *runner.Run) {
	scenarios, err := pkg.List(t.Context(), []string{part})
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("listing the scenarios of %s: found %d, error %v", part, len(scenarios), err)
	}
	for _, scenario := range scenarios {
		err := pkg.RunScenario(t.Context(), scenario, runner.Plan{FirstSeed: *firstSeed, Seeds: *seeds}, func(run *runner.Run) bool {
			if run.Broke() && (property == "" || run.Property == property) {
				failure = run
			}
			return failure == nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if failure != nil {
			break
		}
	}
	return failure
}
