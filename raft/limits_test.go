//go:build slow

package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim/simtest"
)

// A real cluster needs these of the reference. The lab does not ask them of students.
func TestLimits(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LargeCommandsTravelInSmallBatches", Seeds: 1, Run: largeCommandsTravelInSmallBatches},
		{Name: "LongLogSurvivesRestarts", Seeds: 1, Run: longLogSurvivesRestarts},
		{Name: "StarvedLearnerIsGivenUp", Seeds: 1, Run: starvedLearnerIsGivenUp},
		{Name: "SlowLearnerIsAwaited", Seeds: 1, Run: slowLearnerIsAwaited},
	}...)
}

func largeCommandsTravelInSmallBatches() {
	c := raftsim.New(makeRaft, raftsim.Options{Servers: 3, CommandSize: 600 << 10})
	c.Net.Drop(func(m *simnet.Message) bool { return m.Size() > 2<<20 })
	leader, followers := settle(c)
	c.Crash(followers[0])
	c.CommitMany(5, leader, followers[1])
	c.Start(followers[0])
	c.Commit()
}

// The first restart rewrites the log in several records, and the second reads them.
func longLogSurvivesRestarts() {
	c := newCluster(3)
	c.SubmitMany(c.Leader(), 600)
	for range 2 {
		c.Commit()
		c.Restart(c.Servers...)
	}
	c.Commit()
}

// The learner answers every heartbeat, but no command reaches it.
func starvedLearnerIsGivenUp() {
	const size = 2000
	c := newChangingClusterWith(raftsim.Options{Servers: 4, Founders: 3, CommandSize: size})
	roles, founders := c.AtRest(), c.Voters()
	learner := roles.Spares[0]
	c.Net.Drop(func(m *simnet.Message) bool { return m.Size() >= size/2 && m.To == learner.Host })
	c.BeginChange(roles.Leader, with(learner, founders...)...)
	awaitChange(c)
	c.Expect(!c.Config().Voters.Has(learner.ID), "Progress", "%v votes without the log", learner)
}

// The learner needs longer than the leader's patience to catch up, but gains all the time.
func slowLearnerIsAwaited() {
	c := newChangingCluster(3, 1)
	roles, founders := c.AtRest(), c.Voters()
	learner := roles.Spares[0]
	c.SubmitMany(roles.Leader, 4000)
	c.Commit(founders...)
	c.SlowDisks(800*time.Millisecond, learner)
	c.BeginChange(roles.Leader, with(learner, founders...)...)
	awaitChange(c)
	c.Expect(c.Config().Voters.Has(learner.ID), "Progress", "%v was given up while it was catching up", learner)
}

func awaitChange(c *raftsim.Cluster) {
	c.Await("the learning step to be applied", func() bool { return c.Config().Changing() })
	c.AwaitChangeEnd()
}
