package rsm_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestSnapshots(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LogStaysSmall", Seeds: 1, Run: logStaysSmall},
		{Name: "RestartsUnderLoad", Seeds: 4, Run: restartsUnderLoad},
		{Name: "SnapshotPassesWaiter", Seeds: 2, Run: snapshotPassesWaiter},
		{Name: "SnapshotStorm", Seeds: 6, Run: snapshotStorm},
	}...)
}

// fillLog commits several times smallLog bytes, in any encoding.
func (c *cluster) fillLog(servers ...server) {
	for range 10 {
		leader := c.Leader(servers...)
		for range 9 {
			c.submit(leader)
		}
		c.succeed(c.submit, servers...)
	}
}

// Every server trims its log, the followers too.
func logStaysSmall() {
	c := newCluster(3, smallLog/2)
	c.fillLog()
	// One at a time, so that no follower falls behind and is trimmed by the leader's snapshot.
	for range 300 {
		c.succeed(c.submit)
	}
	c.CheckLogSize(smallLog / 2)
	c.finish()
}

// Snapshots are taken while commands are applied and goroutines are slow, and then
// they are all that the servers have. One that is labelled with the wrong index makes
// a machine skip or repeat a command.
func restartsUnderLoad() {
	c := newCluster(3, 1)
	for range 5 {
		c.succeed(c.submit)
		sim.SetStalls(3, 5*time.Millisecond)
		for range 20 {
			c.submit(c.Leader())
			sim.Sleep(2 * time.Millisecond)
		}
		sim.SetStalls(0, 0)
		c.Restart(c.all()...)
	}
	c.finish()
}

// An old leader catches up by a snapshot that covers the index at which a call waits.
func snapshotPassesWaiter() {
	c := newCluster(3, smallLog)
	c.succeed(c.submit)
	old := c.Leader()
	c.Isolate(old)
	c.fillLog(c.Except(old)...)
	c.submit(old)
	sim.Sleep(5 * time.Millisecond)
	c.finish()
}

func snapshotStorm() {
	c := newCluster(3, sim.Pick(sim.NewRand("log"), 1, smallLog/2))
	c.weather(harness.AllFaults, harness.Crashes, c.submit)
}
