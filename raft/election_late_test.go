package raft_test

// The scenarios of TestElection in which messages arrive late.

import (
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

const (
	// fewHeartbeats is time for at least one, and for most designs several.
	fewHeartbeats = 350 * time.Millisecond
	// pesterInterval is well below any election timeout.
	pesterInterval = 40 * time.Millisecond
)

// castInTurn gives each of three servers each role in turn. Server 0 is easily
// mistaken for nobody.
func castInTurn(c *raftsim.Cluster) (a, b, voter raftsim.Server) {
	first := inTurn(0, 1, 2)
	return c.Servers[first], c.Servers[(first+1)%3], c.Servers[(first+2)%3]
}

// startRivals makes two servers campaign in one term, and holds their requests.
func startRivals(c *raftsim.Cluster, a, b raftsim.Server, voters ...raftsim.Server) (first, second raftsim.Candidacy, ok bool) {
	first, aStarted := c.Nominate(a, voters...)
	second, bStarted := c.Nominate(b, voters...)
	return first, second, c.Reach(aStarted && bStarted && first.Term == second.Term)
}

// A vote arrives when its candidate has moved on to a later term: its own next
// election, or that of a rival.
func lateVote() {
	c := newCluster(5)
	a, rival, voters := c.Servers[0], c.Servers[1], c.Servers[2:4]
	first, started := c.Nominate(a, voters...)
	votes := []*simnet.Rule{c.HoldMessages(voters[0], a), c.HoldMessages(voters[1], a)}
	c.Heal()
	for i, voter := range voters {
		c.Release(first.Requests[voter])
		c.Reach(started && c.Keep(votes[i], time.Second))
	}

	mover := inTurn(a, rival)
	c.Spotlight(mover)
	c.GiveFloor(mover, c.Except(append(harness.Group{mover}, c.Servers[2:]...)...), 8*time.Second, func() bool { return c.Term(a) > first.Term })
	c.Release(votes[0])
	c.Release(votes[1])
	c.TrueClocks(a)
	sim.Sleep(time.Second)
	c.Calm()
	c.Leader()
}

// A second candidate of the same term asks the winner and its voter, which may
// have had a heartbeat since.
func rivalCandidates() {
	c := newCluster(3)
	a, b, voter := castInTurn(c)
	first, second, _ := startRivals(c, a, b, voter)
	if c.Reach(c.Canvass(first, voter)) && inTurn(false, true) {
		c.Spotlight(a)
		c.Deliver(a, harness.Group{voter}, 1, time.Second)
	}
	c.Canvass(second, voter, a)
	c.Calm()
	c.Leader()
}

// Two candidates of one term ask each other first. Each has voted for itself.
func rivalsAskEachOther() {
	c := newCluster(3)
	a, b, voter := castInTurn(c)
	first, second, _ := startRivals(c, a, b, voter)
	c.Canvass(second, a)
	c.Canvass(first, b, voter)
	c.Calm()
	c.Leader()
}

// A candidate that hears from the winner of its own term follows it.
func losingCandidate() {
	c := newCluster(3)
	a, b, voter := castInTurn(c)
	first, _, started := startRivals(c, a, b, voter)
	c.Canvass(first, voter)
	c.Spotlight(a)
	c.Heal()
	c.ReleaseAll()
	sim.Sleep(time.Second)
	if started && c.Reach(c.Leads(a) && c.Term(a) == first.Term && c.Term(b) == first.Term) {
		c.TrueClocks(c.Servers...)
		sim.Sleep(3 * time.Second)
		c.Expect(c.Leads(a) && c.Term(a) == first.Term, "Stable Leader",
			"%v won term %d against %v, and lost it with no fault at all. Does a candidate give up when it hears a leader of its own term?",
			a, first.Term, b)
	}
	c.Leader()
}

// The goroutine that counts the winning vote stalls, and a request of a newer term
// gets in first. It must not go on to lead in that term.
func deposedAtVictory() {
	c := newCluster(3)
	for range sim.NewSeries(sim.Faults).Take(6) {
		voter := c.Leader()
		a, b := c.Except(voter)[0], c.Except(voter)[1]
		first, _, _ := startRivals(c, a, b, voter)
		newer, _ := c.Nominate(b, voter)
		vote := c.HoldMessages(voter, a)
		c.Answer(first.Requests[voter], a, voter)

		c.ReleaseIntoStalls(1, time.Second, vote)
		c.Canvass(newer, a, voter)
		sim.Sleep(time.Second)
		c.Calm()
	}
	c.Leader()
}

// The handler of a candidate's request stalls, and a rival's gets in first. A voter
// must check its vote and cast it in one critical section.
func stalledVoter() {
	const longestStall = time.Second
	c := newCluster(3)
	for range sim.NewSeries(sim.Faults).Take(14) {
		voter := c.Leader()
		a, b := c.Except(voter)[0], c.Except(voter)[1]
		first, second, _ := startRivals(c, a, b, voter)
		c.Partition(harness.Group{a, voter}, harness.Group{b, voter})
		c.ReleaseIntoStalls(1, longestStall, first.Requests[voter])
		c.Release(second.Requests[voter])
		sim.Sleep(longestStall)
		c.Calm()
	}
	c.Leader()
}

// All requests of the earlier terms arrive once more. They change nothing.
func oldRequestsReturn() {
	c := newCluster(3)
	var copies []*simnet.Rule
	for _, from := range c.Servers {
		for _, to := range c.Except(from) {
			copies = append(copies, c.CopyRequests(from, to))
		}
	}
	old := c.Leader()
	sim.Sleep(fewHeartbeats)
	for _, rule := range copies {
		rule.Stop()
	}
	c.Isolate(old)
	leader := lastingLeader(c, c.Except(old)...)
	term := c.Term(leader)
	c.ReleaseAll()
	sim.Sleep(3 * time.Second)
	c.Expect(c.Leads(leader) && c.Term(leader) == term, "Stable Leader",
		"%v led in term %d, and lost that when old requests arrived again. Does each handler look at the term before it changes anything?", leader, term)
}

// Heartbeats of an old term keep arriving, and must not put off an election.
func staleHeartbeats() {
	c := newCluster(5)
	old := c.Leader()
	heartbeats := map[raftsim.Server]*simnet.Rule{}
	for _, s := range c.Except(old) {
		heartbeats[s] = c.CopyRequests(old, s)
	}
	sim.Sleep(fewHeartbeats)
	c.Isolate(old)
	rest := c.Except(old, c.Leader(c.Except(old)...))

	c.Only(rest...)
	defer c.Pester(pesterInterval, heartbeats[rest[0]], heartbeats[rest[1]], heartbeats[rest[2]])()
	c.Leader(rest...)
}

// Nor must the requests of a candidate that is refused each time.
func refusedCandidate() {
	c := newCluster(5)
	a, b, voters := c.Servers[0], c.Servers[1], c.Servers[2:]
	first, second, started := startRivals(c, a, b, voters...)
	if started && c.Reach(c.Canvass(first, voters...)) {
		defer c.Pester(pesterInterval, second.Requests[voters[0]], second.Requests[voters[1]], second.Requests[voters[2]])()
	}
	c.Only(voters...)
	c.Leader(voters...)
}
