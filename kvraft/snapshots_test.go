package kvraft_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestSnapshots(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "StorageIsBounded", Seeds: 1, Run: storageIsBounded},
		{Name: "RetryAfterSnapshot", Seeds: 1, Run: retryAfterSnapshot},
		{Name: "LaggardTakesOver", Seeds: 2, Run: laggardTakesOver},
		{Name: "RestartsUnderLoad", Seeds: 5, Run: restartsUnderLoad},
		{Name: "SnapshotStorm", Seeds: 12, Run: snapshotStorm},
	}...)
}

// fillLog writes enough to a spare key for the servers to take snapshots.
func (c *cluster) fillLog() {
	for range 6 {
		c.Observer().Do(models.StoreInput{Call: models.Put, Key: "filler", Value: c.Token() + strings.Repeat(".", smallLog/2)})
	}
	sim.Sleep(500 * time.Millisecond)
}

// Ten times as many operations, by the same clients on the same keys, leave neither
// a longer log nor a larger snapshot.
func storageIsBounded() {
	const operations, growthBudget = 20, 500
	c := newCluster(3, smallLog)
	snapshotAfter := func(writes int) (largest int) {
		for i := range writes {
			c.Observer().Put(c.Keys[i%len(c.Keys)])
		}
		c.fillLog()
		c.group.CheckLogSize(smallLog)
		for _, server := range c.Servers {
			largest = max(largest, server.Disk.SnapshotSize())
		}
		return largest
	}
	if before, after := snapshotAfter(operations), snapshotAfter(9*operations); before > 0 {
		servicesim.CheckGrowth("A snapshot", fmt.Sprint(operations, " writes by one client to the same keys"), before, after, growthBudget)
	}
	c.Finish()
}

// The first attempt at a write is no longer in any log when the retry arrives.
func retryAfterSnapshot() {
	c := newCluster(3, smallLog)
	c.retryAround(func() {
		c.fillLog()
		c.Restart(c.Servers...)
	})
	c.Finish()
}

// A server learns of some writes only by the leader's snapshot. Then it leads, and
// gets their retries.
func laggardTakesOver() {
	c := newCluster(3, smallLog)
	c.Observer().Put("c")
	sim.Sleep(500 * time.Millisecond)
	laggard := c.group.Rest(c.group.Leader())[0]
	c.Isolate(laggard)
	c.retryAround(func() {
		c.Observer().Append("c")
		c.fillLog()
		c.Partition(c.Servers)
		c.readThrough(laggard)
	})
	c.Finish()
}

// Snapshots are taken while commands are applied and goroutines are slow, and then
// they are all that the servers have. With no Put to cover it, an Append that one
// server has lost shows when that leads in the end.
func restartsUnderLoad() {
	c := newCluster(3, 1) // a snapshot at every chance
	c.Calls = []models.StoreCall{models.Get, models.Append, models.Append}
	for range 8 {
		c.Observer().Get("a")
		sim.SetStalls(3, 5*time.Millisecond)
		c.StartWork(5, 10, 0)
		sim.Sleep(c.Random.Between(50*time.Millisecond, 80*time.Millisecond))
		sim.SetStalls(0, 0)
		c.Restart(c.Servers...)
		c.Settle()
		c.ReadKeys()
	}
	for _, follower := range c.group.Rest(c.group.Leader()) {
		c.readThrough(follower)
	}
	c.Finish()
}

func snapshotStorm() {
	c := newRandomCluster(smallLog)
	c.weather(harness.AllFaults, harness.Crashes|harness.Partitions)
	c.Observer().Put("a")
	c.group.CheckLogSize(smallLog)
}
