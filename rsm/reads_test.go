package rsm_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestReads(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OldLeader", Seeds: 2, Run: oldLeader},
		{Name: "MachineLags", Seeds: 2, Run: machineLags},
		{Name: "ReadStorm", Seeds: 4, Run: readStorm},
	}...)
}

// A leader has been replaced, and does not know. The answers that confirm an earlier
// read are still on their way to it, and say nothing about a later one.
func oldLeader() {
	c := newCluster(3, noSnapshots)
	c.succeed(c.submit)
	c.succeed(c.read)
	c.expectSuccess(5, c.read)
	old := c.Leader()
	for _, follower := range c.Except(old) {
		c.HoldMessages(follower, old)
	}
	c.read(old)
	sim.Sleep(5 * time.Millisecond)
	c.Isolate(old)
	c.succeed(c.submit, c.Except(old)...)
	late := c.read(old)
	sim.Sleep(5 * time.Millisecond)
	c.ReleaseAll()
	_ = late.await() // any error will do
	c.finish()
}

// After a restart, a new leader knows what is committed well before its slow machine
// has applied it all again.
func machineLags() {
	c := newCluster(3, noSnapshots)
	c.succeed(c.submit)
	c.expectSuccess(20, c.submit)
	c.audit.slowness = 10 * time.Millisecond
	c.Restart(c.all()...)
	c.succeed(c.read)
	c.finish()
}

func readStorm() {
	c := newCluster(3, noSnapshots)
	c.weather(harness.AllFaults, harness.Partitions, c.submit, c.read)
}
