package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestReplication(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "BasicAgreement", Seeds: 1, Run: basicAgreement},
		{Name: "SingleServer", Seeds: 1, Run: singleServer},
		{Name: "ConcurrentStarts", Seeds: 2, Run: concurrentStarts},
		{Name: "BusyService", Seeds: 2, Run: busyService},
		{Name: "StalledService", Seeds: 2, Run: stalledService},
		{Name: "FollowerCatchesUp", Seeds: 2, Run: followerCatchesUp},
		{Name: "LostAppend", Seeds: 6, Run: lostAppend},
		{Name: "CommitPastSilence", Seeds: 1, Run: commitPastSilence},
		{Name: "NoCommitWithoutMajority", Seeds: 3, Run: noCommitWithoutMajority},
		{Name: "RejoiningLeader", Seeds: 2, Run: rejoiningLeader},
		{Name: "StaleCandidate", Seeds: 4, Run: staleCandidate},
		{Name: "CallBudget", Seeds: 1, Run: callBudget},
		{Name: "ByteBudget", Seeds: 1, Run: byteBudget},
		{Name: "DivergentLogs", Seeds: 1, Run: divergentLogs},
		{Name: "IdleRepair", Seeds: 6, Run: idleRepair},
		{Name: "ConflictAtFirstEntry", Seeds: 1, Run: conflictAtFirstEntry},
		{Name: "StaleTailIsCut", Seeds: 2, Run: staleTailIsCut},
		{Name: "MismatchCutsNoMore", Seeds: 1, Run: mismatchCutsNoMore},
		{Name: "DeposedLeaderWrites", Seeds: 2, Run: deposedLeaderWrites},
		{Name: "DeposedMidStep", Seeds: 6, Run: deposedMidStep},
		{Name: "StalledFollower", Seeds: 2, Run: stalledFollower},
		{Name: "LateAppend", Seeds: 3, Run: lateAppend},
		{Name: "ResentAppend", Seeds: 2, Run: resentAppend},
		{Name: "LateAck", Seeds: 4, Run: lateAck},
		{Name: "LateRefusals", Seeds: 2, Run: lateRefusals},
		{Name: "AckFromEarlierReign", Seeds: 4, Run: ackFromEarlierReign},
		{Name: "RequestFromEarlierReign", Seeds: 1, Run: requestFromEarlierReign},
		{Name: "OverwrittenInFlight", Seeds: 1, Run: overwrittenInFlight},
		{Name: "Figure8", Seeds: 6, Run: figure8},
		{Name: "Figure8WithNewerEntry", Seeds: 1, Run: figure8WithNewerEntry},
		{Name: "Improvised", Seeds: 20, Run: improvised},
		{Name: "ReplicationStorm", Seeds: 10, Run: replicationStorm},
	}...)
}

// Every server applies each command, and only the leader takes one.
func basicAgreement() {
	c := newCluster(3)
	for range 3 {
		c.Commit()
	}
	follower := c.Others(c.Leader())[0]
	c.Submit(follower)
	c.Commit()
}

// A lone server commits without hearing from anyone.
func singleServer() {
	c := newCluster(1)
	if command := submitAlone(c); c.Reach(command.Accepted) {
		c.Await("the only server to apply a command. It gets no replies, so it must count its own copy without waiting for one", command.Committed)
		c.CommitMany(20)
	}
}

// submitAlone gives a lone server time to lead, and then a command. That it can
// lead is for TestElection to demand.
func submitAlone(c *raftsim.Cluster) *raftsim.Command {
	c.Wait(harness.Budget, func() bool { return c.Leads(c.Servers[0]) })
	return c.Submit(c.Servers[0])
}

// Calls of Start from many goroutines get an index each, and are applied in
// order even when the service is slow to receive.
func concurrentStarts() {
	c := newCluster(3)
	c.Dawdle(time.Millisecond, c.Servers...)
	c.Commit()
	for range 10 {
		c.SubmitMany(c.Leader(), 8)
		sim.Sleep(c.Random.Between(0, 5*time.Millisecond))
	}
	c.Commit()
}

