package shardctrler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestFaults(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LostReplies", Seeds: 1, Run: lostReplies},
		{Name: "OldRequestsReturn", Seeds: 1, Run: oldRequestsReturn},
		{Name: "OldLeader", Seeds: 2, Run: oldLeader},
		{Name: "RestartAll", Seeds: 2, Run: restartAll},
		{Name: "Storm", Seeds: 16, Run: storm},
	}...)
}

// retryAround loses the replies to a Join, a Move and a Leave, and undoes each.
// They are tried again after something has happened.
func (c *cluster) retryAround(something func()) {
	c.Observer().Join(1, 2, 3)
	c.NewAdmin().LoseReply(c.JoinCall(4))
	c.Observer().Leave(4)
	c.NewAdmin().LoseReply(shardsim.LeaveCall(3))
	c.Observer().Join(3)
	c.Observer().Move(0, 1)
	c.NewAdmin().LoseReply(shardsim.MoveCall(0, 2))
	c.Observer().Move(0, 3)
	something()
	c.Finish()
}

// A change takes effect, but its client does not hear, and sends it again.
func lostReplies() { newLenientCluster().retryAround(func() {}) }

// Copies of a client's requests arrive after it has gone on to later ones.
func oldRequestsReturn() {
	c := newLenientCluster()
	admin := c.NewAdmin()
	admin.Join(1, 2)
	copies := c.CopyRequests(admin.Machine, c.Leader())
	admin.Join(3)
	admin.Move(0, 1)
	admin.Move(0, 2)
	copies.Stop()
	admin.Leave(3)
	c.Release(copies)
	sim.Sleep(time.Second)
	c.Finish()
}

// A server that still thinks it leads takes changes that others overwrite, and is
// asked for the latest configuration, also by a number that it has not seen.
func oldLeader() {
	c := newLenientCluster()
	early, late, reader, poller := c.NewAdmin(), c.NewAdmin(), c.NewAdmin(), c.NewAdmin()
	c.Observer().Join(1)
	for _, admin := range []*shardsim.Admin{early, late, reader, poller} {
		admin.Query(-1)
	}
	old := c.Leader()
	rest := c.Rest(old)
	c.Isolate(old)
	early.Begin(c.JoinCall(2))
	c.Observer().Reach(rest...)
	c.Leader(rest...)
	for gid := 3; gid <= 6; gid++ {
		c.Observer().Join(gid)
	}
	reader.Begin(shardsim.QueryCall(-1))
	poller.Begin(shardsim.QueryCall(3))
	late.Begin(c.JoinCall(7))
	sim.Sleep(5 * time.Millisecond)
	c.Finish()
}

// The history outlives a power cut, and so does what the servers know of each client.
// On even seeds long names fill the log first, for a design that takes snapshots.
func restartAll() {
	c := newLenientCluster()
	c.retryAround(func() {
		if sim.Seed()%2 == 0 {
			large := c.JoinCall(5)
			large.Groups[5][0] = strings.Repeat("long-name-", 1000)
			c.Observer().Do(large)
			c.Observer().Leave(5)
		}
		c.ReadHistory()
		c.Restart(c.Servers...)
		c.Observer().Query(-1)
	})
}

func storm() {
	const lasts = 5 * time.Second
	c := newLenientCluster()
	c.Leader()
	c.StartWork(3, 16, lasts)
	c.StartStorm(harness.AllFaults, sim.Pick(c.Random, harness.BadNetwork, harness.Partitions, harness.Crashes))
	sim.Sleep(lasts)
	c.Finish()
}
