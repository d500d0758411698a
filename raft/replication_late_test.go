package raft_test

// The scenarios of TestReplication in which messages or entries arrive late.

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// Old appends arrive again after a newer one was acknowledged, and must cut nothing
// off. They may be heartbeats, or hold an entry that is or is not known to be committed.
func lateAppend() {
	c := newCluster(3)
	leader, followers := settle(c)
	b, unaware := followers[0], followers[1]
	c.Only(leader, b)
	if inTurn(true, false, false) {
		c.Cut(b, leader)
	}
	old := c.CopyRequests(leader, b)
	c.Submit(leader)
	sim.Sleep(inTurn(fewHeartbeats, fewHeartbeats, 15*time.Millisecond))
	old.Stop()
	c.Reach(c.CommitWith(leader, b))
	c.Release(old)
	goOnWith(c, b, unaware)
}

// A follower's acknowledgements are lost while it learns of commits, so the next
// append starts below its commit index and ends above.
func resentAppend() {
	c := newCluster(3)
	leader, unheard := loseAcks(c)
	resend(c, leader, unheard)
}

// loseAcks commits some commands while one follower's replies are lost.
func loseAcks(c *raftsim.Cluster) (leader, unheard raftsim.Server) {
	leader, followers := settle(c)
	unheard = followers[0]
	c.Cut(unheard, leader)
	c.TrueClocks(unheard)
	c.SubmitMany(leader, 3)
	sim.Sleep(2 * fewHeartbeats)
	return leader, unheard
}

// resend checks either that the follower can take a further command from the same
// leader, or that it has that command once it has acknowledged it.
func resend(c *raftsim.Cluster, leader, follower raftsim.Server) {
	if inTurn(false, true) {
		goOnWith(c, leader, follower)
		return
	}
	c.Reach(c.CommitWith(leader, follower))
	challenge(c, c.Except(leader, follower)[0], follower)
}

// Acknowledgements arrive after the leader's log has grown, and perhaps after it has
// sent more. Each vouches only for its own request, however many of them there are.
func lateAck() {
	c := newCluster(3)
	leader, followers := settle(c)
	c.Only(leader, followers[0])
	acks := c.HoldMessages(followers[0], leader)
	c.SubmitMany(leader, inTurn(1, 2))
	sim.Sleep(fewHeartbeats)
	c.Reach(acks.Held() > 0)

	c.Isolate(leader)
	c.SubmitMany(leader, 6)
	sim.Sleep(inTurn(20*time.Millisecond, 20*time.Millisecond, fewHeartbeats, fewHeartbeats))
	c.Release(acks)
	goOnWith(c, followers...)
}

// Many refusals of one append arrive together, before or after the follower has
// caught up. They are reason to back up only once.
func lateRefusals() {
	c := newCluster(3)
	old, leader, behind := c.Servers[0], c.Servers[1], c.Servers[2]
	c.Reach(c.Crown(old, leader) && c.CommitWith(old, leader) && c.Crown(leader, old))
	c.Only(leader, behind)
	refusals := c.HoldMessages(behind, leader)
	sim.Sleep(4 * fewHeartbeats)
	refusals.Stop()
	if inTurn(false, true) {
		c.CommitWith(leader, behind)
	}
	goOnWith(c, leader, behind)
}

// A follower acknowledges entries that are then overwritten on its leader. When
// that server leads again, neither a late acknowledgement nor the memory of one
// says anything about its new entries.
func ackFromEarlierReign() {
	c := newCluster(5)
	a, followers := settle(c)
	b, rival, voters := followers[0], followers[1], followers[2:]
	c.Only(a, b)
	acks := c.HoldMessages(b, a)
	if inTurn(false, true) {
		c.Release(acks)
	}
	burst := inTurn(1, 1, 8, 8) // single appends may overtake each other, and a first one may be all that is sent
	for range 8 / burst {
		c.SubmitMany(a, burst)
		sim.Sleep(2 * time.Millisecond)
	}
	sim.Sleep(fewHeartbeats)
	acks.Stop()

	if c.Reach(c.Crown(rival, voters...) && c.CommitWith(rival, a, voters[0]) && c.Crown(a, voters...)) {
		c.Only(a, voters[0])
		c.Submit(a)
		sim.Sleep(fewHeartbeats)
		c.Release(acks)
		c.Submit(a)
		sim.Sleep(fewHeartbeats)
	}
	goOnWith(c, b, rival, voters[1])
}

