package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestPersistence(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "RestartAll", Seeds: 2, Run: restartAll},
		{Name: "RestartAlone", Seeds: 1, Run: restartAlone},
		{Name: "RestartAnySubset", Seeds: 2, Run: restartAnySubset},
		{Name: "TermSurvives", Seeds: 6, Run: termSurvives},
		{Name: "VoteSurvives", Seeds: 6, Run: voteSurvives},
		{Name: "OnlyCopySurvives", Seeds: 4, Run: onlyCopySurvives},
		{Name: "OverwriteSurvives", Seeds: 3, Run: overwriteSurvives},
		{Name: "SlowDisks", Seeds: 6, Run: slowDisks},
		{Name: "ImprovisedWithCrashes", Seeds: 16, Run: improvisedWithCrashes},
		{Name: "CrashStorm", Seeds: 10, Run: crashStorm},
	}...)
}

// The log outlives a power cut of the whole cluster.
func restartAll() {
	c := newCluster(3)
	for range 3 {
		c.CommitMany(5)
		c.Restart(c.Servers...)
	}
	c.Commit()
}

// So does that of a lone server, at the instant that it applies a command. That it
// can do so before any crash is for the earlier parts to demand.
func restartAlone() {
	c := newCluster(1)
	if !c.Reach(c.Wait(harness.Budget, submitAlone(c).Committed)) {
		return
	}
	for range 3 {
		c.Restart(c.Servers...)
		c.Commit()
	}
}

// Any servers may crash, and any majority that is up goes on.
func restartAnySubset() {
	c := newCluster(5)
	for range 8 {
		order := c.Others()
		c.Crash(order[c.Random.IntN(5):]...)
		up := c.Others()[:3]
		c.Start(up...)
		c.Only(up...)
		c.CommitMany(3, up...)
	}
	c.Calm()
	c.Commit()
}

// A term survives a crash, whether it came from a timeout, a request or a reply.
func termSurvives() {
	c := newCluster(3)
	speaker, listener := inTurn(leadersOfTwoTerms, leadersOfTwoLogs, staleCandidateAhead)(c)
	if inTurn(true, false) {
		speaker, listener = listener, speaker
	}
	c.Spotlight(speaker)
	c.Reach(c.GiveFloor(speaker, harness.Group{listener}, 3*time.Second, func() bool { return c.Term(speaker) == c.Term(listener) }))
	expectTermsToSurvive(c)
}

func expectTermsToSurvive(c *raftsim.Cluster) {
	c.Partition()
	c.TrueClocks(c.Servers...)
	terms := []int{c.Term(c.Servers[0]), c.Term(c.Servers[1]), c.Term(c.Servers[2])}
	sim.Sleep(20 * time.Millisecond) // for a design that saves in the background
	c.Restart(c.Servers...)
	sim.Sleep(time.Millisecond)
	for id, s := range c.Servers {
		c.Expect(c.Term(s) >= terms[id], "Durable Term", "%v reported term %d, restarted, and reports term %d.", s, terms[id], c.Term(s))
	}
	c.Heal()
	c.Commit()
}

// The next three return two servers that are in different terms.

func leadersOfTwoTerms(c *raftsim.Cluster) (a, b raftsim.Server) {
	old, followers := settle(c)
	c.Reach(c.Crown(followers[0], followers[1]))
	return old, followers[0]
}

func leadersOfTwoLogs(c *raftsim.Cluster) (a, b raftsim.Server) {
	old, holders := leaveStale(c, 1)
	c.Reach(c.Crown(holders[1], holders[0]))
	return old, holders[1]
}

func staleCandidateAhead(c *raftsim.Cluster) (a, b raftsim.Server) {
	stale, holders := leaveStale(c, 0)
	c.Spotlight(stale)
	c.Wait(7*time.Second, func() bool { return c.Term(stale) >= c.Term(holders[1])+3 })
	return stale, holders[1]
}

// A voter crashes as its vote leaves. It and the candidate restart, and are asked by
// a rival of the same term. The voter may have been in that term before it voted.
func voteSurvives() {
	c := newCluster(3)
	a, b, voter := castInTurn(c)
	learnsTermFirst := inTurn(false, true)
	if learnsTermFirst {
		c.Reach(c.Crown(voter, a, b))
		c.Deliver(voter, harness.Group{a, b}, 4, time.Second)
	}
	first, second, _ := startRivals(c, a, b, voter)
	if learnsTermFirst {
		c.Spotlight(voter)
		c.GiveFloor(voter, harness.Group{b}, time.Second, func() bool { return c.Term(voter) >= second.Term })
	}
	c.SlowDisks(time.Millisecond, voter)
	sim.Go(func() { c.CrashAt(voter, harness.AfterSend, fewHeartbeats) })
	c.Reach(c.Canvass(first, voter))
	c.RestartForVote(a, voter)
	c.Canvass(second, voter, a)
	c.Calm()
	c.Commit()
}

// A command commits on two servers of three. One of them restarts at once, and
// is then the only one in a majority that has it.
func onlyCopySurvives() {
	c := newCluster(3)
	unaware, holders := leaveStale(c, inTurn(0, 0, 5, 5))
	survivor := inTurn(holders...)
	c.Crash(holders...)
	c.Start(survivor)
	challenge(c, unaware, survivor)
}

// An old leader's entries are replaced, which may leave its log as long as before.
// It restarts, and is then the only one in a majority with the new entry.
func overwriteSurvives() {
	c := newCluster(3)
	old, unaware := overwrite(c, inTurn(1, 2, 4))
	c.Restart(old)
	goOnWith(c, old, unaware)
}

// Messages outrun saves, the leader's or the followers'. A power cut at the instant
// that a command is first applied must still leave it on the disks of every majority.
func slowDisks() {
	c := newCluster(sim.Pick(sim.NewRand("size"), 3, 3, 5))
	c.Commit()
	leader := c.Leader()
	c.ProbePowerCuts(5, func() {
		slow := inTurn(c.Servers, harness.Group{leader}, c.Except(leader))
		c.SlowDisks(sim.Pick(c.Random, 15*time.Millisecond, 30*time.Millisecond), slow...)
		if inTurn(true, true, true, false, false, false) {
			c.Isolate(c.Others(leader)[c.Majority()-1:]...)
		}
		c.Load(30, 2*time.Second)
	})
}

// Figure 8 at random: leaders are heard by a few servers, and servers restart.
func improvisedWithCrashes() {
	c := newCluster(inTurn(3, 3, 5))
	c.ProbePowerCuts(3, func() { c.Improvise(12, harness.AllFaults) })
}

// Commands keep coming while servers crash at the worst moments.
func crashStorm() {
	c := newCluster(randomSize())
	c.ProbePowerCuts(2, func() {
		c.SlowDisks(sim.Pick(c.Random, 0, 0, 3*time.Millisecond), c.Others()[c.Random.IntN(len(c.Servers)):]...)
		c.StartStorm(harness.AllFaults, harness.Crashes)
		c.Load(150, 15*time.Second)
	})
}
