package kvraft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestShortcuts(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ReadsSkipTheLog", Seeds: 1, Run: readsSkipTheLog},
		{Name: "ClerksFollowHints", Seeds: 2, Run: clerksFollowHints},
	}...)
}

// Reads write nothing to any disk. That they are still right is for the other parts.
func readsSkipTheLog() {
	const reads, savesBudget = 40, 10
	servicesim.Need[raftapi.Reader](new(raft.Raft), "this needs a Raft with ReadIndex")
	c := newCluster(3, noSnapshots)
	c.Observer().Put("a")
	c.Observer().Get("a")
	sim.Sleep(time.Second)
	leader := c.group.Leader()
	before := leader.Disk.Work.Flushes
	for range reads {
		c.Observer().Get("a")
	}
	if saves := leader.Disk.Work.Flushes - before; saves > savesBudget {
		sim.Fail("Reads Skip the Log", "%v saved %d times during %d calls of Get; the budget is %d.", leader, saves, reads, savesBudget)
	}
	c.Finish()
}

// A new clerk needs one wrong guess to find the leader, wherever that is, and then
// stays with it.
func clerksFollowHints() {
	servicesim.Need[raftapi.LeaderHinter](new(raft.Raft), "this needs a Raft with Leader")
	c := newCluster(7, noSnapshots)
	for _, leader := range (harness.Group{c.Servers[2], c.Servers[5]}) {
		c.group.Leader()
		c.group.Promote(leader)
		c.Observer().Put("a")
		sim.Sleep(500 * time.Millisecond)
		for range 3 {
			c.countWrongGuesses(c.NewClient(), c.group.Leader())
		}
		sim.Sleep(500 * time.Millisecond)
	}
	c.Finish()
}

func (c *cluster) countWrongGuesses(client *servicesim.StoreClient, leader *harness.Machine) {
	term, guesses := c.group.Term(leader), 0
	client.Host.OnSend = func(m *simnet.Message) {
		if m.To != leader.Host {
			guesses++
		}
	}
	for range 3 {
		client.Put("a")
	}
	if guesses > 1 && c.group.Leads(leader) && c.group.Term(leader) == term {
		sim.Fail("Leader Hints", "%v sent %d requests to followers during three writes, though all of them know that %v leads. The budget is 1.",
			client, guesses, leader)
	}
}
