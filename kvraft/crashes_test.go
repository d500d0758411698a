package kvraft_test

import (
	"testing"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestCrashes(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ReadAfterRestart", Seeds: 2, Run: readAfterRestart},
		{Name: "RetryAfterRestart", Seeds: 1, Run: retryAfterRestart},
		{Name: "CrashStorm", Seeds: 10, Run: crashStorm},
	}...)
}

// All servers restart, and the first thing asked of them is a read. The new leader
// has yet to learn what is committed, and to apply it.
func readAfterRestart() {
	c := newCluster(3, noSnapshots)
	for range 3 {
		for range 12 {
			c.Observer().Append("a")
		}
		c.Restart(c.Servers...)
		c.Observer().Get("a")
	}
	for _, server := range c.Servers {
		if size := server.Disk.SnapshotSize(); size > 0 {
			sim.Fail("Log Size", "%v saved a snapshot of %d bytes, though maxraftstate is -1.", server, size)
		}
	}
	c.Finish()
}

// Servers rebuild from their logs what they knew of each client.
func retryAfterRestart() {
	c := newCluster(3, noSnapshots)
	c.retryAround(func() { c.Restart(c.Servers...) })
	c.Finish()
}

func crashStorm() {
	newRandomCluster(noSnapshots).weather(harness.AllFaults, harness.Crashes)
}
