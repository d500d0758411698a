//go:build slow

package soak

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// One run at a time, each with its process's start and end. A run uses one core.
func BenchmarkFiveServersUnderFaults(b *testing.B) {
	pkg := build(b, "raft", runner.BuildOptions{Tags: "slow"})
	if err := pkg.Build(); err != nil {
		b.Fatal(err)
	}
	for _, load := range []string{"Light", "Heavy"} {
		b.Run(load, func(b *testing.B) {
			var simulated time.Duration
			for seed := uint64(1); b.Loop(); seed++ {
				run, err := pkg.Run(b.Context(), runner.Spec{Part: "TestSpeed", Scenario: load, Seed: seed})
				if err != nil || run.Verdict != sim.Passed {
					b.Fatalf("got %+v and error %v", run, err)
				}
				simulated += run.Simulated
			}
			b.ReportMetric(simulated.Seconds()/b.Elapsed().Seconds(), "simulated-s/s")
		})
	}
}
