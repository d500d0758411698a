//go:build slow

package soak

import (
	"context"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

var (
	runCount  = flag.Int("runs", 200, "make so many runs of each lab, taking its scenarios in turn")
	fresh     = flag.Bool("fresh", false, "draw the first seed at random")
	toolchain = flag.String("toolchain", "go1.27.0", "compare the installed Go with this release")
	only      = flag.String("scenarios", "", "use only those whose PART/SCENARIO matches this `RE`")
)

// maxCommits bounds a run. Most students save the whole log at each change, so a
// workload that goes flat out for a span of time costs them the square of it.
const maxCommits = 2000

func TestFreshSeeds(t *testing.T) {
	for _, lab := range labs(t) {
		t.Run(lab.Name, func(t *testing.T) {
			pkg := build(t, lab.Dir, runner.BuildOptions{})
			var simulated, cpu time.Duration
			runs := runAll(t, pkg, plan(t, pkg, lab), func(*runner.Spec) {})
			for _, run := range runs {
				simulated, cpu = simulated+run.Simulated, cpu+run.CPU
				if commits := run.Counts["commits"]; commits > maxCommits {
					t.Errorf("%s makes %d commits with seed %d; bound it by operations", run.Scenario, commits, run.Seed)
				}
				if run.Verdict != sim.Passed {
					t.Errorf("%s: %s", run.Scenario, pkg.Report([]*runner.Run{run}))
				}
			}
			t.Logf("%d runs from seed %d simulated %.0f s, which is %.0f s for each second of CPU time",
				len(runs), runs[0].Seed, simulated.Seconds(), simulated.Seconds()/cpu.Seconds())
		})
	}
}

func TestFingerprints(t *testing.T) {
	lab := labs(t)[slices.Index(manifest.Names(labs(t)), "raft")]
	pkg := build(t, lab.Dir, runner.BuildOptions{})
	specs := plan(t, pkg, lab)
	first := runAll(t, pkg, specs, func(*runner.Spec) {})
	expectSame := func(t *testing.T, pkg *runner.Package, vary func(*runner.Spec)) {
		for i, run := range runAll(t, pkg, specs, vary) {
			if run.Fingerprint != first[i].Fingerprint || run.Verdict != first[i].Verdict {
				t.Errorf("%s: got %s, want %s", run.Scenario, run.Summary(), first[i].Summary())
			}
		}
	}

	t.Run("again", func(t *testing.T) { expectSame(t, pkg, func(*runner.Spec) {}) })
	t.Run("race", func(t *testing.T) { expectSame(t, pkg, func(spec *runner.Spec) { spec.Race = true }) })
	t.Run("GOGC=5", func(t *testing.T) { expectSame(t, pkg, func(spec *runner.Spec) { spec.Env = []string{"GOGC=5"} }) })
	t.Run("load", func(t *testing.T) {
		for range runtime.NumCPU() {
			go spin(t.Context())
		}
		expectSame(t, pkg, func(*runner.Spec) {})
	})
	t.Run(*toolchain, func(t *testing.T) {
		t.Setenv("GOTOOLCHAIN", *toolchain)
		t.Setenv("GOROOT", "")
		expectSame(t, build(t, lab.Dir, runner.BuildOptions{}), func(*runner.Spec) {})
	})
}

func spin(ctx context.Context) {
	for ctx.Err() == nil {
	}
}

func labs(t *testing.T) []manifest.Lab {
	course, _, err := manifest.Find(".")
	if err != nil {
		t.Fatal(err)
	}
	return course.Labs
}

func build(t testing.TB, dir string, options runner.BuildOptions) *runner.Package {
	r, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r.Package(t.Context(), filepath.Join(r.Root(), dir), options)
}

// plan deals the runs out to the lab's scenarios in turn.
func plan(t *testing.T, pkg *runner.Package, lab manifest.Lab) (specs []runner.Spec) {
	var parts []string
	for _, part := range lab.Parts {
		parts = append(parts, part.Test)
	}
	scenarios, err := pkg.List(t.Context(), parts)
	wanted := regexp.MustCompile(*only)
	scenarios = slices.DeleteFunc(scenarios, func(s sim.Listing) bool { return !wanted.MatchString(s.Part + "/" + s.Scenario) })
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("found %d scenarios, error %v", len(scenarios), err)
	}
	first := uint64(1000) // past those of a default run
	if *fresh {
		first += rand.Uint64N(1e9)
	}
	for i := range *runCount {
		scenario := scenarios[i%len(scenarios)]
		seed := first + uint64(i/len(scenarios))
		specs = append(specs, runner.Spec{Part: scenario.Part, Scenario: scenario.Scenario, Seed: seed})
	}
	return specs
}

func runAll(t *testing.T, pkg *runner.Package, specs []runner.Spec, vary func(*runner.Spec)) []*runner.Run {
	runs := make([]*runner.Run, len(specs))
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, spec := range specs {
		vary(&spec)
		running.Go(func() (err error) {
			runs[i], err = pkg.Run(t.Context(), spec)
			return err
		})
	}
	if err := running.Wait(); err != nil {
		t.Fatal(err)
	}
	return runs
}
