package shardkv_test

import (
	"slices"
	"testing"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestAvailability(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OtherShardsServe", Seeds: 1, Run: otherShardsServe},
		{Name: "OneSenderIsDown", Seeds: 2, Run: oneSenderIsDown},
		{Name: "OneReceiverIsDown", Seeds: 2, Run: oneReceiverIsDown},
	}...)
}

// expectServed fails the run unless each shard takes a write within the budget. why
// says what holds up the others.
func (c *cluster) expectServed(shards []int, why string) {
	for _, shard := range shards {
		for _, input := range []models.StoreInput{c.Write(models.Append, shardsim.Key(shard)), shardsim.Get(shardsim.Key(shard))} {
			if op := c.Observer().Begin(input); !c.Wait(harness.Budget, func() bool { return op.Done }) {
				sim.FailStuck("Shards Are Independent", "%v has not returned after %v. %s, but shard %d has no need of that.",
					op, harness.Budget, why, shard)
			}
		}
	}
}

// A move hangs. Both groups go on serving the shards that stay.
func otherShardsServe() {
	c := newCluster(2, smallLog)
	shard, key := c.pick(c.g1)
	held := c.HoldTraffic(c.g1, c.g2)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	c.attempt(shardsim.Get(key))
	staying := slices.DeleteFunc(c.Random.Perm(models.NShards), func(other int) bool { return other == shard })
	c.expectServed(staying, "Calls between the groups hang, so one shard cannot move")
	c.Release(held)
	c.Finish()
}

// upAndDown returns g1 and g2 in an order that depends on the seed, with the second down.
func (c *cluster) upAndDown() (up, down *shardsim.Group) {
	c.AppendToAll()
	up, down = c.Groups[sim.Seed()%2], c.Groups[1-sim.Seed()%2]
	c.Crash(down.Servers...)
	return up, down
}

// Two groups leave at once, and one of them is down. The other's shards are served as
// soon as they have arrived.
func oneSenderIsDown() {
	c := newCluster(3, smallLog)
	up, down := c.upAndDown()
	arriving := c.ShardsOf(up)
	c.Leave(up, down)
	sim.Sleep(aMoment)
	c.expectServed(arriving, "The shards of "+down.String()+" cannot move, as it is down")
	c.Finish()
}

// A group leaves, and one of the two that share its shards is down.
func oneReceiverIsDown() {
	c := newCluster(3, smallLog)
	up, down := c.upAndDown()
	c.Leave(c.g3)
	sim.Sleep(aMoment)
	c.expectServed(c.ShardsOf(up), "Some shards cannot move, as "+down.String()+" is down")
	c.Finish()
}
