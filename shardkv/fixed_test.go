package shardkv_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestFixedShards(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "KeysLiveWithTheirGroup", Seeds: 1, Run: keysLiveWithTheirGroup},
		{Name: "OldLeader", Seeds: 1, Run: oldLeader},
		{Name: "OldRequestsReturn", Seeds: 1, Run: oldRequestsReturn},
		{Name: "FixedStorm", Seeds: 2, Run: fixedStorm},
	}...)
}

// A client waits for the first groups. Later one is cut off from everybody: its keys
// are gone for that time, and the others are not.
func keysLiveWithTheirGroup() {
	c := newEmptyCluster(2, noSnapshots)
	c.attempt(c.Write(models.Append, c.Keys[0]))
	c.Join(c.g1, c.g2)
	c.Keys = append(c.Keys, "")
	c.AppendToAll()

	lost := c.ShardOf(c.g2)
	c.CutOff(c.g2)
	client := c.NewClientAvoiding(c.g2.Servers...)
	for _, shard := range c.ShardsOf(c.g1) {
		client.Append(shardsim.Key(shard))
	}
	if read := client.Begin(shardsim.Get(shardsim.Key(lost))); c.Wait(time.Second, func() bool { return read.Done }) {
		sim.Fail("Ownership", "%v returned, though shard %d belongs to %v, which nobody can reach.", read, lost, c.g2)
	}
	c.Finish()
}

// A server that still thinks it leads is asked for a key that has since changed, and
// takes writes that others overwrite. An earlier write is retried at its successor.
func oldLeader() {
	c := newCluster(2, noSnapshots)
	_, key := c.pick(c.g1)
	c.NewClient().LoseReply(c.Write(models.Append, key))
	early, late, reader := c.warmClient(key), c.warmClient(key), c.warmClient(key)
	old := c.g1.Leader()
	c.Separate(harness.Group{old}, c.g1.Rest(old))
	early.Begin(c.Write(models.Append, key))
	c.Observer().Reach(c.Except(old)...)
	for range 4 {
		c.Observer().Append(key)
	}
	reader.Begin(shardsim.Get(key))
	late.Begin(c.Write(models.Append, key))
	sim.Sleep(5 * time.Millisecond)
	c.Finish()
}

// Copies of a client's requests arrive after it has gone on to later ones.
func oldRequestsReturn() {
	c := newCluster(2, noSnapshots)
	_, key := c.pick(c.g1)
	client := c.warmClient(key)
	copies := c.CopyRequests(client.Machine, c.g1.Leader())
	client.Put(key)
	client.Append(key)
	copies.Stop()
	client.Append(key)
	c.Release(copies)
	sim.Sleep(aMoment)
	c.Finish()
}

func fixedStorm() {
	newCluster(2, noSnapshots).weather(harness.AllButCrashes, harness.BadNetwork, 0)
}