// The last commands commit while a slow service is busy with earlier ones, and no
// more come to push them along.
func busyService() {
	c := newCluster(3)
	c.Dawdle(inTurn(20*time.Millisecond, 200*time.Millisecond), c.Servers...)
	for range 4 {
		c.SubmitMany(c.Leader(), 4)
		sim.Sleep(c.Random.Between(0, 150*time.Millisecond))
		c.Commit()
	}
}

// A service stops reading applyCh. Start and GetState must go on returning.
func stalledService() {
	c := newCluster(3)
	c.Commit()
	leader := c.Leader()
	stalled := inTurn(leader, c.Others(leader)[0])
	resume := c.StallService(stalled)
	c.SubmitMany(leader, 5)
	sim.Sleep(time.Second)
	c.Submit(stalled)
	resume()
	c.Commit()
}

// A majority goes on without a follower. That campaigns in vain and takes no
// command, and catches up when it returns.
func followerCatchesUp() {
	c := newCluster(3)
	c.Commit()
	away := c.Others(c.Leader())[0]
	c.Isolate(away)
	c.CommitMany(30, c.Except(away)...)
	sim.Sleep(2 * time.Second)
	c.Submit(away)
	c.Heal()
	c.Commit()
}

// The appends that carry a command are lost, or their replies are. The leader must
// try again by itself, as no further command comes.
func lostAppend() {
	c := newCluster(3)
	leader, followers := settle(c)
	switch inTurn("all appends", "all replies", "one follower's appends") {
	case "all appends":
		c.Isolate(leader)
	case "all replies":
		c.Cut(followers[0], leader)
		c.Cut(followers[1], leader)
	default:
		c.Isolate(followers[0])
	}
	command := c.Submit(leader)
	sim.Sleep(inTurn(20*time.Millisecond, fewHeartbeats))
	c.Calm()
	c.Reach(c.AwaitApplied(command))
}

// Calls to one server take seconds to fail, and commands do not wait for them.
func commitPastSilence() {
	const commands = 12
	c := newCluster(3)
	c.Commit()
	leader := c.Leader()
	silent := c.Except(leader)[0]
	c.Net.Conditions.MaxFailure = 4 * time.Second
	c.Isolate(silent)
	deadline := sim.Now() + harness.Budget
	for done := range commands {
		c.Expect(sim.Now() < deadline, "Progress",
			"Only %d of %d commands were applied in %v. Does the leader wait for its calls to %v to fail?", done, commands, harness.Budget, silent)
		c.Commit(c.Except(silent)...)
	}
}

// A leader with half of the servers or fewer commits nothing, and with one more it does.
func noCommitWithoutMajority() {
	c := newCluster(inTurn(4, 5, 2))
	leader, followers := settle(c)
	minority := append(harness.Group{leader}, followers[:c.Majority()-2]...)
	c.Only(minority...)
	c.Submit(leader)
	sim.Sleep(2 * time.Second)
	goOnWith(c, append(minority, followers[c.Majority()-2])...)
}

// The entries that a leader took while cut off give way to those committed meanwhile.
func rejoiningLeader() {
	c := newCluster(3)
	c.Commit()
	first := c.Leader()
	c.Isolate(first)
	c.SubmitMany(first, 3)
	c.Commit(c.Except(first)...)

	second := c.Leader(c.Except(first)...)
	c.Only(c.Except(second)...)
	c.Commit(c.Except(second)...)
	c.Heal()
	c.Commit()
}

// Neither a longer log from an older term nor a shorter one wins a vote, even from
// a server that does not know that its last entry is committed.
func staleCandidate() {
	c := newCluster(3)
	stale, holders := leaveStale(c, inTurn(0, 0, 5, 5))
	challenge(c, stale, inTurn(holders...))
}

