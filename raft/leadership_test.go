package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestLeadership(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "QuietRejoin", Seeds: 1, Run: quietRejoin},
		{Name: "OneLinkDown", Seeds: 3, Run: oneLinkDown},
		{Name: "StaleLogRaisesNoTerm", Seeds: 1, Run: staleLogRaisesNoTerm},
		{Name: "LatePreVote", Seeds: 2, Run: latePreVote},
		{Name: "PreVoteOvertaken", Seeds: 1, Run: preVoteOvertaken},
		{Name: "LateCandidate", Seeds: 3, Run: lateCandidate},
		{Name: "LongerLogLowerTerm", Seeds: 1, Run: longerLogLowerTerm},
		{Name: "LeaderWithoutMajority", Seeds: 3, Run: leaderWithoutMajority},
		{Name: "LeaderWithOnlyLearners", Seeds: 1, Run: leaderWithOnlyLearners},
		{Name: "HandOver", Seeds: 2, Run: handOver},
		{Name: "HandOverToLaggard", Seeds: 1, Run: handOverToLaggard},
		{Name: "HandOverFails", Seeds: 1, Run: handOverFails},
		{Name: "LateHandOver", Seeds: 1, Run: lateHandOver},
		{Name: "MeaninglessTransfers", Seeds: 1, Run: meaninglessTransfers},
		{Name: "TransferAndChange", Seeds: 1, Run: transferAndChange},
		{Name: "LeaderHints", Seeds: 1, Run: leaderHints},
		{Name: "LeadershipStorm", Seeds: 8, Run: leadershipStorm},
	}...)
}

// newStableCluster starts servers that must use pre-vote, check-quorum and loyalty.
// Those have no method of their own, so TransferLeadership says that work has begun.
func newStableCluster(servers int) *raftsim.Cluster {
	raftsim.Require[raftapi.Transferrer](solution)
	return raftsim.New(makeRaft, raftsim.Options{Servers: servers, StableLeader: true})
}

// Two followers of five are away for a while. They could not win, so no term rises,
// and their return disturbs nobody.
func quietRejoin() {
	c := newStableCluster(5)
	roles := c.AtRest()
	term, away := c.Term(roles.Leader), roles.Followers[:2]
	c.Partition(away, c.Except(away...))
	c.ExpectUndisturbed(roles.Leader, "it and two followers are a majority")
	c.ExpectTermsUpTo(term, "it reached no majority")
	c.Heal()
	c.ExpectUndisturbed(roles.Leader, "two followers have only come back")
	c.Commit()
}

// A follower with a complete log loses its link to the leader, or only the leader's
// calls. Neither the leader nor the follower that still hears it helps it to power.
func oneLinkDown() {
	c := newStableCluster(3)
	roles := c.AtRest()
	leader, rival := roles.Leader, roles.Followers[0]
	term := c.Term(leader)
	switch inTurn("deaf", "no calls", "mute") {
	case "mute":
		c.Cut(rival, leader)
	case "deaf":
		c.Cut(leader, rival)
	case "no calls":
		c.HoldRequests(leader, rival)
	}
	c.ExpectUndisturbed(leader, "it and one follower are a majority")
	c.ExpectTermsUpTo(term, "the only other follower still hears the leader")
	c.Calm()
	c.Commit()
}

// With the leader gone, a server whose log is behind asks first. It could not win,
// so it must not start an election.
func staleLogRaisesNoTerm() {
	c := newStableCluster(3)
	roles := c.AtRest()
	term, stale, voter := c.Term(roles.Leader), roles.Followers[0], roles.Followers[1]
	c.Isolate(stale)
	c.Commit(roles.Leader, voter)
	c.Crash(roles.Leader)
	c.GiveFloor(stale, with(voter), raftsim.AFewElections, func() bool { return c.Term(stale) > term || c.Term(voter) > term })
	if c.Term(voter) == term {
		c.ExpectTermsUpTo(term, "its log lacks an entry that the only other server has")
	} else {
		c.NotReached() // a call of the voter's own has passed for an answer
	}
	c.Calm()
	c.Commit()
}

// A grant from the trial round arrives during the real election, whose requests are
// all lost. It is no vote.
func latePreVote() {
	c := newStableCluster(3)
	c.Partition()
	sim.Sleep(3 * time.Second) // a server that has just started may refuse
	order := c.Others()
	candidate := order[0]
	prompt, late := c.HoldMessages(order[1], candidate), c.HoldMessages(order[2], candidate)
	answered := c.GiveFloor(candidate, order[1:], raftsim.AFewElections, func() bool { return prompt.Held() > 0 && late.Held() > 0 })
	c.Release(prompt)
	c.Reach(answered && c.Wait(time.Second, func() bool { return c.Term(candidate) > 0 }))
	c.Release(late)
	sim.Sleep(100 * time.Millisecond)
	c.Heal()
	c.Commit()
}

