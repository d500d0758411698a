package raft_test

import (
	"slices"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestMembership(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "AddRemoveReplace", Seeds: 2, Run: addRemoveReplace},
		{Name: "DownToOne", Seeds: 1, Run: downToOne},
		{Name: "MeaninglessChanges", Seeds: 1, Run: meaninglessChanges},
		{Name: "OneChangeAtATime", Seeds: 1, Run: oneChangeAtATime},
		{Name: "LearnersHoldNothingUp", Seeds: 2, Run: learnersHoldNothingUp},
		{Name: "LearnersDoNotCount", Seeds: 1, Run: learnersDoNotCount},
		{Name: "OnlyVotersCampaign", Seeds: 1, Run: onlyVotersCampaign},
		{Name: "JointNeedsBoth", Seeds: 2, Run: jointNeedsBoth},
		{Name: "InheritedJointStep", Seeds: 1, Run: inheritedJointStep},
		{Name: "ChangeOutlivesLeader", Seeds: 2, Run: changeOutlivesLeader},
		{Name: "OverwrittenChange", Seeds: 3, Run: overwrittenChange},
		{Name: "SnapshotCarriesConfig", Seeds: 1, Run: snapshotCarriesConfig},
		{Name: "SnapshotBelowChange", Seeds: 1, Run: snapshotBelowChange},
		{Name: "LeaderRemovesItself", Seeds: 1, Run: leaderRemovesItself},
		{Name: "OnlyCopyOfRemoval", Seeds: 1, Run: onlyCopyOfRemoval},
		{Name: "RemovedServersAreHarmless", Seeds: 1, Run: removedServersAreHarmless},
		{Name: "UnawareVoter", Seeds: 2, Run: unawareVoter},
		{Name: "WipedServerReturns", Seeds: 1, Run: wipedServerReturns},
		{Name: "ImprovisedChanges", Seeds: 6, Run: improvisedChanges},
		{Name: "MembershipStorm", Seeds: 8, Run: membershipStorm},
	}...)
}

// solution is here for its type: the later parts look at which methods it has.
var solution *raft.Raft

// newChangingCluster starts so many voters, and spares that wait to be added.
func newChangingCluster(voters, spares int) *raftsim.Cluster {
	return newChangingClusterWith(raftsim.Options{Servers: voters + spares, Founders: voters})
}

func newChangingClusterWith(options raftsim.Options) *raftsim.Cluster {
	raftsim.Require[raftapi.Membership](solution)
	options.StableLeader = true
	return raftsim.New(makeRaft, options)
}

// with returns one server followed by some others.
func with(first raftsim.Server, others ...raftsim.Server) harness.Group {
	return append(harness.Group{first}, others...)
}

// Several servers come and go in one change, under load, and the new voters can
// then do without the others.
func addRemoveReplace() {
	c := newChangingClusterWith(raftsim.Options{Servers: 7, Founders: 3, SnapshotEvery: inTurn(0, snapshotEvery)})
	c.CommitMany(2*snapshotEvery, c.Voters()...)
	s := c.Servers
	for _, voters := range []harness.Group{s[:5], s[1:4], s[4:], s[:4]} {
		sim.Go(func() { c.Load(15, 20*time.Millisecond) })
		c.Reconfigure(voters...)
		c.Settle()
		c.Only(voters...)
		c.Commit(voters...)
		c.Heal()
	}
}

// A cluster shrinks to a single voter, and grows from there.
func downToOne() {
	c := newChangingCluster(3, 0)
	for _, last := range c.Others()[:2] {
		c.Reconfigure(last)
		c.Settle()
		c.Reconfigure(c.Servers...)
	}
	c.Commit()
}

// A request that makes no sense gets a typed error, and alters nothing.
func meaninglessChanges() {
	c := newChangingCluster(3, 1)
	roles := c.AtRest()
	leader, before := roles.Leader, c.Config()
	first := c.Submit(leader)
	c.ExpectError("ChangeMembership on a follower", c.Change(roles.Followers[0], c.Servers...), raftapi.ErrNotLeader)
	c.ExpectError("ChangeMembership on a spare", c.Change(roles.Spares[0], c.Servers...), raftapi.ErrNotLeader)
	c.ExpectError("ChangeMembership(nil)", c.ChangeIDs(leader), raftapi.ErrNoVoters)
	c.ExpectError("ChangeMembership([0 1 4]) among four peers", c.ChangeIDs(leader, 0, 1, 4), raftapi.ErrUnknownServer)
	c.ExpectError("ChangeMembership([0 1 64])", c.ChangeIDs(leader, 0, 1, 64), raftapi.ErrUnknownServer)
	c.ExpectError("ChangeMembership([-1 0 1])", c.ChangeIDs(leader, -1, 0, 1), raftapi.ErrUnknownServer)
	c.ExpectError("ChangeMembership([2 0 1 0]) with the voters [0 1 2]", c.ChangeIDs(leader, 2, 0, 1, 0), raftapi.ErrNoChange)

	next := c.Submit(leader)
	c.Expect(next.Index == first.Index+1, "Typed Errors",
		"Start on %v returned index %d before some refused changes, and index %d after them.", leader, first.Index, next.Index)
	c.ExpectConfig(c.Servers, before, "every change was refused")
	c.Settle()
}

