//go:build !raftlab_sim

package simtest

import (
	"path/filepath"
	"testing"

	"github.com/raftlab/raftlab/sim/runner"
)

func TestOnlyTheManifestMakesAPartRequired(t *testing.T) {
	r, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	raft := &testPackage{Package: r.Package(t.Context(), filepath.Join(r.Root(), "raft"), runner.BuildOptions{})}
	for test, want := range map[string]bool{"TestElection": true, "TestMembership": false, "TestBasics": false, "TestOfMyOwn": false} {
		if got := raft.isRequired(test); got != want {
			t.Errorf("%s: got %v, want %v", test, got, want)
		}
	}
}
