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
		{Name: "FollowerCatchesUp", Seeds: 2, Run: followerCatchesUp},
		{Name: "NoCommitWithoutMajority", Seeds: 2, Run: noCommitWithoutMajority},
		{Name: "RejoiningLeader", Seeds: 2, Run: rejoiningLeader},
		{Name: "StaleCandidate", Seeds: 2, Run: staleCandidate},
		{Name: "CallBudget", Seeds: 1, Run: callBudget},
		{Name: "ByteBudget", Seeds: 1, Run: byteBudget},
		{Name: "DivergentLogs", Seeds: 1, Run: divergentLogs},
		{Name: "LongStaleTail", Seeds: 2, Run: longStaleTail},
		{Name: "LateAppend", Seeds: 2, Run: lateAppend},
		{Name: "LateAck", Seeds: 2, Run: lateAck},
		{Name: "Figure8", Seeds: 3, Run: figure8},
		{Name: "Improvised", Seeds: 8, Run: improvised},
		{Name: "ReplicationStorm", Seeds: 8, Run: replicationStorm},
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
	c.Commit()
	c.CommitMany(20)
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

// A majority goes on without a follower, which catches up when it returns.
func followerCatchesUp() {
	c := newCluster(3)
	c.Commit()
	away := c.Others(c.Leader())[0]
	c.Isolate(away)
	c.CommitMany(30, c.Except(away)...)
	sim.Sleep(2 * time.Second)
	c.Heal()
	c.Commit()
}

// A leader with half of the servers or fewer commits nothing.
func noCommitWithoutMajority() {
	c := newCluster(4 + int(sim.Seed()%2))
	c.Commit()
	leader := c.Leader()
	c.Only(leader, c.Others(leader)[0])
	c.Submit(leader)
	sim.Sleep(3 * time.Second)
	c.Heal()
	c.Commit()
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

// Neither a longer log from an older term nor a shorter one wins a vote.
func staleCandidate() {
	c := newCluster(3)
	c.Commit()
	longer := c.Leader()
	c.Isolate(longer)
	c.SubmitMany(longer, 5)
	rest := c.Except(longer)
	c.Commit(rest...)
	if c.Elect(longer, rest[0]) {
		c.Submit(longer)
	}

	c.Heal()
	c.Commit()
	leader := c.Leader()
	shorter, voter := c.Except(leader)[0], c.Except(leader)[1]
	c.Isolate(shorter)
	c.Commit(leader, voter)
	if c.Elect(shorter, voter) {
		c.Submit(shorter)
	}
	c.Heal()
	c.Commit()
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

// Long conflicting logs are repaired over slow links, which is too far to back up
// one entry at a time.
func divergentLogs() {
	const entries = 250
	c := newCluster(3)
	c.Commit()
	old := c.Leader()
	c.Isolate(old)
	c.SubmitMany(old, entries)
	c.CommitMany(entries, c.Except(old)...)

	// A new leader starts from the end of its own log.
	pair := c.Except(c.Leader(c.Except(old)...))
	c.Only(pair...)
	c.Net.Conditions.MinLatency, c.Net.Conditions.MaxLatency = 35*time.Millisecond, 36*time.Millisecond
	c.Commit(pair...)
	c.Calm()
	c.Commit()
}

// An idle leader brings an old one, whose uncommitted entries begin far below the
// commit index, up to date. None of them may be applied on the way.
func longStaleTail() {
	c := newCluster(3)
	c.Commit()
	old := c.Leader()
	c.Isolate(old)
	c.SubmitMany(old, 3)
	c.CommitMany(70, c.Except(old)...)
	c.Heal()
	sim.Sleep(3 * time.Second)
	c.Commit()
}

// An old append arrives after a newer one was acknowledged, and must cut nothing off.
func lateAppend() {
	c := newCluster(3)
	c.Commit()
	leader := c.Leader()
	b, other := c.Except(leader)[0], c.Except(leader)[1]
	c.Isolate(other)
	old := c.HoldRequests(leader, b)
	c.Submit(leader)
	c.Keep(old, time.Second)
	newer := c.Submit(leader)
	if !c.Wait(2*time.Second, newer.Committed) {
		c.NotReached()
	}

	c.Isolate(leader)
	c.Release(old)
	c.Only(b, other)
	c.Commit(b, other)
	c.Heal()
	c.Commit()
}

// An acknowledgement arrives after the leader's log has grown, and vouches only
// for what was sent.
func lateAck() {
	c := newCluster(3)
	c.Commit()
	leader := c.Leader()
	b, other := c.Except(leader)[0], c.Except(leader)[1]
	c.Isolate(other)
	ack := c.HoldMessages(b, leader)
	c.Submit(leader)
	if !c.Keep(ack, time.Second) {
		c.NotReached()
	}

	c.Isolate(leader)
	c.Submit(leader)
	c.Release(ack)
	c.Only(b, other)
	c.Commit(b, other)
	c.Heal()
	c.Commit()
}

// The paper's Figure 8: an entry from an earlier term is on a majority, and is
// still overwritten. Its leader must not have committed it by counting copies.
func figure8() {
	c := newCluster(3)
	c.Commit()
	a := c.Leader()
	b, rival := c.Except(a)[0], c.Except(a)[1]
	c.Isolate(a)
	c.SubmitMany(a, sim.Pick(c.Random, 1, 1, 80)) // many, to outlast a cap on appends

	reached := c.Elect(rival, b) && c.Submit(rival).Accepted && c.Elect(a, b)
	if reached {
		c.Deliver(a, harness.Group{b}, sim.Pick(c.Random, 2, 3, 5), 2*time.Second)
		sim.Sleep(50 * time.Millisecond)
	}
	if !reached || !c.Elect(rival, b) {
		c.NotReached()
	}
	c.Only(b, rival)
	c.Commit(b, rival)
	c.Heal()
	c.Commit()
}

// Leaders come and go, each heard by a few servers for a few messages.
func improvised() {
	c := newCluster(sim.Pick(sim.NewRand("size"), 3, 3, 5))
	c.Improvise(15, harness.AllButCrashes)
	c.Calm()
	c.Commit()
}

// Commands keep coming under every fault but crashes.
func replicationStorm() {
	c := newCluster(randomSize())
	c.Dawdle(sim.Pick(c.Random, 0, time.Millisecond), c.Servers...)
	c.StartStorm(harness.AllButCrashes, 0)
	c.Load(400, 20*time.Second)
	c.Calm()
	c.Commit()
}
