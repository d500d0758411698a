package shardkv_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestMigration(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "JoinAndLeave", Seeds: 1, Run: joinAndLeave},
		{Name: "RetryAfterMove", Seeds: 1, Run: retryAfterMove},
		{Name: "WriteBehindConfig", Seeds: 2, Run: writeBehindConfig},
		{Name: "RefusedThenRetried", Seeds: 2, Run: refusedThenRetried},
		{Name: "OldOwnerUnaware", Seeds: 1, Run: oldOwnerUnaware},
		{Name: "OldLeaderOfOldOwner", Seeds: 1, Run: oldLeaderOfOldOwner},
		{Name: "GroupFallsBehind", Seeds: 1, Run: groupFallsBehind},
		{Name: "ShardsCross", Seeds: 1, Run: shardsCross},
		{Name: "OldCopyLingers", Seeds: 1, Run: oldCopyLingers},
		{Name: "LateTransfers", Seeds: 1, Run: lateTransfers},
		{Name: "ReceiverCannotCommit", Seeds: 2, Run: receiverCannotCommit},
		{Name: "FollowerMissesMove", Seeds: 1, Run: followerMissesMove},
		{Name: "MigrationStorm", Seeds: 5, Run: migrationStorm},
	}...)
}

// Shards move with their keys, empty ones too. A group that has left is no longer
// needed, not even to tell a client where to go.
func joinAndLeave() {
	c := newEmptyCluster(2, noSnapshots)
	c.Join(c.g1)
	for i := 0; i < len(c.Keys); i += 2 {
		c.Observer().Append(c.Keys[i])
	}
	stale, stranded := c.warmClient(c.Keys[0]), c.warmClient(c.Keys[0])
	c.Join(c.g2)
	c.CatchUp()
	c.AppendToAll()
	stale.Get(shardsim.Key(c.ShardOf(c.g2)))

	c.Leave(c.g1)
	c.CatchUp(c.g1.Servers...)
	c.CutOff(c.g1)
	stranded.Reach(c.Except(c.g1.Servers...)...)
	stranded.Append(c.Keys[0])
	c.Heal()
	c.Join(c.g1)
	c.Finish()
}

// A write's reply is lost, and a shard moves before the retry. For one client that is
// the shard of the write. For another it is one that it wrote to earlier, and that
// brings an older record of it to the group where it will retry.
func retryAfterMove() {
	c := newCluster(2, noSnapshots)
	moving, movingKey := c.pick(c.g1)
	_, stayingKey := c.pick(c.g2)
	first, second := c.NewClient(), c.NewClient()
	retry := first.LoseReply(c.Write(models.Append, movingKey))
	second.Append(movingKey)
	second.LoseReply(c.Write(models.Append, stayingKey))
	c.moveAndWait(moving, c.g2)
	first.Reach(c.Except(c.g1.Servers...)...) // g1 might still know the answer
	c.Wait(2*aMoment, func() bool { return retry.Done })
	c.Finish()
}

// moveAmidWrites moves one of g1's shards to g2, while g1 is slow to commit and clients
// keep writing. Some writes enter its log behind the new configuration, but before
// that is applied.
func (c *cluster) moveAmidWrites(shard int) (writers []*servicesim.StoreClient) {
	const clients, delay = 4, 160 * time.Millisecond
	for range clients {
		writers = append(writers, c.warmClient(shardsim.Key(shard)))
	}
	stop := c.SlowCommits(c.g1, delay)
	for _, writer := range writers {
		key := fmt.Sprintf("%s-%v", shardsim.Key(shard), writer)
		c.Keys = append(c.Keys, key)
		writer.Work(8, 0, func(sim.Rand) models.StoreInput { return c.Write(models.Append, key) })
		sim.Sleep(delay / clients)
	}
	c.Move(shard, c.g2)
	sim.Sleep(aMoment + delay)
	stop()
	return writers
}

// The shard may be on its way by the time that a write's turn comes.
func writeBehindConfig() {
	c := newCluster(2, noSnapshots)
	c.moveAmidWrites(c.ShardOf(c.g1))
	c.Finish()
}

// Writes are refused when their turn comes, and the shard leaves only afterwards.
// They are tried again at the new group, or on even seeds once the shard is back.
func refusedThenRetried() {
	c := newCluster(2, noSnapshots)
	shard := c.ShardOf(c.g1)
	c.Separate(c.g1.Servers, c.g2.Servers)
	writers := c.moveAmidWrites(shard)
	if sim.Seed()%2 == 0 {
		for _, writer := range writers {
			writer.Reach()
		}
		c.Connect(c.g1.Servers, c.g2.Servers)
		c.moveAndWait(shard, c.g1)
	}
	c.Finish()
}

// The old owner cannot hear the controller, and goes on serving a client that has not
// asked it either. The new owner must wait for all of that.
func oldOwnerUnaware() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	stale := c.warmClient(key)
	c.Separate(c.g1.Servers, c.Controller.Servers)
	c.Move(shard, c.g2)
	c.attempt(c.Write(models.Append, key))
	write := stale.Begin(c.Write(models.Append, key))
	c.Wait(aMoment, func() bool { return write.Done })
	c.Finish()
}

