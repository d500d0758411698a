//go:build slow

package sim_test

import (
	"flag"
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

var toolchain = flag.String("toolchain", "go1.27.0", "compare the installed Go with this release")

// Each of these compiles the standard library anew.

func TestTrimPathChangesNothing(t *testing.T) {
	expectSameRuns(t, buildProbes(testRunner, runner.BuildOptions{TrimPath: true}), unchanged)
}

func TestADebugBuildChangesNothing(t *testing.T) {
	expectSameRuns(t, buildProbes(testRunner, runner.BuildOptions{GCFlags: "all=-N -l"}), unchanged)
}

// The go command downloads this toolchain into the module cache, which -overlay refuses.
func TestAnotherGoReleaseChangesNothing(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", *toolchain)
	t.Setenv("GOROOT", "")
	other, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	expectSameRuns(t, buildProbes(other, runner.BuildOptions{}), unchanged)
}
