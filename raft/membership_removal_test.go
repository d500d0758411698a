package raft_test

// The scenarios of TestMembership about servers that leave, or miss a change.

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/sim"
)

// A leader that is not among the new voters does not count its own copy, and steps
// down once its removal is committed.
func leaderRemovesItself() {
	c := newChangingCluster(3, 1)
	old := c.AtRest().Leader
	voters := c.Others(old)
	if c.ChangeUntil(raftsim.Final, voters...) == old {
		c.Only(old, voters[0])
		c.ExpectNoCommit(old, "it reaches only one of the three new voters, and is not one itself")
	} else {
		c.NotReached() // it has handed over first
	}
	c.Heal()

	leader := c.AtRest().Leader
	c.Reconfigure(with(old, c.Except(old, leader)...)...)
	c.Await(leader.Name+", which is no longer a voter, to step down", func() bool { return !c.Leads(leader) })
	c.Settle()
}

// A leader restarts as the only server with the step that removes it. The others
// need its vote and cannot get it, so it has to lead once more.
func onlyCopyOfRemoval() {
	c := newChangingCluster(2, 1)
	leader := c.ChangeUntil(raftsim.Final, c.Except(c.AtRest().Leader)...)
	sim.Sleep(20 * time.Millisecond) // for a design that saves in the background
	c.Restart(leader)
	c.Heal()
	c.AwaitChangeEnd()
	c.Settle()
}

// Removed servers may never find out. They can neither depose the leader nor, after
// a restart has made them forget what is committed, elect one of their own.
func removedServersAreHarmless() {
	c := newChangingCluster(3, 2)
	roles := c.AtRest()
	c.Isolate(roles.Followers[0])
	c.Reconfigure(with(roles.Leader, roles.Spares...)...)
	c.Settle()

	c.Partition(c.Voters(), roles.Followers)
	c.Restart(roles.Followers...)
	c.ExpectNoElection(roles.Followers, "it has been removed, and no new voter is on its side")
	leader := c.AtRest().Leader
	c.Heal()
	c.ExpectUndisturbed(leader, "all voters hear it, and only removed servers could object")
	c.Settle()
}

// A server has missed a change, and is then needed for a majority. It does not know
// that it votes, or has never heard of the candidate.
func unawareVoter() {
	c := newChangingCluster(inTurn(3, 2), 1)
	roles := c.AtRest()
	leader, spare := roles.Leader, roles.Spares[0]
	pair, unaware := with(spare, roles.Followers[0]), roles.Followers[0]
	if len(roles.Followers) == 1 {
		unaware = spare
		c.ChangeUntil(raftsim.Joint, c.Servers...)
		c.Only(leader, roles.Followers[0])
		c.Reconfigure(c.Servers...)
		c.Commit(leader, roles.Followers[0])
	} else {
		c.Isolate(roles.Followers[0])
		c.Reconfigure(leader, roles.Followers[0], spare)
		c.Commit(leader, spare)
	}
	// The unaware server may campaign among the voters that it knows. Without pre-vote
	// its term then outruns the other's, often for long, so the other gets a head start.
	c.Partition()
	sim.Sleep(3 * time.Second) // for their loyalty to end
	c.Only(pair...)
	c.SlowTimers(unaware)
	c.Wait(harness.Budget, func() bool { return slices.ContainsFunc(pair, c.Leads) })
	c.Commit(pair...)
}

// A server is removed, loses its disk and is added again, all under one leader. What
// it acknowledged in its first life says nothing about its second.
func wipedServerReturns() {
	c := newChangingCluster(3, 1)
	founders, returning := c.Voters(), c.Servers[3]
	c.Reconfigure(c.Servers...)
	c.CommitMany(5)
	leader := c.AtRest().Leader
	late := c.HoldMessages(returning, leader)
	c.Commit(founders...)
	c.Keep(late, time.Second)
	c.Reconfigure(founders...)
	leader = c.AtRest().Leader

	c.Wipe(returning)
	c.BeginChange(leader, c.Servers...)
	c.Release(late)
	c.Reconfigure(c.Servers...)
	c.Commit()
}