// leaveStale commits a command on two servers of three. The third is a follower
// or, if it is to have a tail of entries that nobody else has, the previous leader.
func leaveStale(c *raftsim.Cluster, tail int) (stale raftsim.Server, holders harness.Group) {
	leader, followers := settle(c)
	if tail == 0 {
		c.Reach(c.CommitWith(leader, followers[0]))
		return followers[1], harness.Group{leader, followers[0]}
	}
	c.Isolate(leader)
	c.SubmitMany(leader, tail)
	c.Reach(c.Crown(followers[0], followers[1]) && c.CommitWith(followers[0], followers[1]))
	return leader, followers
}

// challenge gives a server that lacks a committed entry every chance to be elected.
func challenge(c *raftsim.Cluster, stale, voter raftsim.Server) {
	if c.Elect(stale, voter) {
		c.Submit(stale)
	}
	goOnWith(c, stale, voter)
}

// A command costs a few calls to each follower, on top of the heartbeats.
func callBudget() {
	const commands, callsEach = 30, 6
	c := newCluster(3)
	c.Commit()
	before, began := c.Net.Traffic, sim.Now()
	for range commands {
		c.Commit()
	}
	idle := int((sim.Now() - began + time.Second) * idleCallsPerFollower / time.Second)
	calls, budget := c.Net.Traffic.Since(before).Calls, 2*(commands*callsEach+idle)
	c.Expect(calls <= budget, "Call Budget", "%d commands took %d calls; the budget is %d.", commands, calls, budget)
}

// A command travels to each follower about once.
func byteBudget() {
	const commands, size = 10, 20_000
	c := raftsim.New(makeRaft, raftsim.Options{Servers: 3, CommandSize: size})
	c.Commit()
	before := c.Net.Traffic
	for range commands {
		c.Commit()
	}
	sim.Sleep(time.Second)
	sent, budget := c.Net.Traffic.Since(before).Bytes, 3*2*commands*size
	c.Expect(sent <= budget, "Byte Budget",
		"%d commands of %d bytes for two followers took %d bytes; the budget is %d. Are entries sent again after their acknowledgement?",
		commands, size, sent, budget)
}

// Long conflicting logs are repaired, which is too far to back up one entry with
// each heartbeat.
func divergentLogs() {
	const entries = 250
	c := newCluster(3)
	c.Commit()
	old := c.Leader()
	c.Isolate(old)
	c.SubmitMany(old, entries)
	c.CommitMany(entries, c.Except(old)...)

	// A new leader starts from the end of its own log.
	goOnWith(c, c.Except(c.Leader(c.Except(old)...))...)
}

// An idle leader meets an old one whose uncommitted entries lie below the commit
// index. Neither heartbeats nor the first of several batches may get them applied.
func idleRepair() {
	logs := inTurn([]struct {
		shared, committed int
		newLeader         bool
	}{{1, 1, true}, {1, 3, true}, {1, 8, true}, {1, 70, false}, {30, 8, true}, {130, 8, true}}...)
	c := newCluster(3)
	c.CommitMany(logs.shared)
	old, followers := settle(c)
	c.Isolate(old)
	c.SubmitMany(old, 3)
	c.CommitMany(logs.committed, followers...)
	if logs.newLeader { // it takes every log to be as long as its own
		leader := c.Leader(followers...)
		c.Reach(c.Elect(c.Except(old, leader)[0], leader))
	}
	c.Heal()
	sim.Sleep(2 * time.Second)
	c.Commit()
}

// Two logs have nothing in common, and their first entries are the last.
func conflictAtFirstEntry() {
	c := newCluster(3)
	old, next, third := c.Servers[0], c.Servers[1], c.Servers[2]
	c.Reach(c.Crown(old, third) && c.Submit(old).Accepted)
	c.Reach(c.Crown(next, third) && c.CommitWith(next, third) && c.Crown(third, next))
	goOnWith(c, third, old)
}