// A server goes by a step from the moment that it appends it, and a second change
// has to wait until the last step is committed.
func oneChangeAtATime() {
	c := newChangingCluster(3, 3)
	for _, step := range []raftsim.Step{raftsim.Learning, raftsim.Joint, raftsim.Final} {
		roles := c.AtRest()
		voters := with(roles.Leader, roles.Followers[0], roles.Spares[0])
		_, committed := c.AskConfig(roles.Leader)
		c.Expect(committed, "Latest Configuration", "Configuration on %v calls %q uncommitted, after a later command was applied.", roles.Leader, c.Config())

		leader := c.ChangeUntil(step, voters...)
		config, committed := c.AskConfig(leader)
		c.Expect(!committed, "Latest Configuration", "Configuration on %v calls %q committed, but no other server has it.", leader, config)
		c.ExpectError("ChangeMembership during another change", c.Change(leader, roles.Followers...), raftapi.ErrChangeInProgress)
		c.ExpectConfig(with(leader), config, "the second change was refused")
		c.Heal()
	}
	c.Settle()
}

// New servers that cannot catch up get no vote, so commits go on without them, and
// the leader gives them up. They are down, or only heartbeats reach them.
func learnersHoldNothingUp() {
	const size = 2000
	c := newChangingClusterWith(raftsim.Options{Servers: 5, Founders: 3, CommandSize: size})
	roles := c.AtRest()
	spares, founders := roles.Spares, c.Voters()
	if inTurn("down", "starved") == "starved" {
		c.Fault("no command reaches %s", harness.Names(spares))
		c.Net.Drop(func(m *simnet.Message) bool {
			return m.Size() >= size/2 && (m.To == spares[0].Host || m.To == spares[1].Host)
		})
	} else {
		c.Crash(spares...)
	}

	c.BeginChange(roles.Leader, with(roles.Leader, spares...)...)
	for range 3 {
		sim.Sleep(300 * time.Millisecond)
		c.Commit(founders...)
	}
	c.Crash(spares...)
	c.AwaitChangeEnd()
	c.Settle()
}

// A leader and three learners are four servers of six, but one voter of three.
func learnersDoNotCount() {
	c := newChangingCluster(3, 3)
	spares := c.AtRest().Spares
	leader := c.ChangeUntil(raftsim.Learning, c.Servers...)
	side := with(leader, spares...)
	c.Only(side...)
	c.ExpectNoCommit(leader, "it reaches only learners")
	c.Restart(leader)
	c.ExpectNoElection(side, "only one voter of three is on its side")
	c.Heal()
	c.Settle()
}

// Neither a server that waits to be added nor a learner stands for election.
func onlyVotersCampaign() {
	c := newChangingCluster(3, 2)
	learner, absent := c.Servers[3], c.Servers[4]
	c.Crash(absent) // so the change stays at its first step
	c.Expect(!c.Elect(learner, c.Voters()...), "Only Voters Campaign", "%v became leader before it was added.", learner)

	c.Heal()
	roles := c.AtRest()
	c.BeginChange(roles.Leader, c.Servers...)
	learns := func() bool { return c.ConfigOf(learner).Learners().Has(learner.ID) }
	if !c.Reach(c.Wait(time.Second, learns)) {
		return
	}
	c.Crash(roles.Leader)
	c.Expect(!c.Elect(learner, roles.Followers...), "Only Voters Campaign", "%v became leader while it was a learner.", learner)
	c.Calm()
	c.Settle()
}

// In the joint step, neither all the old voters nor all the new ones can commit or
// elect by themselves.
func jointNeedsBoth() {
	c := newChangingCluster(3, 2)
	roles := c.AtRest()
	sides := []harness.Group{c.Voters(), with(roles.Leader, roles.Spares...)}
	leader := c.ChangeUntil(raftsim.Joint, sides[1]...)
	joint, side := c.ConfigOf(leader), inTurn(sides...)
	const why = "it reaches a majority of only one of the joint sets"
	c.Only(side...)
	c.ExpectNoCommit(leader, why)

	if c.Reach(!slices.ContainsFunc(side, func(s raftsim.Server) bool { return c.ConfigOf(s) != joint })) {
		c.Restart(side...)
		c.ExpectConfig(side, joint, "it went by that before it restarted")
		c.ExpectNoElection(side, why)
	}
	c.Heal()
	c.Settle()
}

// A new leader finds a joint step in its log. It must commit that before the next.
func inheritedJointStep() {
	c := newChangingCluster(3, 2)
	roles := c.AtRest()
	voters := with(roles.Leader, roles.Spares...)
	leader := c.ChangeUntil(raftsim.Joint, voters...)
	sim.Sleep(20 * time.Millisecond) // for a design that saves in the background
	c.Restart(leader)
	if c.Reach(c.Elect(leader, roles.Followers[0], roles.Spares[0]) && c.ConfigOf(leader).Learners() == 0) {
		c.Only(voters...)
		c.ExpectNoCommit(leader, "no other old voter has the joint step")
	}
	c.Heal()
	c.Settle()
}

