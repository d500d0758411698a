package kvraft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestExactlyOnce(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LostReply", Seeds: 1, Run: lostReply},
		{Name: "RetryAtNewLeader", Seeds: 1, Run: retryAtNewLeader},
		{Name: "TwiceInTheLog", Seeds: 1, Run: twiceInTheLog},
		{Name: "SlowCommit", Seeds: 1, Run: slowCommit},
		{Name: "OldRequestReturns", Seeds: 1, Run: oldRequestReturns},
		{Name: "LossyNetwork", Seeds: 4, Run: lossyNetwork},
	}...)
}

// retryAround loses the replies to an Append and to a Put. Each is tried again after
// something has happened, and after another client has overwritten the Put.
func (c *cluster) retryAround(something func()) {
	appender, putter := c.NewClient(), c.NewClient()
	appender.LoseReply(c.Write(models.Append, "a"))
	putter.LoseReply(c.Write(models.Put, "b"))
	c.Observer().Put("b")
	c.Observer().Get("b")
	something()
	appender.Reach(c.Servers...)
	putter.Reach(c.Servers...)
	c.Settle()
	c.ReadKeys()
}

// A write takes effect, but its client does not hear, and sends it again.
func lostReply() {
	c := newCluster(3, noSnapshots)
	c.retryAround(func() {})
	c.Finish()
}

// The retry goes to a server that only saw the first attempt in its log.
func retryAtNewLeader() {
	c := newCluster(3, noSnapshots)
	c.retryAround(func() { c.Crash(c.replaceLeader()) })
	c.Finish()
}

// A second copy of a request arrives before the first is committed.
func twiceInTheLog() {
	c := newCluster(3, noSnapshots)
	client := c.NewClient()
	for range 2 {
		client.Warm("a")
		leader := c.group.Leader()
		for _, follower := range c.Except(leader) {
			c.HoldMessages(follower, leader)
		}
		copies := c.CopyRequests(client.Machine, leader)
		op := client.Begin(c.Write(models.Append, "a"))
		sim.Sleep(10 * time.Millisecond)
		c.Release(copies)
		sim.Sleep(10 * time.Millisecond)
		c.ReleaseAll()
		op.Await()
		client.Get("a")
	}
	c.Finish()
}

// A commit takes so long that handlers give up, and the clerk tries again. Then all its
// attempts commit, with nobody waiting for most of them.
func slowCommit() {
	c := newCluster(3, noSnapshots)
	client := c.NewClient()
	client.Warm("a")
	leader := c.group.Leader()
	for _, follower := range c.Except(leader) {
		c.HoldMessages(follower, leader)
	}
	client.Begin(c.Write(models.Append, "a"))
	sim.Sleep(5 * time.Second)
	c.Finish()
}

// Copies of a client's requests arrive after it has gone on to later ones.
func oldRequestReturns() {
	c := newCluster(3, noSnapshots)
	client := c.NewClient()
	client.Warm("a")
	copies := c.CopyRequests(client.Machine, c.group.Leader())
	client.Append("a")
	client.Put("b")
	copies.Stop()
	client.Put("b")
	client.Append("a")
	c.Release(copies)
	sim.Sleep(time.Second)
	c.Finish()
}

// Requests and replies are lost, late and doubled.
func lossyNetwork() {
	newCluster(3, noSnapshots).weather(harness.Stalls, harness.BadNetwork)
}
