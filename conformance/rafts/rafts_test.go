//go:build slow

package rafts

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"

	// The runs link these, so this module's go.sum and a cached pass must depend on them.
	_ "github.com/raftlab/raftlab/conformance/rafts/etcd"
	_ "github.com/raftlab/raftlab/conformance/rafts/hashicorp"
	_ "github.com/raftlab/raftlab/internal/harness/raftsim"
)

var (
	firstSeed = flag.Uint64("seed", runner.DefaultPlan.FirstSeed, "start from this seed")
	seeds     = flag.Int("seeds", 0, "run this many seeds of each scenario, in place of its default ones")
	race      = flag.Bool("detect-races", false, "build the runs with the race detector")
)

var classicParts = []string{"TestElection", "TestReplication", "TestPersistence", "TestSnapshots"}

// shim is package raft, with an adapter as its solution.
const shim = `package raft

import (
	adapter "github.com/raftlab/raftlab/conformance/rafts/%s"
	"github.com/raftlab/raftlab/conformance/rafts/lab"
	"github.com/raftlab/raftlab/labrpc"
)

type (
	Raft     = adapter.Raft
	ApplyMsg = lab.ApplyMsg
)

func Make(peers []*labrpc.ClientEnd, me int, persister *Persister, applyCh chan ApplyMsg) *Raft {
	return adapter.%s(peers, me, persister, applyCh)
}
`

func TestEtcd(t *testing.T)      { testAdapter(t, "etcd") }
func TestHashicorp(t *testing.T) { testAdapter(t, "hashicorp") }

// hashicorp/install.go describes the two findings.
func TestFindingsInHashicorp(t *testing.T) {
	pkg := labWith(t, "hashicorp", "MakeUnaided")
	for scenario, property := range map[string]string{"LateSnapshot": sim.PropertyPanic, "StaleTailMeetsSnapshot": "Progress"} {
		found := false
		err := pkg.RunScenario(t.Context(), sim.Listing{Part: "TestSnapshots", Scenario: scenario, Seeds: 50}, runner.DefaultPlan, func(run *runner.Run) bool {
			found = run.Property == property
			return !found
		})
		if err != nil || !found {
			t.Errorf("%s: no run broke %s; error %v", scenario, property, err)
		}
	}
}

func testAdapter(t *testing.T, adapter string) {
	pkg := labWith(t, adapter, "Make")
	scenarios, err := pkg.List(t.Context(), classicParts)
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("found %d scenarios, error %v", len(scenarios), err)
	}
	runs, notReached := 0, 0
	for _, scenario := range scenarios {
		t.Run(scenario.Scenario, func(t *testing.T) {
			var failures []*runner.Run
			err := pkg.RunScenario(t.Context(), scenario, runner.Plan{FirstSeed: *firstSeed, Seeds: *seeds}, func(run *runner.Run) bool {
				runs, notReached = runs+1, notReached+min(run.Counts["not-reached"], 1)
				if run.Verdict != sim.Passed {
					failures = append(failures, run)
				}
				return true
			})
			if err != nil {
				t.Fatal(err)
			}
			if len(failures) > 0 {
				t.Error(pkg.Report(failures))
			}
		})
	}
	t.Logf("%d runs; in %d a script did not reach its case", runs, notReached)
}

// labWith builds the Raft lab, within this module, with the adapter in the reference's place.
func labWith(t *testing.T, adapter, maker string) *runner.Package {
	r, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	root := filepath.Dir(r.Root())
	suite, err := mutants.Load(os.DirFS(root))
	if err != nil {
		t.Fatal(err)
	}
	changes, err := suite.PlainRaft()
	if err != nil {
		t.Fatal(err)
	}
	replace := runner.Replacements{} // the lab is outside this module's root
	for file := range changes {
		replace["../"+file] = nil
	}
	replace["../raft/raft.go"] = fmt.Appendf(nil, shim, adapter, maker)
	return r.Package(t.Context(), filepath.Join(root, "raft"), runner.BuildOptions{Race: *race, Replace: replace})
}