// At each step the leader crashes, or all servers do, before or after others have
// heard of it. Whoever leads next brings the change to an end.
func changeOutlivesLeader() {
	c := newChangingCluster(3, 2)
	for _, step := range []raftsim.Step{raftsim.Learning, raftsim.Joint, raftsim.Final} {
		for _, heard := range []bool{false, true} {
			roles := c.AtRest()
			leader := c.ChangeUntil(step, with(sim.Pick(c.Random, c.Voters()...), roles.Spares...)...)
			if heard {
				c.Heal()
				c.Wait(time.Second, func() bool { return c.ConfigOf(roles.Followers[0]) == c.ConfigOf(leader) })
			}
			c.Partition()
			if inTurn("the leader", "all") == "all" {
				c.Restart(c.Servers...)
			} else {
				c.Crash(leader)
			}
			c.Only(c.Except(leader)...)
			c.AwaitChangeEnd()
			c.Calm()
		}
	}
	c.Settle()
}

// A leader that is cut off begins a change, which a later leader's entries or
// snapshot replace. It goes by the old voters again, also if it has taken a snapshot
// meanwhile, and leads them.
func overwrittenChange() {
	c := newChangingCluster(3, 0)
	roles := c.AtRest()
	old, kept, dropped := roles.Leader, roles.Followers[0], roles.Followers[1]
	before := c.Config()
	c.Isolate(old)
	c.BeginChange(old, old, kept)
	c.CommitMany(3, kept, dropped)
	switch inTurn("own snapshot", "leader's snapshot", "no snapshot") {
	case "own snapshot":
		step, _ := c.AskConfig(old)
		c.SnapshotNow(old)
		after, _ := c.AskConfig(old)
		c.Expect(after == step, "Latest Configuration", "%v went by %q, took a snapshot below that entry, and goes by %q.", old, step, after)
	case "leader's snapshot":
		c.SnapshotNow(kept, dropped)
	}

	c.Only(old, kept)
	c.Commit(old, kept)
	c.ExpectConfig(with(old), before, "its change was overwritten")
	c.Partition()
	c.Restart(old)
	c.ExpectConfig(with(old), before, "its change was overwritten before it restarted")
	c.Only(old, dropped)
	c.Commit(old, dropped)
}

// Once a change is compacted away, servers know of it only from their own snapshots
// or from the leader's.
func snapshotCarriesConfig() {
	c := newChangingClusterWith(raftsim.Options{Servers: 5, Founders: 3, SnapshotEvery: snapshotEvery})
	roles := c.AtRest()
	laggard := roles.Followers[0]
	c.Isolate(laggard)
	c.Reconfigure(c.Servers...)
	c.CommitMany(3*snapshotEvery, c.Except(laggard)...)
	c.Heal()
	c.Commit()
	c.ExpectConfig(c.Servers, c.Config(), "it has applied a later command")

	c.Only(roles.Followers...)
	c.Restart(c.Servers...)
	c.ExpectConfig(c.Servers, c.Config(), "it went by that before it restarted")
	c.ExpectNoElection(roles.Followers, "only two voters of five are on its side")
	c.Heal()
	c.Commit()
}

// A leader sends its snapshot while a change is in its log, and the change is then
// overwritten. The snapshot must not have carried it.
func snapshotBelowChange() {
	c := newChangingClusterWith(raftsim.Options{Servers: 5, Founders: 5, SnapshotEvery: snapshotEvery})
	laggard := c.AtRest().Followers[0]
	before := c.Config()
	c.Isolate(laggard)
	c.SlowTimers(laggard) // or its rising term could depose the leader
	c.CommitMany(3*snapshotEvery, c.Except(laggard)...)
	c.SlowTimers()

	leader := c.Leader(c.Except(laggard)...)
	rest := c.Except(leader, laggard)
	c.Partition(with(leader, laggard), rest)
	c.BeginChange(leader, c.Except(rest[0])...)
	c.Reach(c.Wait(time.Second, func() bool { return c.Applied(laggard) >= snapshotEvery }))
	c.Commit(rest...)
	c.Heal()
	c.Commit()
	c.ExpectConfig(c.Servers, before, "the change was overwritten")
}

// Changes are cut short at random steps, by splits and restarts.
func improvisedChanges() {
	c := newChangingClusterWith(raftsim.Options{Servers: 5, Founders: 3, SnapshotEvery: inTurn(0, 2)})
	c.ImproviseChanges(8)
	c.Calm()
	c.Settle()
}

// Changes and commands keep coming under every kind of fault.
func membershipStorm() {
	const span = 15 * time.Second
	random, servers := sim.NewRand("options"), randomSize()
	c := newChangingClusterWith(raftsim.Options{
		Servers: servers, Founders: 1 + random.IntN(servers), SnapshotEvery: sim.Pick(random, 0, 1, snapshotEvery),
	})
	c.StartStorm(harness.AllFaults, harness.Partitions)
	c.ChangeAtRandom(40, span)
	c.Load(150, span)
	c.Calm()
	c.Settle()
}
