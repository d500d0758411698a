package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

// idleCallsPerFollower is the most calls a second that an idle cluster may make,
// for each follower.
const idleCallsPerFollower = 40

func TestElection(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "FirstLeader", Seeds: 2, Run: firstLeader},
		{Name: "SmallClusters", Seeds: 2, Run: smallClusters},
		{Name: "ReElection", Seeds: 3, Run: reElection},
		{Name: "MinorityCannotElect", Seeds: 2, Run: minorityCannotElect},
		{Name: "EvenSplit", Seeds: 2, Run: evenSplit},
		{Name: "SplitVote", Seeds: 3, Run: splitVote},
		{Name: "DeposedByReply", Seeds: 2, Run: deposedByReply},
		{Name: "LateVote", Seeds: 3, Run: lateVote},
		{Name: "ShiftingMajorities", Seeds: 2, Run: shiftingMajorities},
		{Name: "ElectionStorm", Seeds: 6, Run: electionStorm},
	}...)
}

// A healthy cluster elects a leader, and keeps it at little cost.
func firstLeader() {
	c := newCluster(3)
	c.Leader()
	sim.Sleep(3 * time.Second) // rivals of the first round may still depose it
	leader := c.Leader()
	term, before := c.Term(leader), c.Net.Traffic
	c.Expect(term >= 1, "Terms Only Rise", "%v leads in term %d. The first election is for term 1.", leader, term)

	const seconds = 5
	sim.Sleep(seconds * time.Second)
	c.Expect(c.Leads(leader) && c.Term(leader) == term, "Stable Leader",
		"%v led in term %d and lost that with no fault at all. Do its heartbeats come well within the election timeout, and reset it?",
		leader, term)
	calls, budget := c.Net.Traffic.Since(before).Calls, seconds*2*idleCallsPerFollower
	c.Expect(calls <= budget, "Call Budget", "An idle cluster made %d calls in %d s; the budget is %d.", calls, seconds, budget)
}

// One server is a majority of one; of two, both are needed.
func smallClusters() {
	c := newCluster(1 + int(sim.Seed()+1)%2)
	c.Leader()
	c.Isolate(c.Servers[0])
	sim.Sleep(3 * time.Second)
	c.Heal()
	c.Leader()
}

// The others replace a leader that is cut off, and it yields when it returns.
func reElection() {
	c := newCluster(3)
	for range 3 {
		old := c.Leader()
		c.Isolate(old)
		c.Leader(c.Except(old)...)
		c.Heal()
	}
	c.Leader()
}

// Two servers of five elect nobody; a third makes it possible.
func minorityCannotElect() {
	c := newCluster(5)
	followers := c.Others(c.Leader())
	c.Only(followers[:2]...)
	sim.Sleep(5 * time.Second)
	c.Only(followers[:3]...)
	c.Leader(followers[:3]...)
	c.Heal()
	c.Leader()
}

// Exactly half is not a majority.
func evenSplit() {
	c := newCluster(4)
	order := c.Others()
	c.Partition(order[:2], order[2:])
	sim.Sleep(5 * time.Second)
	c.Heal()
	c.Leader()
}

// All servers campaign in vain at the same time, and must get out of step.
func splitVote() {
	c := newCluster(sim.Pick(sim.NewRand("size"), 2, 3, 4))
	c.Partition()
	sim.Sleep(3 * time.Second)
	c.Net.Conditions.MinLatency, c.Net.Conditions.MaxLatency = 10*time.Millisecond, 12*time.Millisecond
	c.Heal()
	c.Leader()
}

// An old leader that only a follower can answer learns of the new term from a reply.
func deposedByReply() {
	c := newCluster(3)
	old := c.Leader()
	oldTerm := c.Term(old)
	c.Isolate(old)
	leader := c.Leader(c.Except(old)...)
	follower := c.Except(old, leader)[0]

	c.Partition(harness.Group{leader, follower}, harness.Group{old, follower})
	c.Await(old.Name+" to step down, now that the replies to its heartbeats carry a higher term",
		func() bool { return !c.Leads(old) || c.Term(old) > oldTerm })
	c.Heal()
	c.Leader()
}

// A vote arrives when its candidate has moved on to a later election.
func lateVote() {
	c := newCluster(3)
	a, b := c.Servers[0], c.Servers[1]
	c.SlowTimers(c.Except(a)...)
	request, ok := c.Campaign(a, b)
	vote := c.HoldMessages(b, a)
	c.Release(request)
	term := c.Term(a)
	if !ok || !c.Keep(vote, time.Second) {
		c.NotReached()
	}

	c.Partition()
	c.Wait(5*time.Second, func() bool { return c.Term(a) > term })
	c.Release(vote)
	sim.Sleep(time.Second)
	c.Calm()
	c.Leader()
}

// Whichever four servers of seven are connected elect a leader.
func shiftingMajorities() {
	c := newCluster(7)
	for range 6 {
		majority := c.Others()[:4]
		c.Only(majority...)
		c.Leader(majority...)
	}
	c.Heal()
	c.Leader()
}

// Elections stay safe under every fault but crashes, and succeed afterwards.
func electionStorm() {
	c := newCluster(randomSize())
	c.StartStorm(harness.AllButCrashes, harness.Partitions|harness.BadNetwork)
	sim.Sleep(20 * time.Second)
	c.Calm()
	c.Leader()
}
