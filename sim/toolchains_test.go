//go:build slow

package sim_test

import (
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

// Each of these compiles the standard library anew.

func TestTrimPathChangesNothing(t *testing.T) {
	expectSameRuns(t, buildProbes(testRunner, runner.BuildOptions{TrimPath: true}), unchanged)
}

func TestADebugBuildChangesNothing(t *testing.T) {
	expectSameRuns(t, buildProbes(testRunner, runner.BuildOptions{GCFlags: "all=-N -l"}), unchanged)
}

// The go command downloads this toolchain into the module cache, which -overlay refuses.
func TestTheNextGoReleaseChangesNothing(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", runner.KnownGoodToolchain)
	t.Setenv("GOROOT", "")
	next, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer next.Close()
	expectSameRuns(t, buildProbes(next, runner.BuildOptions{}), unchanged)
}
