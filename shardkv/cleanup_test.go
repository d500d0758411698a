package shardkv_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestCleanup(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "TenTimesTheMoves", Seeds: 1, Run: tenTimesTheMoves},
		{Name: "CleanupOutlivesCrashes", Seeds: 2, Run: cleanupOutlivesCrashes},
		{Name: "TenTimesTheWrites", Seeds: 1, Run: tenTimesTheWrites},
	}...)
}

func TestSessionLimit(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "TenTimesTheClients", Seeds: 1, Run: tenTimesTheClients})
}

const (
	// overhead is what a snapshot may take beyond its group's values. It is less than a shard.
	overhead = 8000
	// growthBudget is for numbers that get longer, and for a table that is cut back in steps.
	growthBudget = 300
)

// newFullCluster returns one with shardSize bytes in each shard.
func newFullCluster(groups int) *cluster {
	c := newCluster(groups, alwaysSnapshot)
	for _, key := range c.Keys {
		c.Observer().Do(c.largePut(key+"-bulk", shardSize))
	}
	c.AppendToAll() // a session may hold a copy of its client's last write
	return c
}

func largestSnapshot(g *shardsim.Group) (largest int) {
	for _, server := range g.Servers {
		largest = max(largest, server.Disk.SnapshotSize())
	}
	return largest
}

// checkCleanedUp waits until each group's snapshots hold no shards but its own.
func (c *cluster) checkCleanedUp() {
	limit := c.Backlog() + harness.Budget
	c.CatchUp()
	deadline := sim.Now() + limit
	for _, g := range c.Groups {
		owned := len(c.ShardsOf(g))
		for budget := owned*shardSize + overhead; largestSnapshot(g) > budget; sim.Sleep(100 * time.Millisecond) {
			if sim.Now() > deadline {
				sim.Fail("Old Shards Deleted", "%v after the last move, a snapshot of %v takes %d bytes. Its %d shards of %d bytes allow for %d.",
					limit, g, largestSnapshot(g), owned, shardSize, budget)
			}
		}
	}
}

// A group stores what it owns and no more, after one change as after ten. The last is
// a Leave, so that group must come to store next to nothing.
func tenTimesTheMoves() {
	c := newFullCluster(2)
	c.Move(c.ShardOf(c.g1), c.g2)
	c.checkCleanedUp()
	for round := range 4 {
		g := c.Groups[round%2]
		c.Leave(g)
		c.Join(g)
	}
	c.Leave(c.g1)
	c.checkCleanedUp()
	for _, key := range c.Keys {
		c.Observer().Get(key + "-bulk")
	}
	c.Finish()
}

// The new owner has the shard, and the old one has not heard so when both crash.
func cleanupOutlivesCrashes() {
	c := newFullCluster(2)
	shard, key := c.pick(c.g1)
	c.moveHalfway(shard)
	c.attempt(c.Write(models.Append, key))
	c.Restart(append(c.g1.Rest(), c.g2.Servers...)...)
	c.Heal()
	c.checkCleanedUp()
	c.Observer().Get(key + "-bulk")
	c.Finish()
}

// checkTenfold fails the run if a shard takes more room after ten times the work. The
// first spell is done at g1, and the rest once the shard has moved to g2.
func (c *cluster) checkTenfold(n int, what string, work func(key string)) {
	shard, key := c.pick(c.g1)
	for range n {
		work(key)
	}
	c.moveAndWait(shard, c.g2, c.g1.Servers...)
	sim.Sleep(aMoment)
	before := largestSnapshot(c.g2)
	if before == 0 {
		sim.Fail("Log Size", "No server of %v has saved a snapshot, though maxraftstate is %d.", c.g2, alwaysSnapshot)
	}
	for range 9 * n {
		work(key)
	}
	servicesim.CheckGrowth("A snapshot", fmt.Sprintf(what, n), before, largestSnapshot(c.g2), growthBudget)
}

// The same client writes to the same key again and again.
func tenTimesTheWrites() {
	c := newCluster(2, alwaysSnapshot)
	c.checkTenfold(20, "%d Puts by one client to one key", func(key string) { c.Observer().Put(key) })
	c.Finish()
}

// Ever more clients write once each. One that has been idle, and forgotten, goes on.
func tenTimesTheClients() {
	const limit = 8
	c := newEmptyCluster(2, alwaysSnapshot)
	for _, g := range c.Groups {
		for _, m := range g.Servers {
			server := servicesim.Need[interface{ LimitSessions(int) }](g.Server(m).Service, "ShardKV has no method LimitSessions")
			harness.Call(m.Process, "LimitSessions", func() bool { server.LimitSessions(limit); return true })
		}
	}
	c.Join(c.Groups...)
	var first *servicesim.StoreClient
	var written string
	c.checkTenfold(limit+2, "%d clients had written to a shard", func(key string) {
		client := c.NewClient()
		if client.Put(key); first == nil {
			first, written = client, key
		}
	})
	sim.Sleep(3 * time.Second)
	first.Append(written)
	c.NewClient().LoseReply(c.Write(models.Append, written))
	c.Finish()
}
