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
		{Name: "LogIsBounded", Seeds: 1, Run: logIsBounded},
		{Name: "ReplayMoves", Seeds: 1, Run: replayMoves},
		{Name: "RestartInMidMove", Seeds: 1, Run: restartInMidMove},
		{Name: "RestartWithoutClients", Seeds: 2, Run: restartWithoutClients},
		{Name: "LaggardTakesOver", Seeds: 1, Run: laggardTakesOver},
		{Name: "CrashAtEachStep", Seeds: 3, Run: crashAtEachStep},
		{Name: "CrashStorm", Seeds: 5, Run: crashStorm},
	}...)
}

// Writes and whole shards pass through the logs, and none of it stays there.
func logIsBounded() {
	c := newCluster(2, smallLog)
	for _, key := range c.Keys {
		c.Observer().Do(c.largePut(key, 2*smallLog))
	}
	c.Leave(c.g1)
	c.CatchUp()
	c.Join(c.g1)
	c.CatchUp()
	sim.Sleep(aMoment)
	c.AppendToAll()
	c.g1.CheckLogSize(smallLog)
	c.g2.CheckLogSize(smallLog)
	c.Finish()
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

// Each of two groups restarts with the beginning of a move in its snapshot, and the end
// in its log. Raft replays that only after a new commit, and no client gives it one.
func restartWithoutClients() {
	const maxraftstate = 8000
	c := newCluster(3, maxraftstate)
	shards1, shards2 := c.ShardsOf(c.g1), c.ShardsOf(c.g2)
	moving := shards1[0]
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(moving, c.g2)
	sim.Sleep(aMoment)
	for _, staying := range []int{shards1[len(shards1)-1], shards2[0]} {
		c.Reach(c.attempt(c.largePut(shardsim.Key(staying), maxraftstate)))
	}
	c.Heal()
	c.Settle()
	c.NewClient().Append(shardsim.Key(moving))
	sim.Sleep(aMoment)

	c.Restart(c.g2.Servers...)
	c.moveAndWait(moving, c.g3)
	sim.Sleep(aMoment)
	c.Restart(c.g1.Servers...)
	c.moveAndWait(shards1[len(shards1)-1], c.g3)
	c.Finish()
}

// A server has a shard when it is cut off. It learns from a snapshot that the shard has
// been away and is due back, and then it leads.
func laggardTakesOver() {
	c := newCluster(2, alwaysSnapshot)
	shard, key := c.pick(c.g1)
	laggard := c.g1.Rest(c.g1.Leader())[0]
	sim.Sleep(aMoment / 2)
	c.Pause(laggard)
	c.Isolate(laggard)
	c.moveAndWait(shard, c.g2, laggard)
	sim.Sleep(aMoment)
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(shard, c.g1)
	sim.Sleep(aMoment)

	c.Connect(harness.Group{laggard}, c.g1.Servers)
	c.Resume(laggard)
	c.g1.Leader()
	sim.Sleep(aMoment)
	c.g1.Promote(laggard)
	c.NewClient().Append(key)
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
		leader := victim.Leader()
		c.Move(shard, to)
		c.CrashAfterSaves(leader, 1+round/2+c.Random.IntN(2), aMoment)
		c.Restart(victim.Servers...)
		c.NewClient().Append(key)
	}
	c.Finish()
}

func crashStorm() {
	newCluster(3, smallLog).weather(harness.AllFaults, harness.Crashes, 8)
}
