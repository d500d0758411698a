package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

// snapshotEvery is how many commands the service applies between snapshots.
const snapshotEvery = 10

func TestSnapshots(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LogIsTrimmed", Seeds: 1, Run: logIsTrimmed},
		{Name: "LaggardGetsSnapshot", Seeds: 2, Run: laggardGetsSnapshot},
		{Name: "RestartFromSnapshot", Seeds: 2, Run: restartFromSnapshot},
		{Name: "StaleTailMeetsSnapshot", Seeds: 2, Run: staleTailMeetsSnapshot},
		{Name: "LateSnapshot", Seeds: 2, Run: lateSnapshot},
		{Name: "LateAppendBelowSnapshot", Seeds: 2, Run: lateAppendBelowSnapshot},
		{Name: "CrashDuringInstall", Seeds: 3, Run: crashDuringInstall},
		{Name: "SnapshotOvertakesApplier", Seeds: 3, Run: snapshotOvertakesApplier},
		{Name: "ImprovisedWithSnapshots", Seeds: 6, Run: improvisedWithSnapshots},
		{Name: "LossySnapshots", Seeds: 6, Run: lossySnapshots},
		{Name: "SnapshotStorm", Seeds: 10, Run: snapshotStorm},
	}...)
}

func newSnapshottingCluster(servers int) *raftsim.Cluster {
	return raftsim.New(makeRaft, raftsim.Options{Servers: servers, SnapshotEvery: snapshotEvery})
}

// leaveBehind isolates a follower while the others compact past the end of its log.
func leaveBehind(c *raftsim.Cluster) (laggard raftsim.Server) {
	laggard = c.Others(c.Leader())[0]
	c.Isolate(laggard)
	c.SlowTimers(laggard) // or its rising term would depose the leader when it returns
	c.CommitMany(3*snapshotEvery+c.Random.IntN(snapshotEvery), c.Except(laggard)...)
	c.SlowTimers()
	return laggard
}

// The saved state stays small however many commands there have been.
func logIsTrimmed() {
	const commands, size, keptEntries = 300, 200, 100
	c := raftsim.New(makeRaft, raftsim.Options{Servers: 3, SnapshotEvery: snapshotEvery, CommandSize: size})
	c.CommitMany(commands)
	sim.Sleep(time.Second)
	for _, s := range c.Servers {
		c.Expect(s.Disk.SnapshotSize() > 0, "Log Size", "%v has saved no snapshot, though its service has called Snapshot.", s)
		c.Expect(s.Disk.StateSize() <= keptEntries*size, "Log Size",
			"%v's saved state takes %d bytes after %d commands of %d bytes and a snapshot every %d; the budget is %d.",
			s, s.Disk.StateSize(), commands, size, snapshotEvery, keptEntries*size)
	}
}

// A follower that needs discarded entries gets a snapshot, and then makes a majority.
func laggardGetsSnapshot() {
	c := newSnapshottingCluster(3)
	for range 3 {
		laggard := leaveBehind(c)
		helper := c.Others(laggard)[0]
		c.Only(laggard, helper)
		c.Commit(laggard, helper)
		c.Heal()
	}
	c.Commit()
}

// Servers restart from a snapshot, save more, and restart again. The snapshot may
// be their own or one that they were sent.
func restartFromSnapshot() {
	c := newSnapshottingCluster(3)
	for range 2 {
		leaveBehind(c)
		c.Heal()
		for range 3 {
			c.Commit()
			c.Restart(c.Servers...)
		}
	}
	c.Commit()
}

// An old leader's uncommitted entries reach past the snapshot that it is sent.
func staleTailMeetsSnapshot() {
	c := newSnapshottingCluster(3)
	c.Commit()
	old := c.Leader()
	c.Isolate(old)
	c.SubmitMany(old, 5*snapshotEvery)
	c.CommitMany(2*snapshotEvery+3, c.Except(old)...)

	pair := c.Except(c.Leader(c.Except(old)...))
	c.Only(pair...)
	c.Commit(pair...)
	c.Heal()
	c.Commit()
}

// Copies of a snapshot arrive again when the follower is well past it.
func lateSnapshot() {
	c := newSnapshottingCluster(3)
	laggard := leaveBehind(c)
	leader := c.Leader(c.Except(laggard)...)
	c.Heal()
	late := c.CopyRequests(leader, laggard)
	c.Wait(2*time.Second, func() bool { return c.Applied(laggard) >= c.Applied(leader) })
	late.Stop()

	c.CommitMany(sim.Pick(c.Random, 3, 2*snapshotEvery))
	c.Release(late)
	sim.Sleep(time.Second)
	c.Commit()
}

// Appends arrive again when the follower has compacted the entries that they follow.
func lateAppendBelowSnapshot() {
	c := newSnapshottingCluster(3)
	c.Commit()
	leader := c.Leader()
	late := c.CopyRequests(leader, c.Others(leader)[0])
	c.CommitMany(snapshotEvery + 5)
	late.Stop()

	c.CommitMany(sim.Pick(c.Random, 3, 2*snapshotEvery))
	c.Release(late)
	sim.Sleep(time.Second)
	c.Commit()
}

// A follower crashes while it installs a snapshot, and is then needed for a majority.
func crashDuringInstall() {
	c := newSnapshottingCluster(3)
	for _, point := range []harness.CrashPoint{harness.BeforeSave, harness.AfterSave, harness.AfterSend} {
		laggard := leaveBehind(c)
		c.Heal()
		c.CrashAt(laggard, point, time.Second)
		c.Start(laggard)

		pair := harness.Group{c.Leader(c.Except(laggard)...), laggard}
		c.Only(pair...)
		c.Commit(pair...)
		c.Heal()
	}
	c.Commit()
}

// A snapshot arrives while a slow service is in the middle of a batch of commands.
func snapshotOvertakesApplier() {
	c := newSnapshottingCluster(3)
	for range 3 {
		leader := c.Leader()
		slow := c.Others(leader)[0]
		c.Commit()
		c.Dawdle(100*time.Millisecond, slow)
		c.SubmitMany(leader, 2*snapshotEvery)
		sim.Sleep(150 * time.Millisecond)
		c.Isolate(slow)
		c.SubmitMany(leader, 3*snapshotEvery)
		sim.Sleep(150 * time.Millisecond)
		c.Heal()
		sim.Sleep(time.Second)
		c.Dawdle(0, slow)
		c.Commit()
	}
}

// Leaders come and go and servers restart, with a snapshot every other command.
func improvisedWithSnapshots() {
	c := raftsim.New(makeRaft, raftsim.Options{Servers: sim.Pick(sim.NewRand("size"), 3, 3, 5), SnapshotEvery: 2})
	c.Improvise(15, harness.AllFaults)
	c.Calm()
	c.Commit()
}

// Snapshots and their replies get lost, repeated and reordered.
func lossySnapshots() {
	c := newSnapshottingCluster(randomSize())
	c.StartStorm(harness.AllButCrashes, harness.Partitions|harness.BadNetwork)
	c.Load(500, 15*time.Second)
	c.Calm()
	c.Commit()
}

// Everything at once, with frequent snapshots and a service that may be slow.
func snapshotStorm() {
	every := sim.Pick(sim.NewRand("every"), 1, 3, snapshotEvery)
	c := raftsim.New(makeRaft, raftsim.Options{Servers: randomSize(), SnapshotEvery: every})
	c.Dawdle(5*time.Millisecond, c.Others()[c.Random.IntN(len(c.Servers)):]...)
	c.StartStorm(harness.AllFaults, harness.Crashes)
	c.Load(600, 20*time.Second)
	c.Calm()
	c.Commit()
}
