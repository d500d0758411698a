package raft_test

// The scenarios of TestSnapshots in which a snapshot overtakes or is overtaken.

import (
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
)

// A snapshot arrives again when the follower is past it, and is the only one in a
// majority with the last entry. It may have compacted or restarted since.
func lateSnapshot() {
	c := newScriptedCluster(3)
	leader, laggard, snapshot := holdSnapshot(c)
	snapshot.Stop()
	snapshot.Repeat()
	c.CommitMany(inTurn(3, snapshotEvery))
	if inTurn(false, true) {
		c.SnapshotNow(laggard)
		c.Commit()
	}
	c.Spotlight(leader)
	c.Reach(c.CommitWith(leader, laggard))
	if inTurn(false, false, true, true) {
		c.Restart(laggard)
	}
	c.Release(snapshot)
	sim.Sleep(5 * time.Millisecond)
	challenge(c, c.Except(leader, laggard)[0], laggard)
}

// A snapshot arrives for the first time when earlier appends have taken the
// follower past it. It must undo neither what was applied nor what was acknowledged.
func overtakenSnapshot() {
	c := newScriptedCluster(3)
	leader, followers := settle(c)
	b, helper := followers[0], followers[1]
	appends := c.HoldRequests(leader, b)
	c.Reach(c.CommitWith(leader, b, helper))
	c.Only(leader, b)
	last := c.Submit(leader)
	sim.Sleep(fewHeartbeats)
	appends.Stop()

	c.SnapshotNow(leader)
	snapshot := c.HoldLarge(leader, b, largeSnapshot)
	reached := c.Wait(time.Second, func() bool { return snapshot.Held() > 0 })
	c.Release(appends)
	c.Reach(reached && c.Wait(time.Second, last.Committed))
	resume := func() {}
	switch inTurn("knows", "has not heard", "forgets", "is slow to apply again") { // that the last entry is committed
	case "knows":
		c.TrueClocks(b)
		c.Wait(time.Second, func() bool { return c.AppliedBy(last, b) })
	case "forgets":
		sim.Sleep(5 * time.Millisecond) // or an append on its way would remind it
		c.Restart(b)
	case "is slow to apply again":
		c.Restart(b)
		resume = c.StallService(b)
		sim.Sleep(fewHeartbeats)
	}
	c.Partition()
	c.Release(snapshot)
	sim.Sleep(5 * time.Millisecond)
	resume()
	challenge(c, helper, b)
}

// Appends arrive again when the follower has compacted some or all of their entries.
func lateAppendBelowSnapshot() {
	c := newSnapshottingCluster(3)
	c.Commit()
	leader := c.Leader()
	late := c.CopyRequests(leader, c.Others(leader)[0])
	c.CommitMany(snapshotEvery - 3)
	c.SubmitMany(leader, 6)
	c.Commit()
	late.Stop()

	c.CommitMany(inTurn(2, 2*snapshotEvery))
	c.Release(late)
	sim.Sleep(time.Second)
	c.Commit()
}

// A follower's acknowledgements are lost while it compacts, so the next append
// starts below its snapshot and ends above. It may accept that only as a whole.
func resentAppendBelowSnapshot() {
	c := newScriptedCluster(3)
	leader, unheard := loseAcks(c)
	c.SnapshotNow(unheard)
	resend(c, leader, unheard)
}

// The acknowledgement of a snapshot arrives when the leader has taken another,
// and vouches only for the first.
func lateSnapshotAck() {
	c := newScriptedCluster(3)
	leader, laggard, snapshot := holdSnapshot(c)
	ack := c.HoldMessages(laggard, leader)
	c.Release(snapshot)
	c.Reach(c.Keep(ack, time.Second))
	c.Isolate(laggard)
	c.CommitMany(3, c.Except(laggard)...)
	c.SnapshotNow(leader)
	goOnWith(c, leader, laggard)
}

// A snapshot is answered when its sender leads again, and has a newer one to send.
func snapshotFromEarlierReign() {
	c := newScriptedCluster(3)
	leader, laggard, snapshot := holdSnapshot(c)
	snapshot.Stop()
	rival := c.Except(leader, laggard)[0]
	c.Reach(c.Crown(rival, leader) && c.Crown(leader, rival) && c.CommitWith(leader, rival))
	c.SnapshotNow(leader)
	goOnWith(c, leader, laggard)
}

// Acknowledgements or refusals arrive when the leader has compacted the entries
// that they speak of.
func lateRepliesBelowSnapshot() {
	c := newScriptedCluster(3)
	c.CommitMany(3)
	c.SnapshotNow(c.Servers...)
	behind, holders := leaveStale(c, inTurn(0, 3))
	leader, helper := holders[1], holders[0]
	c.Reach(c.Crown(leader, helper))
	c.Heal()
	for range 2 {
		replies := c.HoldMessages(behind, leader)
		c.CommitMany(4, holders...)
		c.SnapshotNow(holders...)
		c.Release(replies)
		c.Commit()
	}
}

// Snapshots arrive while the service has stopped in the middle of a batch of commands,
// or at its end. When it goes on, it may first take a snapshot that is long out of date.
func snapshotOvertakesApplier() {
	story := inTurn([]struct{ batch, arriving, snapshotEvery int }{{5, 1, 0}, {5, 1, 1}, {5, 2, 0}, {5, 2, 1}, {1, 2, 0}}...)
	c := newScriptedCluster(3)
	leader, followers := settle(c)
	slow, rest := followers[0], harness.Group{leader, followers[1]}
	c.SnapshotEvery(story.snapshotEvery, slow)
	c.TrueClocks(slow)
	resume := c.StallService(slow)
	c.SubmitMany(leader, story.batch)
	sim.Sleep(2 * fewHeartbeats)
	for range story.arriving {
		c.SlowTimers(slow)
		c.Isolate(slow)
		c.CommitMany(3, rest...)
		c.SnapshotNow(rest...)
		c.Commit(rest...)
		c.Heal()
		c.TrueClocks(slow)
		sim.Sleep(2 * fewHeartbeats)
	}
	resume()
	c.Commit()
}

// Goroutines stall while a snapshot is installed or just after, and the commands
// that follow it are close behind.
func stalledInstall() {
	const longestStall = 3 * time.Second
	c := newScriptedCluster(3)
	for random := range sim.NewSeries(sim.Faults).Take(7) {
		leader, laggard, snapshot := holdSnapshot(c)
		c.Commit(c.Except(laggard)...)
		c.TrueClocks(laggard)
		if random.Chance(0.3) {
			c.ReleaseIntoStalls(3, longestStall, snapshot)
		} else {
			stop := c.StallAtSends(laggard, longestStall)
			c.Release(snapshot)
			sim.Sleep(c.Net.Conditions.MaxLatency)
			stop()
		}
		c.Submit(leader)
		c.Commit()
	}
}

// Goroutines stall while a follower learns of new commits, and a snapshot trims
// its log before they go on.
func stalledApplier() {
	c := newScriptedCluster(3)
	for range sim.NewSeries(sim.Faults).Take(7) {
		leader, followers := settle(c)
		slow, rest := followers[0], harness.Group{leader, followers[1]}
		stop := c.StallAtSends(slow, 5*time.Second)
		for range 3 {
			c.Commit(rest...)
		}
		stop()
		c.Isolate(slow)
		c.CommitMany(2, rest...)
		c.SnapshotNow(rest...)
		c.Heal()
	}
	c.Commit()
}