// A grant from a trial round arrives when the leader is back. It starts no election.
func preVoteOvertaken() {
	c := newStableCluster(3)
	roles := c.AtRest()
	leader, candidate, voter := roles.Leader, roles.Followers[0], roles.Followers[1]
	term := c.Term(leader)
	c.SlowTimers(leader)
	c.Partition()
	sim.Sleep(3 * time.Second) // for the voter's loyalty to end
	grant := c.HoldMessages(voter, candidate)
	answered := c.GiveFloor(candidate, with(voter), raftsim.AFewElections, func() bool { return grant.Held() > 0 })
	grant.Stop()

	c.Partition(with(leader, candidate), with(leader, voter))
	c.SlowTimers()
	c.Commit()
	c.Release(grant)
	if c.Reach(answered && c.Leads(leader) && c.Term(leader) == term) {
		c.ExpectUndisturbed(leader, "both followers have heard from it since the trial round")
	}
}

// strandCandidate lets one follower pass two trial rounds with the other while the
// leader is away, and keeps its real requests. Then the leader, which has noticed
// nothing, commits with the other follower.
func strandCandidate(c *raftsim.Cluster, leader, candidate, voter raftsim.Server) (request *simnet.Rule, ok bool) {
	term := c.Term(leader)
	c.SlowTimers(leader)
	for range 2 {
		request, ok = c.Campaign(candidate, voter)
	}
	c.Only(leader, voter)
	c.SlowTimers()
	c.Commit(leader, voter)
	return request, ok && c.Leads(leader) && c.Term(leader) == term
}

// A real request for a vote reaches a follower that hears its leader again.
func lateCandidate() {
	c := newStableCluster(3)
	roles := c.AtRest()
	if request, ok := strandCandidate(c, roles.Leader, roles.Followers[0], roles.Followers[1]); c.Reach(ok) {
		c.Release(request)
		c.ExpectUndisturbed(roles.Leader, "its follower hears it, and should ignore a candidate, term and all")
	}
	c.Calm()
	c.Commit()
}

// Of two survivors one has the longer log and the other the higher term. The first
// can win only once a refusal has taught it that term.
func longerLogLowerTerm() {
	c := newStableCluster(3)
	roles := c.AtRest()
	_, stranded := strandCandidate(c, roles.Leader, roles.Followers[0], roles.Followers[1])
	c.Reach(stranded)
	c.Only(roles.Followers...)
	c.Commit(roles.Followers...)
}

// A leader that hears no majority steps down, and so frees the followers that still
// hear it. It is alone, or deaf, or has one follower that the others need.
func leaderWithoutMajority() {
	c := newStableCluster(5)
	roles := c.AtRest()
	leader, rest := roles.Leader, roles.Followers[:3]
	c.Crash(roles.Followers[3])
	switch inTurn("one follower", "deaf", "alone") {
	case "alone":
		c.Isolate(leader)
	case "deaf":
		for _, s := range rest {
			c.Cut(s, leader)
		}
	case "one follower":
		c.Partition(with(leader, rest[0]), rest)
	}
	c.ExpectStepDown(leader)
	c.Commit(rest...)
	c.Calm()
	c.Commit()
}

// Replies from learners do not keep a leader in office.
func leaderWithOnlyLearners() {
	raftsim.Require[raftapi.Transferrer](solution)
	if !raftsim.Offers[raftapi.Membership](solution) {
		return // there are no learners
	}
	c := newChangingCluster(3, 3)
	spares := c.AtRest().Spares
	leader := c.ChangeUntil(raftsim.Learning, c.Servers...)
	c.Only(with(leader, spares...)...)
	c.ExpectStepDown(leader)
}

// Leadership goes where it is sent, under load, and stays there. That holds for a
// server that has only just handed it over, too.
func handOver() {
	c := newStableCluster(inTurn(5, 3))
	for range 4 {
		roles := c.AtRest()
		c.SubmitMany(roles.Leader, 5)
		c.HandOver(roles.Leader, roles.Followers[0])
	}
	roles := c.AtRest()
	c.HandOver(roles.Leader, roles.Followers[0])
	c.HandOver(c.AtRest().Leader, roles.Leader)
	c.ExpectUndisturbed(roles.Leader, "its earlier handover ended when it stepped down")
	c.Commit()
}

// The target lacks many entries, and commands keep coming.
func handOverToLaggard() {
	c := newStableCluster(3)
	for _, missing := range []int{1, 300} {
		roles := c.AtRest()
		leader, laggard := roles.Leader, roles.Followers[0]
		c.Isolate(laggard)
		c.SubmitMany(leader, missing)
		c.Commit(c.Except(laggard)...)
		c.Heal()
		sim.Go(func() { c.Load(30, 10*time.Millisecond) })
		c.HandOver(leader, laggard)
	}
	c.Commit()
}

