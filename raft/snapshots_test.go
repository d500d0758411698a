package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

const (
	// snapshotEvery is how many commands the service applies between snapshots.
	snapshotEvery = 10
	// largeSnapshot sets the messages that carry a snapshot apart from all others.
	largeSnapshot = 3000
)

func TestSnapshots(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LogIsTrimmed", Seeds: 1, Run: logIsTrimmed},
		{Name: "LaggardGetsSnapshot", Seeds: 2, Run: laggardGetsSnapshot},
		{Name: "IdleLaggard", Seeds: 1, Run: idleLaggard},
		{Name: "RestartFromSnapshot", Seeds: 2, Run: restartFromSnapshot},
		{Name: "SnapshotIsPassedOn", Seeds: 2, Run: snapshotIsPassedOn},
		{Name: "EmptyLogVotes", Seeds: 4, Run: emptyLogVotes},
		{Name: "SnapshotOfEarlierTerm", Seeds: 2, Run: snapshotOfEarlierTerm},
		{Name: "StaleSnapshotCampaigns", Seeds: 1, Run: staleSnapshotCampaigns},
		{Name: "StaleTailMeetsSnapshot", Seeds: 3, Run: staleTailMeetsSnapshot},
		{Name: "LostSnapshot", Seeds: 3, Run: lostSnapshot},
		{Name: "DeposedBySnapshot", Seeds: 2, Run: deposedBySnapshot},
		{Name: "DeposedBySnapshotReply", Seeds: 1, Run: deposedBySnapshotReply},
		{Name: "CrashWhileSaving", Seeds: 6, Run: crashWhileSaving},
		{Name: "LateSnapshot", Seeds: 4, Run: lateSnapshot},
		{Name: "OvertakenSnapshot", Seeds: 4, Run: overtakenSnapshot},
		{Name: "LateAppendBelowSnapshot", Seeds: 2, Run: lateAppendBelowSnapshot},
		{Name: "ResentAppendBelowSnapshot", Seeds: 2, Run: resentAppendBelowSnapshot},
		{Name: "LateRepliesBelowSnapshot", Seeds: 2, Run: lateRepliesBelowSnapshot},
		{Name: "LateSnapshotAck", Seeds: 1, Run: lateSnapshotAck},
		{Name: "SnapshotFromEarlierReign", Seeds: 1, Run: snapshotFromEarlierReign},
		{Name: "SnapshotOvertakesApplier", Seeds: 5, Run: snapshotOvertakesApplier},
		{Name: "StalledInstall", Seeds: 5, Run: stalledInstall},
		{Name: "StalledApplier", Seeds: 3, Run: stalledApplier},
		{Name: "BusyMachines", Seeds: 4, Run: busyMachines},
		{Name: "ImprovisedWithSnapshots", Seeds: 20, Run: improvisedWithSnapshots},
		{Name: "LossySnapshots", Seeds: 6, Run: lossySnapshots},
		{Name: "SnapshotStorm", Seeds: 12, Run: snapshotStorm},
	}...)
}

func newSnapshottingCluster(servers int) *raftsim.Cluster {
	return raftsim.New(makeRaft, raftsim.Options{Servers: servers, SnapshotEvery: snapshotEvery})
}

// newScriptedCluster returns one whose services take a snapshot only when told to.
func newScriptedCluster(servers int) *raftsim.Cluster {
	return raftsim.New(makeRaft, raftsim.Options{Servers: servers, SnapshotSize: largeSnapshot})
}