// One new entry replaces the first of an old leader's several. The rest must go too.
func staleTailIsCut() {
	c := newCluster(3)
	old, unaware := overwrite(c, 4)
	goOnWith(c, old, unaware)
}

// overwrite makes an old leader replace a tail of entries with a committed one,
// which the server unaware lacks. It learns the new term first, so that the entries
// are all that it has to save.
func overwrite(c *raftsim.Cluster, tail int) (old, unaware raftsim.Server) {
	old, followers := settle(c)
	next, unaware := followers[0], followers[1]
	c.Isolate(old)
	c.SubmitMany(old, tail)
	c.Reach(c.Crown(next, unaware))
	c.Spotlight(old)
	c.GiveFloor(old, harness.Group{unaware}, fewHeartbeats, func() bool { return c.Term(old) >= c.Term(next) })
	c.Spotlight(next)
	c.Reach(c.CommitWith(next, old))
	return old, unaware
}

// A follower refuses an append for its last entry. The one before is of the same
// term and is committed, which it does not know. No other in its majority has that.
func mismatchCutsNoMore() {
	c := newCluster(5)
	old, followers := settle(c)
	next, longer, unaware := followers[0], followers[1], followers[2:]
	c.Only(old, next)
	shared := c.Submit(old)
	sim.Sleep(fewHeartbeats)
	c.Partition()
	c.Submit(old)
	c.Reach(c.GiveFloor(old, harness.Group{longer}, time.Second, shared.Committed))

	// In its second term as leader, next starts from an entry of its first.
	c.Reach(c.Crown(next, unaware...) && c.Submit(next).Accepted)
	c.Elect(unaware[0], next)
	c.Reach(c.Crown(next, unaware...))
	c.Deliver(next, harness.Group{longer}, 1, time.Second)
	goOnWith(c, longer, unaware[0], unaware[1])
}

// A leader that has been replaced reaches a follower before it learns of that.
func deposedLeaderWrites() {
	c := newCluster(3)
	old, holders := leaveStale(c, inTurn(1, 3))
	c.Spotlight(old)
	c.Deliver(old, holders[1:], 2, time.Second)
	goOnWith(c, old, holders[1])
}

// A leader is deposed while some of its goroutines are stalled between two critical
// sections. They must not go on to append or send as the leader of the new term.
func deposedMidStep() {
	const longestStall = 2 * time.Second
	c := newCluster(3)
	for range sim.NewSeries(sim.Faults).Take(4) {
		old, holders := leaveStale(c, 1)
		next, witness := holders[0], holders[1]
		c.Spotlight(old)
		refusal := c.HoldMessages(next, old)
		c.GiveFloor(old, harness.Group{next}, time.Second, func() bool { return refusal.Held() > 0 })

		stop := c.StallAtSends(old, longestStall)
		for range 6 {
			sim.Go(func() { c.Submit(old) })
			sim.Sleep(inTurn(15*time.Millisecond, 110*time.Millisecond))
		}
		stop()
		c.StallSome(time.Microsecond, longestStall)
		for range inTurn(0, 0, 3) {
			sim.Go(func() { c.Submit(old) })
		}
		c.Release(refusal)
		c.SlowTimers(c.Servers...)
		c.Only(old, witness)
		sim.Sleep(longestStall)
		c.Commit(old, witness)
		c.Heal()
	}
	c.Commit()
}

// Leaders come and go, each heard by a few servers for a few messages.
func improvised() {
	c := newCluster(inTurn(3, 3, 5))
	c.Improvise(15, harness.AllButCrashes)
	c.Calm()
	c.Commit()
}

// Commands keep coming under every fault but crashes.
func replicationStorm() {
	c := newCluster(randomSize())
	c.Dawdle(sim.Pick(c.Random, 0, time.Millisecond), c.Servers...)
	c.StartStorm(harness.AllButCrashes, 0)
	c.Load(200, 15*time.Second)
	c.Calm()
	c.Commit()
}
