package sim_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

const probesDir = "sim/testdata/probes"

var (
	testRunner *runner.Runner
	probes     *runner.Package
)

func TestMain(m *testing.M) {
	var err error
	if testRunner, err = runner.New(context.Background(), "."); err != nil {
		log.Fatal(err)
	}
	defer testRunner.Close()
	probes = buildProbes(testRunner, runner.BuildOptions{Race: true})
	m.Run()
}

func buildProbes(r *runner.Runner, options runner.BuildOptions) *runner.Package {
	return r.Package(context.Background(), filepath.Join(r.Root(), probesDir), options)
}

// probe names a run under seed 1, without the race detector.
func probe(part, scenario string) runner.Spec {
	return runner.Spec{Part: part, Scenario: scenario, Seed: 1}
}

func withRace(spec runner.Spec) runner.Spec {
	spec.Race = true
	return spec
}

func withEnv(spec runner.Spec, setting string) runner.Spec {
	spec.Env = append(spec.Env, setting)
	return spec
}

func run(t *testing.T, pkg *runner.Package, spec runner.Spec) *runner.Run {
	t.Helper()
	result, err := pkg.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustPass(t *testing.T, pkg *runner.Package, spec runner.Spec) *runner.Run {
	t.Helper()
	result := run(t, pkg, spec)
	if result.Verdict != sim.Passed {
		t.Fatalf("%s: %s", spec.Scenario, pkg.Report([]*runner.Run{result}))
	}
	return result
}

// eachProbe runs a subtest for each scenario of a part.
func eachProbe(t *testing.T, part string, test func(*testing.T, runner.Spec)) {
	scenarios, err := probes.List(t.Context(), []string{part})
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("found %d scenarios in %s, error %v", len(scenarios), part, err)
	}
	for _, scenario := range scenarios {
		t.Run(scenario.Scenario, func(t *testing.T) { test(t, probe(part, scenario.Scenario)) })
	}
}

// expectSites checks that text names each line marked as a site of the probe.
func expectSites(t *testing.T, text, name string) {
	t.Helper()
	files, _ := filepath.Glob("testdata/probes/*.go") // the pattern is valid
	found := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(source), "\n") {
			if !strings.HasSuffix(line, "// site: "+name) {
				continue
			}
			found++
			if site := fmt.Sprintf("%s:%d ", filepath.Base(file), i+1); !strings.Contains(text, site) {
				t.Errorf("the report does not name %s:\n%s", site, text)
			}
		}
	}
	if found == 0 {
		t.Errorf("no line is marked as a site of %s", name)
	}
}
