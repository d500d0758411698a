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

// idleCallsPerFollower is the most calls a second that an idle cluster may make,
// for each follower.
const idleCallsPerFollower = 40

func TestElection(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "FirstLeader", Seeds: 2, Run: firstLeader},
		{Name: "SmallClusters", Seeds: 2, Run: smallClusters},
		{Name: "ReElection", Seeds: 2, Run: reElection},
		{Name: "MinorityCannotElect", Seeds: 2, Run: minorityCannotElect},
		{Name: "EvenSplit", Seeds: 3, Run: evenSplit},
		{Name: "SplitVote", Seeds: 3, Run: splitVote},
		{Name: "SilentServer", Seeds: 2, Run: silentServer},
		{Name: "DeposedByReply", Seeds: 2, Run: deposedByReply},
		{Name: "LateVote", Seeds: 2, Run: lateVote},
		{Name: "RivalCandidates", Seeds: 6, Run: rivalCandidates},
		{Name: "RivalsAskEachOther", Seeds: 3, Run: rivalsAskEachOther},
		{Name: "LosingCandidate", Seeds: 2, Run: losingCandidate},
		{Name: "DeposedAtVictory", Seeds: 5, Run: deposedAtVictory},
		{Name: "StalledVoter", Seeds: 3, Run: stalledVoter},
		{Name: "OldRequestsReturn", Seeds: 1, Run: oldRequestsReturn},
		{Name: "StaleHeartbeats", Seeds: 1, Run: staleHeartbeats},
		{Name: "RefusedCandidate", Seeds: 1, Run: refusedCandidate},
		{Name: "ShiftingMajorities", Seeds: 2, Run: shiftingMajorities},
		{Name: "SlowElections", Seeds: 6, Run: slowElections},
		{Name: "ElectionStorm", Seeds: 6, Run: electionStorm},
	}...)
}

// A healthy cluster elects a leader, and keeps it at little cost.
func firstLeader() {
	c := newCluster(3)
	leader := c.Leader()
	c.Expect(c.Term(leader) >= 1, "Terms Only Rise", "%v leads in term %d. The first election is for term 1.", leader, c.Term(leader))
	expectQuiet(c, c.Servers...)
}

// expectQuiet checks that the servers, which all reach each other, keep one leader.
func expectQuiet(c *raftsim.Cluster, servers ...raftsim.Server) {
	const seconds = 5
	leader := lastingLeader(c, servers...)
	term, before := c.Term(leader), c.Net.Traffic
	sim.Sleep(seconds * time.Second)
	c.Expect(c.Leads(leader) && c.Term(leader) == term, "Stable Leader",
		"%v led in term %d and lost that, though a majority could hear it all the time. Do its heartbeats come well within the election timeout, and reset it?",
		leader, term)
	calls, budget := c.Net.Traffic.Since(before).Calls, seconds*(len(c.Servers)-1)*idleCallsPerFollower
	c.Expect(calls <= budget, "Call Budget", "An idle cluster made %d calls in %d s; the budget is %d.", calls, seconds, budget)
}

// lastingLeader returns a leader that no rival of the last round can still depose.
func lastingLeader(c *raftsim.Cluster, servers ...raftsim.Server) raftsim.Server {
	c.Leader(servers...)
	sim.Sleep(3 * time.Second)
	return c.Leader(servers...)
}

// One server is a majority of one; of two, both are needed.
func smallClusters() {
	c := newCluster(inTurn(2, 1))
	if len(c.Servers) == 1 {
		c.Await("the only server to lead. It gets no replies, so it must count its own vote without waiting for one",
			func() bool { return c.Leads(c.Servers[0]) })
	}
	c.Leader()
	c.Isolate(c.Servers[0])
	sim.Sleep(3 * time.Second)
	c.Heal()
	c.Leader()
}

// The others replace a leader that is cut off, and it yields when it returns.
// Nothing from the earlier terms goes on disturbing the last.
func reElection() {
	c := newCluster(3)
	for range 4 {
		old := c.Leader()
		c.Isolate(old)
		c.Leader(c.Except(old)...)
		c.Heal()
	}
	expectQuiet(c, c.Servers...)
}

