package rsm_test

import (
	"errors"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestSubmit(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ManyAtOnce", Seeds: 2, Run: manyAtOnce},
		{Name: "AppliedBeforeWaiting", Seeds: 2, Run: appliedBeforeWaiting},
	}...)
}

func TestLostLeadership(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "EntryIsOverwritten", Seeds: 3, Run: entryIsOverwritten},
		{Name: "NothingIsApplied", Seeds: 1, Run: nothingIsApplied},
		{Name: "EntrySurvives", Seeds: 2, Run: entrySurvives},
		{Name: "Storm", Seeds: 6, Run: storm},
	}...)
}

// Each call gets its own command's result. Followers refuse, and apply all the same.
func manyAtOnce() {
	c := newCluster(3, noSnapshots)
	c.succeed(c.submit)
	c.expectSuccess(20, c.submit)
	leader := c.Leader()
	follower := c.Rest(leader)[0]
	if err := c.submit(follower).await(); !errors.Is(err, rsm.ErrNotLeader) && c.Leader() == leader {
		sim.Fail("Honest Errors", "Submit on %v, a follower, returned the error %v; want ErrNotLeader.", follower, err)
	}
	c.finish()
}

// Goroutines are held up now and then, so a command is sometimes applied before its
// Submit has gone on from Start.
func appliedBeforeWaiting() {
	c := newCluster(3, noSnapshots)
	c.succeed(c.submit)
	sim.SetStalls(8, 8*time.Millisecond)
	for range 60 {
		c.expectSuccess(4, c.submit)
	}
	c.finish()
}

// Calls wait on an old leader when other commands are applied at their indexes.
func entryIsOverwritten() {
	c := newCluster(3, noSnapshots)
	for range 2 {
		c.succeed(c.submit)
		old := c.Leader()
		c.Isolate(old)
		c.submit(old)
		for range 3 {
			c.succeed(c.submit, c.Except(old)...)
		}
		late := c.submit(old)
		sim.Sleep(5 * time.Millisecond)
		c.Heal()
		_ = late.await() // any error will do
	}
	c.finish()
}

// A leader is cut off for good, and so never hears that it has been replaced. Then one
// is deposed, and nobody submits anything more. Either way Submit must give up.
func nothingIsApplied() {
	c := newCluster(3, noSnapshots)
	for _, heals := range []bool{false, true} {
		c.succeed(c.submit)
		old := c.Leader()
		c.Isolate(old)
		call := c.submit(old)
		if c.Leader(c.Except(old)...); heals {
			c.Heal()
		}
		_ = call.await() // any error will do
		c.Heal()
	}
	c.finish()
}

// The followers get a command, but their leader does not hear so before it is deposed.
// The next leader commits the command.
func entrySurvives() {
	c := newCluster(3, noSnapshots)
	c.succeed(c.submit)
	old := c.Leader()
	for _, follower := range c.Except(old) {
		c.Cut(follower, old)
	}
	call := c.submit(old)
	sim.Sleep(150 * time.Millisecond)
	c.Isolate(old)
	c.Leader(c.Except(old)...)
	c.Heal()
	_ = call.await() // it may succeed or not, but must not deny the command
	c.finish()
}

func storm() {
	c := newCluster(3, noSnapshots)
	c.weather(harness.AllFaults, harness.Partitions, c.submit)
}
