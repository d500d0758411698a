package kvraft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestPartitions(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "MinorityWaits", Seeds: 1, Run: minorityWaits},
		{Name: "ReadAtOldLeader", Seeds: 2, Run: readAtOldLeader},
		{Name: "ReadBehindSlowRead", Seeds: 2, Run: readBehindSlowRead},
		{Name: "EntryIsOverwritten", Seeds: 3, Run: entryIsOverwritten},
		{Name: "EntryIsAbandoned", Seeds: 2, Run: entryIsAbandoned},
		{Name: "PartitionStorm", Seeds: 10, Run: partitionStorm},
	}...)
}

// The majority carries on. A leader in the minority completes nothing until it heals.
func minorityWaits() {
	c := newCluster(5, noSnapshots)
	stranded := c.NewClient()
	stranded.Warm("a")
	leader := c.group.Leader()
	rest := c.group.Rest(leader)
	minority, majority := harness.Group{leader, rest[0]}, rest[1:]
	c.Partition(minority, majority)
	stranded.Reach(minority...)
	c.Observer().Reach(majority...)

	stranded.Begin(c.Write(models.Append, "a"))
	c.Observer().Append("a")
	sim.Sleep(3 * time.Second)
	c.Observer().Get("a")
	c.Finish()
}

// A server that still thinks it leads is asked for a key that has since changed.
// On even seeds it has been paused, so that no timer can have told it better.
func readAtOldLeader() {
	c := newCluster(3, noSnapshots)
	reader := c.NewClient()
	reader.Put("a")
	reader.Get("a")
	old := c.group.Leader()
	reader.Reach(old)
	c.Observer().Reach(c.Except(old)...)
	if c.Isolate(old); sim.Seed()%2 == 0 {
		c.Pause(old)
	}
	c.Observer().Put("a")
	reader.Begin(models.StoreInput{Call: models.Get, Key: "a"})
	sim.Sleep(5 * time.Millisecond)
	c.Resume(old)
	sim.Sleep(time.Second)
	c.Finish()
}

// A leader's followers confirm one read, but their answers are slow. They say
// nothing about a read that arrives later.
func readBehindSlowRead() {
	c := newCluster(3, noSnapshots)
	early, late := c.NewClient(), c.NewClient()
	early.Put("a")
	late.Get("a")
	old := c.group.Leader()
	early.Reach(old)
	late.Reach(old)
	for _, follower := range c.Except(old) {
		c.HoldMessages(follower, old)
	}
	early.Begin(models.StoreInput{Call: models.Get, Key: "a"})
	sim.Sleep(5 * time.Millisecond)
	c.replaceLeader()
	c.Observer().Put("a")
	late.Begin(models.StoreInput{Call: models.Get, Key: "a"})
	sim.Sleep(5 * time.Millisecond)
	c.ReleaseAll()
	sim.Sleep(time.Second)
	c.Finish()
}

// Handlers wait on an old leader when other commands are applied at their indexes.
func entryIsOverwritten() {
	c := newCluster(3, noSnapshots)
	early, late := c.NewClient(), c.NewClient()
	for range 2 {
		early.Warm("a")
		late.Warm("b")
		c.Isolate(c.group.Leader())
		early.Begin(c.Write(models.Append, "a"))
		c.replaceLeader()
		for range 4 {
			c.Observer().Put("c")
		}
		late.Begin(c.Write(models.Append, "b"))
		sim.Sleep(5 * time.Millisecond)
		c.Heal()
		c.Settle()
		c.ReadKeys()
	}
	c.Finish()
}

// A leader takes a command and is deposed. No other client comes along, so nothing
// may ever be applied at that index.
func entryIsAbandoned() {
	c := newCluster(3, noSnapshots)
	client := c.NewClient()
	for _, input := range []models.StoreInput{c.Write(models.Append, "a"), {Call: models.Get, Key: "a"}} {
		client.Warm("a")
		c.Isolate(c.group.Leader())
		op := client.Begin(input)
		c.replaceLeader()
		c.Heal()
		op.Await()
	}
	c.Finish()
}

func partitionStorm() {
	newRandomCluster(noSnapshots).weather(harness.AllButCrashes, harness.Partitions)
}
