//go:build slow

package explain_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

var every = flag.Int("every", 6, "shrink a failure of every `Nth` planted bug")

// BenchmarkShrinking takes, for planted bugs of all labs, the first failure in a random
// scenario that has more than ten fault steps. The time includes the trace.
func BenchmarkShrinking(b *testing.B) {
	course, root, err := manifest.Find(".")
	check(b, err)
	suite, err := mutants.Load(os.DirFS(root))
	check(b, err)
	var before, after, seconds []float64
	bugs := slices.DeleteFunc(slices.Clone(suite.Patches), func(p *mutants.Patch) bool { return !p.IsBug() || p.Race })
	for i := 0; i < len(bugs); i += *every {
		lab, err := course.Lab(bugs[i].Lab())
		check(b, err)
		pkg := plant(b, suite, bugs[i], filepath.Join(root, lab.Dir))
		failure := stormyFailure(b, pkg, bugs[i].Fails)
		if failure == nil {
			continue
		}
		began := time.Now()
		e, err := explain.Explain(b.Context(), pkg, explain.Cause{failure}, explain.Options{Shrink: explain.DefaultShrink})
		check(b, err)
		from, to, took := failure.Steps.Count(sim.Faults), e.Shown.Steps.Count(sim.Faults), time.Since(began).Seconds()
		before, after, seconds = append(before, float64(from)), append(after, float64(to)), append(seconds, took)
		b.Logf("%s, %s: from %d fault steps to %d in %.1fs", failure.Scenario, failure.Property, from, to, took)
	}
	if len(before) == 0 {
		b.Fatal("no bug failed a random scenario")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(before)), "failures")
	b.ReportMetric(median(before), "median-faults-before")
	b.ReportMetric(median(after), "median-faults-after")
	b.ReportMetric(median(seconds), "median-s")
	b.ReportMetric(slices.Max(seconds), "max-s")
}

// BenchmarkTracing compares the CPU time of passing runs with that of the same runs
// traced, which only a failure or -timeline asks for.
func BenchmarkTracing(b *testing.B) {
	pkg := testRunner.Package(b.Context(), filepath.Join(testRunner.Root(), "raft"), runner.BuildOptions{})
	cpu := map[bool]time.Duration{}
	for seed := uint64(1); b.Loop(); seed++ {
		for _, tracing := range []*sim.TraceOptions{nil, {}} {
			run, err := pkg.Run(b.Context(), runner.Spec{Part: "TestPersistence", Scenario: "CrashStorm", Seed: seed, Tracing: tracing})
			check(b, err)
			cpu[tracing != nil] += run.CPU
		}
	}
	b.ReportMetric(float64(cpu[false])/float64(b.N), "ns/op")
	b.ReportMetric(float64(cpu[true])/float64(cpu[false]), "times-that-if-traced")
}

func plant(t testing.TB, suite *mutants.Suite, bug *mutants.Patch, dir string) *runner.Package {
	changes, err := suite.Changes(bug)
	check(t, err)
	return testRunner.Package(t.Context(), dir, runner.BuildOptions{Replace: changes})
}

func stormyFailure(b *testing.B, pkg *runner.Package, part string) (failure *runner.Run) {
	scenarios, err := pkg.List(b.Context(), []string{part})
	check(b, err)
	for _, scenario := range scenarios {
		if failure != nil || !regexp.MustCompile("Storm|Improvised|Lossy").MatchString(scenario.Scenario) {
			continue
		}
		check(b, pkg.RunScenario(b.Context(), scenario, runner.DefaultPlan, func(run *runner.Run) bool {
			if run.Verdict == sim.Failed && run.Steps.Count(sim.Faults) > 10 {
				failure = run
			}
			return failure == nil
		}))
	}
	return failure
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
