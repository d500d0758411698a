//go:build slow

package mutants

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// The plain Raft stops after the classic parts. Here it also has a method whose
// signature is not quite right, which its author must be told.
func TestClassicRaftHasNotStartedTheOptionalParts(t *testing.T) {
	suite := loadSuite(t)
	changes, err := suite.PlainRaft()
	if err != nil {
		t.Fatal(err)
	}
	changes["raft/transfer.go"] = []byte("package raft\n\nfunc (rf *Raft) TransferLeadership(int) bool { return false }\n")
	r, err := runner.New(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	pkg := r.Package(t.Context(), filepath.Join(r.Root(), "raft"), runner.BuildOptions{Replace: changes})

	for part, reason := range map[string]string{
		"TestMembership": "no method ChangeMembership",
		"TestLeadership": "TransferLeadership is a func(int) bool, but raftapi.Transferrer wants a func(int) error",
		"TestReads":      "no method ReadIndex",
		"TestWritePath":  "no server calls Persister.Append",
	} {
		scenarios, err := pkg.List(t.Context(), []string{part})
		if err != nil || len(scenarios) == 0 {
			t.Fatalf("%s: found %d scenarios, error %v", part, len(scenarios), err)
		}
		for _, scenario := range scenarios {
			err := pkg.RunScenario(t.Context(), scenario, runner.Plan{FirstSeed: 1, Seeds: 1}, func(run *runner.Run) bool {
				if run.Verdict != sim.NotStarted || !strings.Contains(run.Message, reason) {
					t.Errorf("%s/%s: %s: %s; want it not started: %s", part, scenario.Scenario, run.Verdict, run.Message, reason)
				}
				return true
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}