// Two servers of five elect nobody, however often they ask each other and however
// late the answers come. A third makes it possible.
func minorityCannotElect() {
	c := newCluster(5)
	followers := c.Others(c.Leader())
	c.Only(followers[:2]...)
	c.Spotlight(followers[0])
	sim.Sleep(3 * time.Second)
	c.Net.Conditions.MaxLatency = 200 * time.Millisecond
	c.TrueClocks(followers[1])
	sim.Sleep(3 * time.Second)
	c.Net.Conditions = simnet.Reliable
	c.Only(followers[:3]...)
	c.Leader(followers[:3]...)
	c.Heal()
	c.Leader()
}

// Exactly half is not a majority, and one more is.
func evenSplit() {
	c := newCluster(inTurn(4, 2, 6))
	order, half := c.Others(), len(c.Servers)/2
	c.Partition(order[:half], order[half:])
	c.SlowTimers(order[half:]...)
	sim.Sleep(5 * time.Second)
	c.Only(order[:half+1]...)
	c.Leader(order[:half+1]...)
}

// All servers campaign in vain at the same time, and must get out of step.
func splitVote() {
	c := newCluster(inTurn(2, 3, 4))
	c.Partition()
	sim.Sleep(3 * time.Second)
	c.Net.Conditions.MinLatency, c.Net.Conditions.MaxLatency = 3*time.Millisecond, 4*time.Millisecond
	c.Heal()
	c.Leader()
}

// Calls to one server take seconds to fail, which must not hold up the other two.
func silentServer() {
	c := newCluster(3)
	silent := c.Servers[inTurn(0, 2)]
	c.Net.Conditions.MaxFailure = 4 * time.Second
	c.Isolate(silent)
	expectQuiet(c, c.Except(silent)...)
}

// An old leader that only a follower can answer learns of the new term from a reply.
func deposedByReply() {
	c := newCluster(3)
	old := c.Leader()
	expectStepDown := overhearReplies(c, old)
	sim.Sleep(time.Second)
	c.Isolate(old)
	leader := c.Leader(c.Except(old)...)
	follower := c.Except(old, leader)[0]
	c.Partition(harness.Group{leader, follower}, harness.Group{old, follower})
	expectStepDown(follower)
	c.Heal()
	c.Leader()
}

// overhearReplies learns what the replies to a leader look like. Call the result
// once it can reach a server of a newer term. That server may ignore it, and its
// replies then look as they always did. If they do not, the leader has been told.
func overhearReplies(c *raftsim.Cluster, leader raftsim.Server) (expectStepDown func(newer raftsim.Server)) {
	term, usual := c.Term(leader), map[uint32]bool{}
	for _, s := range c.Except(leader) {
		c.Overhear(s, leader, func(reply uint32) { usual[reply] = true })
	}
	return func(newer raftsim.Server) {
		told := false
		c.Overhear(newer, leader, func(reply uint32) { told = told || !usual[reply] })
		steppedDown := func() bool { return !c.Leads(leader) || c.Term(leader) > term }
		if c.Reach(c.Term(newer) > term && (c.Wait(2*time.Second, steppedDown) || told)) {
			c.Await(leader.Name+" to step down, now that the replies from "+newer.Name+" should carry a higher term", steppedDown)
		}
	}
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

// Messages take about as long as an election timeout, so elections overlap.
func slowElections() {
	c := newCluster(inTurn(3, 3, 5))
	c.Net.Conditions.MaxLatency = sim.Pick(c.Random, 200*time.Millisecond, 500*time.Millisecond, time.Second)
	c.Net.Conditions.Duplication, c.Net.Conditions.MaxStraggle = 0.2, time.Second
	c.Net.Conditions.RequestLoss = sim.Pick(c.Random, 0.3, 0.7)
	c.StartStorm(harness.Stalls, 0)
	sim.Sleep(15 * time.Second)
	c.Calm()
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
