//go:build slow

package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim/simtest"
)

// These runs measure the simulator: five servers under every fault, for two minutes.
func TestSpeed(t *testing.T) {
	storm := func(commands int) func() {
		return func() {
			c := newCluster(5)
			c.StartStorm(harness.AllFaults, harness.AllFaults)
			c.Load(commands, 2*time.Minute)
			c.Calm()
			c.Commit()
		}
	}
	simtest.Run(t, simtest.Scenario{Name: "Light", Run: storm(240)}, simtest.Scenario{Name: "Heavy", Run: storm(2400)})
}