// A request is refused for its old term when its sender leads again. The refusal
// bears the current term, but says nothing about the follower's log.
func requestFromEarlierReign() {
	c := newCluster(3)
	a, followers := settle(c)
	b, rival := followers[0], followers[1]
	c.Only(a, b)
	old := c.HoldRequests(a, b)
	c.Submit(a)
	c.Reach(c.Keep(old, time.Second) && c.Crown(rival, b) && c.CommitWith(rival, a) && c.Crown(a, rival))
	c.CommitWith(a, b)
	goOnWith(c, a, b)
}

// The handlers of an old leader's appends stall, and a new leader's get in first.
// They must not go on to replace what that one has committed.
func stalledFollower() {
	const longestStall = 4 * time.Second
	c := newCluster(5)
	for range sim.NewSeries(sim.Faults).Take(3) {
		old, followers := settle(c)
		slow, next, voters := followers[0], followers[1], followers[2:]
		c.Only(old, slow)
		appends := c.HoldRequests(old, slow)
		c.Submit(old)
		sim.Sleep(fewHeartbeats)
		appends.Stop()
		c.Reach(c.Crown(next, voters...))

		c.ReleaseIntoStalls(4, longestStall, appends)
		c.CommitWith(next, slow, voters[0])
		c.SlowTimers(c.Servers...)
		sim.Sleep(longestStall)
		goOnWith(c, old, slow, voters[1])
	}
}

// Entries are replaced while calls that carry them are open, so a request must not
// share memory with the log. The race detector overlooks some cases, hence the rounds.
func overwrittenInFlight() {
	c := newCluster(3)
	for random := range sim.NewSeries(sim.Faults).Take(8) {
		old, followers := settle(c)
		open := []*simnet.Rule{c.HoldRequests(old, followers[0]), c.HoldRequests(old, followers[1])}
		c.SubmitMany(old, 1+random.IntN(3))
		sim.Sleep(sim.Pick(random, 15*time.Millisecond, fewHeartbeats))
		open[0].Stop()
		open[1].Stop()
		c.Reach(c.Crown(followers[0], followers[1]) && c.CommitWith(followers[0], old))
		c.Calm()
	}
	c.Commit()
}

// startFigure8 gives two servers entries of different terms at one index, and
// elects the one with the older entries again. The third server is empty there.
func startFigure8(c *raftsim.Cluster, entries int) (older, newer, empty raftsim.Server, commands []*raftsim.Command) {
	older, followers := settle(c)
	newer, empty = followers[0], followers[1]
	c.Isolate(older)
	commands = c.SubmitMany(older, entries)
	c.Reach(c.Crown(newer, empty) && c.Submit(newer).Accepted && c.Crown(older, empty))
	return older, newer, empty, commands
}

// The paper's Figure 8: an entry from an earlier term is on a majority, and is
// still overwritten. Its leader must not have committed it by counting copies.
func figure8() {
	c := newCluster(3)
	// Many entries outlast a cap on appends, so that a no-op does not travel with the first.
	older, newer, empty, commands := startFigure8(c, inTurn(1, 40, 300))
	if inTurn(true, false) {
		c.GiveFloor(older, harness.Group{empty}, 2*time.Second, func() bool { return slices.ContainsFunc(commands, (*raftsim.Command).Committed) })
	} else {
		c.Deliver(older, harness.Group{empty}, sim.Pick(c.Random, 2, 3), 2*time.Second)
		sim.Sleep(50 * time.Millisecond)
	}
	challenge(c, newer, empty)
}

// Nor is it enough that the leader has an entry of its own term, if no majority does.
func figure8WithNewerEntry() {
	const size = 3000
	c := raftsim.New(makeRaft, raftsim.Options{Servers: 3, CommandSize: size})
	older, newer, empty, _ := startFigure8(c, 1)
	entry := c.HoldLarge(older, empty, size)
	c.Reach(c.GiveFloor(older, harness.Group{empty}, 2*time.Second, func() bool { return entry.Held() > 0 }))
	c.Submit(older)
	c.Answer(entry, older, empty)
	sim.Sleep(50 * time.Millisecond)
	challenge(c, newer, empty)
}