// For a while, the new owner reaches only a server that thinks it leads the old one,
// and lacks the last writes. Then that is the only server it cannot reach.
func oldLeaderOfOldOwner() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	old, rest := c.Depose(c.g1)
	c.Observer().Reach(c.Except(old)...)
	c.Observer().Append(key)
	c.Separate(rest, c.g2.Servers)
	c.Separate(harness.Group{old}, c.Controller.Servers)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment) // the new owner is ready by the time that it hears
	c.Connect(harness.Group{old}, c.Controller.Servers)
	sim.Sleep(aMoment)
	c.attempt(shardsim.Get(key))

	c.Isolate(old)
	c.Connect(rest, c.g2.Servers)
	c.NewClientAvoiding(old).Append(key)
	c.Finish()
}

// A shard passes through g2 twice. The first time g2 hears of neither move until both
// are made. The second time it hears of both, but the shard cannot get to it yet.
func groupFallsBehind() {
	c := newCluster(3, noSnapshots)
	shard, key := c.pick(c.g1)
	c.CutOff(c.g2)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	c.Move(shard, c.g3)
	c.attempt(shardsim.Get(key))
	c.Heal()
	c.CatchUp()
	c.NewClient().Append(key)

	c.Separate(c.g3.Servers, append(c.g1.Rest(), c.g2.Servers...))
	c.Move(shard, c.g2)
	c.Move(shard, c.g1)
	sim.Sleep(aMoment)
	c.attempt(shardsim.Get(key))
	c.Finish()
}

// Two groups owe each other shards, and their calls to each other arrive together.
// Then both leaders are replaced in the middle of the same.
func shardsCross() {
	c := newCluster(2, noSnapshots)
	first, _ := c.pick(c.g1)
	second, _ := c.pick(c.g2)
	held := c.HoldTraffic(c.g1, c.g2)
	c.Move(first, c.g2)
	c.Move(second, c.g1)
	sim.Sleep(aMoment)
	c.Release(held)
	c.CatchUp()

	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(first, c.g1)
	c.Move(second, c.g2)
	sim.Sleep(aMoment)
	old1, old2 := c.g1.Leader(), c.g2.Leader()
	c.Heal()
	c.Isolate(old1, old2)
	c.CatchUp(old1, old2)
	c.Finish()
}

// The new owner has the shard, and the old one does not know. Its copy is out of date
// when a client asks for it, and when the groups can talk again.
func oldCopyLingers() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	stale := c.warmClient(key)
	c.moveHalfway(shard)
	c.attempt(c.Write(models.Append, key))
	stale.Begin(shardsim.Get(key))
	sim.Sleep(aMoment / 2)
	c.Finish()
}

// The messages of one move arrive late, and again: when the shard has new writes, when
// it is back where it was, and when it is about to make the same move once more.
func lateTransfers() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	replay := func(calls *simnet.Rule) {
		sim.Logf("copies of the first move's calls arrive")
		calls.Release()
		sim.Sleep(aMoment / 2)
	}
	soon, whenBack, whenLeaving := c.CopyCalls(c.g1, c.g2), c.CopyCalls(c.g1, c.g2), c.CopyCalls(c.g1, c.g2)
	replies := c.HoldReplies(c.g1, c.g2)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	replies.Stop()
	c.attempt(c.Write(models.Append, key))
	c.Release(replies)
	c.NewClient().Append(key)
	sim.Sleep(aMoment)
	whenBack.Stop()
	whenLeaving.Stop()
	replay(soon)
	c.Observer().Get(key)

	c.moveAndWait(shard, c.g1)
	replay(whenBack)
	c.NewClient().Append(key)

	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	replay(whenLeaving)
	c.Finish()
}

// The shard reaches the new owner's leader just when that has lost its followers. They
// go on without it, and need the shard to be sent again.
func receiverCannotCommit() {
	c := newCluster(2, noSnapshots)
	shard, key := c.pick(c.g1)
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)
	old := c.g2.Leader()
	rest := c.g2.Rest(old)
	c.Separate(harness.Group{old}, rest)
	c.Connect(harness.Group{old}, c.g1.Servers)
	sim.Sleep(2 * aMoment)

	c.Isolate(old)
	c.Connect(rest, c.g1.Servers)
	c.NewClientAvoiding(old).Append(key)
	c.Finish()
}

// A shard takes writes while the log entry that brought it is still on its way to a
// follower, first slowly and then not at all. Later that follower leads.
func followerMissesMove() {
	c := newCluster(2, noSnapshots)
	first, _ := c.pick(c.g1)
	leader := c.g2.Leader()
	follower := c.g2.Rest(leader)[0]
	held := c.HoldMessages(follower, leader)
	c.moveAndWait(first, c.g2)
	c.Release(held)

	second, _ := c.pick(c.g1)
	c.Pause(follower)
	c.Isolate(follower)
	c.moveAndWait(second, c.g2, follower)
	c.Calm()
	c.g2.Leader()
	sim.Sleep(aMoment)
	c.g2.Promote(follower)
	c.Finish()
}

func migrationStorm() {
	newCluster(3, noSnapshots).weather(harness.AllButCrashes, harness.BadNetwork, 8)
}
