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
		{Name: "RestartAnySubset", Seeds: 2, Run: restartAnySubset},
		{Name: "TermSurvives", Seeds: 2, Run: termSurvives},
		{Name: "VoteSurvives", Seeds: 3, Run: voteSurvives},
		{Name: "OnlyCopySurvives", Seeds: 4, Run: onlyCopySurvives},
		{Name: "OverwriteSurvives", Seeds: 2, Run: overwriteSurvives},
		{Name: "PowerCutAtCommit", Seeds: 3, Run: powerCutAtCommit},
		{Name: "ImprovisedWithCrashes", Seeds: 8, Run: improvisedWithCrashes},
		{Name: "CrashStorm", Seeds: 8, Run: crashStorm},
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
	old := c.Leader()
	c.Isolate(old)
	leader := c.Leader(c.Except(old)...)
	follower := c.Except(old, leader)[0]
	c.Partition(harness.Group{leader, follower}, harness.Group{old, follower})
	c.Wait(time.Second, func() bool { return c.Term(old) >= c.Term(follower) })

	c.Partition()
	for range 2 {
		terms := []int{c.Term(c.Servers[0]), c.Term(c.Servers[1]), c.Term(c.Servers[2])}
		sim.Sleep(20 * time.Millisecond) // for a design that saves in the background
		c.Restart(c.Servers...)
		sim.Sleep(time.Millisecond)
		for id, s := range c.Servers {
			c.Expect(c.Term(s) >= terms[id], "Durable Term",
				"%v reported term %d, restarted, and reports term %d.", s, terms[id], c.Term(s))
		}
		sim.Sleep(3 * time.Second)
	}
	c.Heal()
	c.Commit()
}

// A server votes, restarts, and is asked by a second candidate of the same term.
func voteSurvives() {
	c := newCluster(3)
	a, b, voter := c.Servers[0], c.Servers[1], c.Servers[2]
	c.SlowTimers(b, voter)
	first, aAsked := c.Campaign(a, voter)
	c.SlowTimers(a, voter)
	second, bAsked := c.Campaign(b, voter)
	c.SlowTimers(a, b, voter)
	c.Partition()
	if !aAsked || !bAsked || c.Term(a) != c.Term(b) {
		c.NotReached()
	}

	c.Answer(first, a, voter)
	c.Restart(voter)
	c.SlowTimers(a, b, voter)
	c.Answer(second, b, voter)
	c.Calm()
	c.Commit()
}

// A command commits on two servers of three. One of them restarts at once, and
// is then the only one in a majority that has it.
func onlyCopySurvives() {
	c := newCluster(3)
	c.Commit()
	leader := c.Leader()
	follower, unaware := c.Except(leader)[0], c.Except(leader)[1]
	c.Isolate(unaware)
	command := c.Submit(leader)
	if !c.Wait(2*time.Second, command.Committed) {
		c.NotReached()
	}

	c.Crash(leader, follower)
	survivor := harness.Group{leader, follower}[sim.Seed()%2]
	c.Start(survivor)
	c.Only(survivor, unaware)
	c.Commit(survivor, unaware)
	c.Calm()
	c.Commit()
}

// An old leader's entry is replaced by one that leaves its log as long as before.
// It restarts, and is then the only one in a majority with the new entry.
func overwriteSurvives() {
	c := newCluster(3)
	c.Commit()
	old := c.Leader()
	next, unaware := c.Except(old)[0], c.Except(old)[1]
	c.Isolate(old)
	c.Submit(old)
	if !c.Elect(next, unaware) {
		c.NotReached()
	}
	command := c.Submit(next)
	c.GiveFloor(next, harness.Group{old}, 3*time.Second, command.Committed)

	c.Crash(next, old)
	c.Start(old)
	c.Only(old, unaware)
	c.Commit(old, unaware)
	c.Calm()
	c.Commit()
}

// The power fails everywhere at the instant that a command is first applied, and
// only a majority comes back.
func powerCutAtCommit() {
	c := newCluster(sim.Pick(sim.NewRand("size"), 3, 5))
	for range 6 {
		c.Net.Conditions.MaxLatency = 10 * time.Millisecond
		command := c.Submit(c.Leader())
		c.OnApply = func(raftsim.Server, raftsim.ApplyMsg) {
			if command.Committed() {
				c.Crash(c.Servers...)
			}
		}
		c.Wait(2*time.Second, command.Committed)
		c.OnApply = nil
		c.Crash(c.Servers...)

		majority := c.Others()[:c.Majority()]
		c.Start(majority...)
		c.Commit(majority...)
		c.Calm()
	}
	c.Commit()
}

// Figure 8 at random: leaders are heard by a few servers, and servers restart.
func improvisedWithCrashes() {
	c := newCluster(sim.Pick(sim.NewRand("size"), 3, 3, 5))
	c.Improvise(15, harness.AllFaults)
	c.Calm()
	c.Commit()
}

// Commands keep coming while servers crash at the worst moments.
func crashStorm() {
	c := newCluster(randomSize())
	c.StartStorm(harness.AllFaults, harness.Crashes)
	c.Load(400, 20*time.Second)
	c.Calm()
	c.Commit()
}
