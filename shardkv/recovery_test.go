package shardkv_test

import (
	"testing"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestRecovery(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ReplayMoves", Seeds: 1, Run: replayMoves},
		{Name: "RestartInMidMove", Seeds: 1, Run: restartInMidMove},
		{Name: "RestartWithoutClients", Seeds: 2, Run: restartWithoutClients},
		{Name: "LaggardTakesOver", Seeds: 1, Run: laggardTakesOver},
		{Name: "CrashAtEachStep", Seeds: 3, Run: crashAtEachStep},
		{Name: "CrashStorm", Seeds: 5, Run: crashStorm},
	}...)
}

// With no snapshots, a group that restarts goes through all its moves again, while the
// other has long finished them.
func replayMoves() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	for _, g := range []*shardsim.Group{c.g2, c.g1, c.g2} {
		c.moveAndWait(shard, g)
	}
	c.Restart(c.g2.Servers...)
	c.Observer().Append(key)
	c.Restart(c.Servers...)
	c.Move(shard, c.g1)
	c.Finish()
}

// Both groups have a snapshot from the middle of a move, and no log, when they crash.
// They must finish the move from that, and still know of a write whose reply was lost.
func restartInMidMove() {
	c := newCluster(2, alwaysSnapshot)
	shard, key := c.pick(c.g1)
	c.NewClient().LoseReply(c.Write(models.Append, key))
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	c.Restart(append(c.g1.Rest(), c.g2.Servers...)...)
	sim.Sleep(aMoment)
	c.attempt(shardsim.Get(key))
	c.Finish()
}

// Two groups restart with the beginning of a move in their snapshots, and its end in
// their logs. Raft replays that only after a new commit, and no client gives it one.
func restartWithoutClients() {
	const maxraftstate = 8000
	c := newCluster(3, maxraftstate)
	shards1, shards2 := c.ShardsOf(c.g1), c.ShardsOf(c.g2)
	moving := shards1[0]
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(moving, c.g2)
	sim.Sleep(aMoment)
	for _, staying := range []int{shards1[len(shards1)-1], shards2[0]} {
		if !c.attempt(c.largePut(shardsim.Key(staying), maxraftstate)) {
			c.NotReached()
		}
	}
	c.Heal()
	c.Settle()
	c.NewClient().Append(shardsim.Key(moving))
	sim.Sleep(aMoment)

	c.Restart(append(c.g1.Rest(), c.g2.Servers...)...)
	c.moveAndWait(moving, c.g3)
	c.moveAndWait(shards1[len(shards1)-1], c.g3)
	c.Finish()
}

// A server learns only from a snapshot that one shard has gone and another has come.
// Then it leads, and the first comes back with new writes.
func laggardTakesOver() {
	c := newCluster(2, smallLog)
	going, goingKey := c.pick(c.g1)
	coming, comingKey := c.pick(c.g2)
	laggard := c.g1.Rest(c.g1.Leader())[0]
	sim.Sleep(aMoment / 2)
	c.Pause(laggard)
	c.Isolate(laggard)
	c.moveAndWait(going, c.g2)
	c.moveAndWait(coming, c.g1)
	for range 12 {
		c.Observer().Do(c.largePut(comingKey+"-filler", smallLog))
	}
	c.Calm()
	c.g1.Leader()
	c.Observer().Append(comingKey)
	sim.Sleep(aMoment)
	c.g1.CheckLogSize(smallLog)

	c.g1.Promote(laggard)
	c.Observer().Append(goingKey)
	c.moveAndWait(going, c.g1)
	c.Finish()
}

// A shard goes round the groups. In each move the power fails in the group that it
// leaves or the one that it goes to, a little further along each time.
func crashAtEachStep() {
	c := newCluster(3, []int{noSnapshots, alwaysSnapshot, smallLog}[sim.Seed()%3])
	shard, key := c.pick(c.g1)
	for round := range 6 {
		from, to := c.Groups[round%3], c.Groups[(round+1)%3]
		victim := []*shardsim.Group{from, to}[round%2]
		victim.Leader()
		c.Move(shard, to)
		c.CrashAfterSaves(victim, 1+round/2*3+c.Random.IntN(4), aMoment)
		c.Start(victim.Servers...)
		c.NewClient().Append(key)
	}
	c.Finish()
}

func crashStorm() {
	newCluster(3, smallLog).weather(harness.AllFaults, harness.Crashes, 8)
}