// holdSnapshot lets the leader commit and compact without one follower, and holds
// the snapshot that it then sends to that one. The caller stops the rule.
func holdSnapshot(c *raftsim.Cluster) (leader, laggard raftsim.Server, snapshot *simnet.Rule) {
	_, followers := settle(c)
	laggard, rest := followers[0], c.Except(followers[0])
	c.Isolate(laggard)
	c.CommitMany(snapshotEvery, rest...) // a design may keep a few entries behind its snapshot
	leader = c.Leader(rest...)
	c.SnapshotNow(leader)
	snapshot = c.HoldLarge(leader, laggard, largeSnapshot)
	c.Heal()
	c.Reach(c.Wait(2*time.Second, func() bool { return snapshot.Held() > 0 }))
	return leader, laggard, snapshot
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

// The snapshot holds all that a follower lacks, and no command follows it.
func idleLaggard() {
	c := newScriptedCluster(3)
	_, followers := settle(c)
	rest := c.Except(followers[0])
	c.Isolate(followers[0])
	c.CommitMany(3, rest...)
	last := c.Commit(rest...)
	c.SnapshotNow(rest...)
	c.Calm()
	c.Reach(c.AwaitApplied(last))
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

// A server that was sent a snapshot becomes the leader, and must send it on.
func snapshotIsPassedOn() {
	c := newScriptedCluster(5)
	leader, followers := settle(c)
	c.SnapshotNow(c.Servers...)
	first, second, rest := followers[0], followers[1], append(harness.Group{leader}, followers[2:]...)
	c.Only(rest...)
	c.CommitMany(5, rest...)
	c.SnapshotNow(rest...)
	c.Only(c.Except(second)...)
	c.Commit(c.Except(second)...)
	if inTurn(false, true) {
		c.Restart(first)
	}
	c.Reach(c.Crown(first, rest[1:]...))
	goOnWith(c, first, second, rest[1])
}

// A server whose whole log is in its snapshot still knows its last index and term,
// also after a restart. It refuses a stale candidate, and can be elected itself.
func emptyLogVotes() {
	c := newScriptedCluster(3)
	c.CommitMany(3)
	stale, holders := leaveStale(c, inTurn(0, 0, 5, 5))
	c.Only(holders...)
	c.Commit(holders...)
	c.SnapshotNow(holders...)
	if inTurn(false, true) {
		c.Restart(holders...)
	}
	challenge(c, stale, holders[1])
}

// A new leader takes a snapshot that ends in its predecessor's term, which is neither
// its own nor that of its last entry. Its appends then start from that snapshot.
func snapshotOfEarlierTerm() {
	c := newScriptedCluster(3)
	old, followers := settle(c)
	leader, idle := followers[0], followers[1]
	c.Reach(c.Crown(leader, old))
	for range inTurn(1, 0) {
		c.Submit(leader)
	}
	c.SnapshotNow(leader)
	goOnWith(c, leader, idle)
}

// A stale server takes a snapshot when its term has risen. Its log is none the newer.
func staleSnapshotCampaigns() {
	c := newScriptedCluster(3)
	stale, voter := staleCandidateAhead(c)
	c.SnapshotNow(stale)
	challenge(c, stale, voter)
}

// An old leader's uncommitted entries reach from its own snapshot to before or
// beyond the end of the one that it is sent.
func staleTailMeetsSnapshot() {
	c := newSnapshottingCluster(3)
	c.CommitMany(inTurn(1, snapshotEvery+2, snapshotEvery))
	old := c.Leader()
	c.Isolate(old)
	c.SubmitMany(old, inTurn(5*snapshotEvery, 5*snapshotEvery, 4))
	c.CommitMany(2*snapshotEvery+3, c.Except(old)...)
	goOnWith(c, c.Except(c.Leader(c.Except(old)...))...)
}

// A snapshot or its acknowledgement is lost, and the leader must try again. Or both
// arrive, and the follower restarts at once.
func lostSnapshot() {
	c := newScriptedCluster(3)
	leader, laggard, snapshot := holdSnapshot(c)
	lost := inTurn("snapshot", "acknowledgement", "nothing")
	switch lost {
	case "snapshot":
		c.Crash(laggard)
	case "acknowledgement":
		c.Cut(laggard, leader)
	}
	c.Release(snapshot)
	sim.Sleep(5 * time.Millisecond)
	if lost == "nothing" {
		c.Crash(laggard)
	}
	c.Start(laggard)
	goOnWith(c, leader, laggard)
}

// A snapshot is the first that an old leader hears of the new term.
func deposedBySnapshot() {
	c := newScriptedCluster(3)
	old, followers := settle(c)
	c.Isolate(old)
	for range inTurn(0, 5) {
		c.Submit(old)
	}
	c.CommitMany(3, followers...)
	leader := c.Leader(followers...)
	c.SnapshotNow(leader)
	c.Spotlight(leader)
	c.Reach(c.GiveFloor(leader, harness.Group{old}, 2*time.Second, func() bool { return c.Term(old) >= c.Term(leader) }))
	c.Submit(old)
	expectTermsToSurvive(c)
}

// The reply to a snapshot deposes its sender like any other.
func deposedBySnapshotReply() {
	c := newScriptedCluster(3)
	first := c.Leader()
	expectStepDown := overhearReplies(c, first)
	leader, laggard, snapshot := holdSnapshot(c)
	c.Partition()
	c.Spotlight(laggard)
	if c.Reach(leader == first && c.Wait(3*time.Second, func() bool { return c.Term(laggard) > c.Term(leader) })) {
		c.Spotlight(leader)
		closeFloor := c.OpenFloor(leader, laggard)
		c.Release(snapshot)
		expectStepDown(laggard)
		closeFloor()
	}
	c.ReleaseAll()
	expectTermsToSurvive(c)
}

// A server crashes after one of the saves that follow a snapshot, its own or the
// leader's. Its log and its snapshot must fit together at each of those instants.
func crashWhileSaving() {
	c := newScriptedCluster(3)
	c.Commit()
	c.SnapshotNow(c.Servers...)
	leader, laggard, snapshot := holdSnapshot(c)
	victim := inTurn(laggard, leader)
	c.Release(snapshot)
	if victim == leader {
		c.CommitMany(3)
		sim.Go(func() { c.SnapshotNow(leader) })
	}
	c.CrashAfterSaves(victim, inTurn(1, 2, 3), 200*time.Millisecond)
	c.Start(victim)
	goOnWith(c, victim, c.Except(leader, laggard)[0]) // which has no new snapshot to mend it with
}

// snapshotAtRandom gives each service its own pace, so that the logs start at
// different indexes. At a pace of 0 a service takes no snapshot unless told to.
func snapshotAtRandom(c *raftsim.Cluster, paces ...int) {
	for _, s := range c.Servers {
		c.SnapshotEvery(sim.Pick(c.Random, paces...), s)
	}
}

// Leaders come and go and servers restart, with a snapshot every few commands.
func improvisedWithSnapshots() {
	c := newCluster(inTurn(3, 3, 5))
	snapshotAtRandom(c, 0, 0, 1, 1, 2, 3)
	c.ProbePowerCuts(2, func() { c.Improvise(15, harness.AllFaults) })
}

// Snapshots and their replies get lost, repeated and reordered.
func lossySnapshots() {
	c := newSnapshottingCluster(randomSize())
	c.StartStorm(harness.AllButCrashes, harness.Partitions|harness.BadNetwork)
	c.Load(300, 12*time.Second)
	c.Calm()
	c.Commit()
}

// The machines are busy, so goroutines stall briefly all the time. Snapshots are
// taken, sent and installed between each other's critical sections.
func busyMachines() {
	c := newCluster(3)
	c.SnapshotEvery(inTurn(1, 2), c.Servers...)
	leader, followers := settle(c)
	c.TrueClocks(followers[1])
	sim.SetStalls(4, sim.Pick(c.Random, 4*time.Millisecond, 20*time.Millisecond))
	for range 15 {
		c.Only(leader, followers[1])
		c.Load(6, 30*time.Millisecond)
		c.Heal()
		c.Load(6, 30*time.Millisecond)
	}
	c.Calm()
	c.Commit()
}

// Everything at once, with frequent snapshots and services that may be slow.
func snapshotStorm() {
	c := newCluster(randomSize())
	snapshotAtRandom(c, 1, 3, snapshotEvery)
	c.Dawdle(sim.Pick(c.Random, 5*time.Millisecond, 50*time.Millisecond), c.Others()[c.Random.IntN(len(c.Servers)):]...)
	c.ProbePowerCuts(2, func() {
		c.StartStorm(harness.AllFaults, harness.Crashes)
		c.Load(200, 15*time.Second)
		c.Dawdle(0, c.Servers...)
	})
}