// The target is out of reach. The leader refuses commands at first, then carries on.
func handOverFails() {
	c := newStableCluster(3)
	roles := c.AtRest()
	leader, target := roles.Leader, roles.Followers[0]
	c.Isolate(target)
	c.BeginTransfer(leader, target)
	c.Expect(!c.Submit(leader).Accepted, "Leadership Transfer",
		"Start on %v took a command during a handover, so the target might never catch up.", leader)
	c.ExpectError("TransferLeadership during another", c.Transfer(leader, roles.Followers[1].ID), raftapi.ErrTransferInProgress)

	c.ExpectUndisturbed(leader, "nobody could take over")
	c.Expect(c.Submit(leader).Accepted, "Leadership Transfer",
		"Start on %v still refuses commands %v after a handover began.", leader, raftsim.AFewElections)
	c.Heal()
	c.ExpectUndisturbed(leader, "it had given up the handover")
	c.Commit()
}

// The order to take over arrives again when its term is long over.
func lateHandOver() {
	c := newStableCluster(3)
	roles := c.AtRest()
	target, last := roles.Followers[0], roles.Followers[1]
	orders := c.CopyRequests(roles.Leader, target)
	c.HandOver(roles.Leader, target)
	orders.Stop()
	c.HandOver(c.AtRest().Leader, last)
	c.AtRest()
	c.Release(orders)
	c.ExpectUndisturbed(last, "only requests from an earlier term have arrived")
}

// A request that makes no sense gets a typed error, and alters nothing.
func meaninglessTransfers() {
	c := newStableCluster(3)
	roles := c.AtRest()
	leader := roles.Leader
	c.ExpectError("TransferLeadership on a follower", c.Transfer(roles.Followers[0], roles.Followers[1].ID), raftapi.ErrNotLeader)
	c.ExpectError("TransferLeadership to the leader itself", c.Transfer(leader, leader.ID), raftapi.ErrNoChange)
	c.ExpectError("TransferLeadership(3) among three peers", c.Transfer(leader, 3), raftapi.ErrUnknownServer)
	c.ExpectError("TransferLeadership(-1)", c.Transfer(leader, -1), raftapi.ErrUnknownServer)
	c.Expect(c.Submit(leader).Accepted, "Typed Errors", "Start on %v refuses commands after transfers that were all refused.", leader)
	c.ExpectUndisturbed(leader, "every transfer was refused")
}

// Only a voter can be handed leadership, and no change begins during a handover.
// There is nothing to test here in a solution without membership changes.
func transferAndChange() {
	raftsim.Require[raftapi.Transferrer](solution)
	if !raftsim.Offers[raftapi.Membership](solution) {
		return
	}
	c := newChangingCluster(3, 1)
	spare := c.AtRest().Spares[0]
	c.ExpectError("TransferLeadership to a spare", c.Transfer(c.AtRest().Leader, spare.ID), raftapi.ErrNotVoter)
	leader := c.ChangeUntil(raftsim.Learning, c.Servers...)
	c.ExpectError("TransferLeadership to a learner", c.Transfer(leader, spare.ID), raftapi.ErrNotVoter)
	c.Heal()

	roles := c.AtRest()
	c.Isolate(roles.Followers[0])
	c.BeginTransfer(roles.Leader, roles.Followers[0])
	c.ExpectError("ChangeMembership during a handover", c.Change(roles.Leader, roles.Followers...), raftapi.ErrTransferInProgress)
	c.Heal()
	c.Settle()
}

// Every server names the leader of its term, and nobody while that term has none.
func leaderHints() {
	c := newStableCluster(3)
	raftsim.Require[raftapi.LeaderHinter](solution)
	for range 2 {
		roles := c.AtRest()
		for _, s := range c.Servers {
			c.ExpectHint(s, roles.Leader)
		}
		candidate, voter := roles.Followers[0], roles.Followers[1]
		request, ok := c.Campaign(candidate, voter)
		c.Partition()
		c.Release(request)
		sim.Sleep(10 * time.Millisecond)
		if ok && c.Term(voter) == c.Term(candidate) && !c.Leads(voter) && !c.Leads(candidate) {
			c.ExpectHint(candidate, nil)
			c.ExpectHint(voter, nil)
		}
		c.Heal()
	}
}

// Handovers and commands keep coming under every kind of fault.
func leadershipStorm() {
	const span = 15 * time.Second
	c := newStableCluster(randomSize())
	c.StartStorm(harness.AllFaults, harness.Partitions)
	c.TransferAtRandom(25, span)
	c.Load(120, span)
	c.Calm()
	c.Commit()
}
