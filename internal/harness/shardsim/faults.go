package shardsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// Whatever passes between two groups is about moving shards, on any design. So a
// script can lose, hold or repeat a transfer without knowing what one looks like.

// Separate cuts the links between two sets of machines, both ways.
func (c *Cluster) Separate(these, those harness.Group) {
	c.Fault("cut %s off from %s", harness.Names(these), harness.Names(those))
	setLinks(these, those, false)
}

// Connect mends the links between two sets of machines.
func (c *Cluster) Connect(these, those harness.Group) {
	sim.Logf("connect %s to %s", harness.Names(these), harness.Names(those))
	setLinks(these, those, true)
}

func setLinks(these, those harness.Group, up bool) {
	for _, a := range these {
		for _, b := range those {
			a.Host.SetLink(b.Host, up)
			b.Host.SetLink(a.Host, up)
		}
	}
}

// CutOff separates a group from all other servers. It can still commit.
func (c *Cluster) CutOff(g *Group) { c.Separate(g.Servers, c.Except(g.Servers...)) }

// Depose cuts g's leader off from the rest of g, and waits for them to elect another.
// The old one may not notice, and still reaches all other machines.
func (c *Cluster) Depose(g *Group) (old *harness.Machine, rest harness.Group) {
	old = g.Leader()
	rest = g.Rest(old)
	c.Separate(harness.Group{old}, rest)
	g.Leader(rest...)
	return old, rest
}

func travels(m *simnet.Message, from, to harness.Group) bool {
	return slices.ContainsFunc(from, func(a *harness.Machine) bool { return a.Host == m.From }) &&
		slices.ContainsFunc(to, func(b *harness.Machine) bool { return b.Host == m.To })
}

func between(m *simnet.Message, a, b *Group) bool {
	return travels(m, a.Servers, b.Servers) || travels(m, b.Servers, a.Servers)
}

// HoldTraffic keeps all that passes between two groups, until Release.
func (c *Cluster) HoldTraffic(a, b *Group) *simnet.Rule {
	c.Fault("hold all messages between %v and %v", a, b)
	return c.Net.Hold(func(m *simnet.Message) bool { return between(m, a, b) })
}

// HoldReplies keeps the replies between two groups, until Release.
func (c *Cluster) HoldReplies(a, b *Group) *simnet.Rule {
	c.Fault("hold the replies between %v and %v", a, b)
	return c.Net.Hold(func(m *simnet.Message) bool { return m.IsReply && between(m, a, b) })
}

// CopyCalls lets the calls between two groups through, and keeps a duplicate of each
// until Release.
func (c *Cluster) CopyCalls(a, b *Group) *simnet.Rule {
	c.Fault("keep copies of the calls between %v and %v", a, b)
	return c.Net.Copy(func(m *simnet.Message) bool { return !m.IsReply && between(m, a, b) })
}

// SlowCommits makes all that g's followers send to its leader take about delay, until
// stop is called. They hear from it as usual, so it stays their leader.
func (c *Cluster) SlowCommits(g *Group, delay time.Duration) (stop func()) {
	leader, stopped := harness.Group{g.Leader()}, false
	c.Fault("messages from %v to its leader %v take %v", g, leader[0], delay)
	sim.Go(func() {
		for !stopped {
			batch := c.Net.Hold(func(m *simnet.Message) bool { return travels(m, g.Servers, leader) })
			sim.After(delay, batch.Release)
			sim.Sleep(delay / 10)
			batch.Stop()
		}
	})
	return func() { stopped = true }
}

// Weather lets a storm rage for a span of time. Its faults hit single servers, most
// often leaders, so this adds some that hit a whole group. Follow it with Calm or Finish.
func (c *Cluster) Weather(allowed, always harness.Faults, span time.Duration) {
	const meanGap = 600 * time.Millisecond
	favourites := sim.NewRand("favourites")
	c.Favourite = func() *harness.Machine { return sim.Pick(favourites, c.Groups...).NewestLeader() }
	c.StartStorm(allowed, always)
	steps := sim.NewSeries(sim.Faults)
	for end := sim.Now() + span; sim.Now() < end; {
		random, kept := steps.Next()
		lasts := min(steps.Random.Between(0, 2*meanGap), end-sim.Now())
		undo := func() {}
		if kept {
			undo = c.hitGroup(random, (allowed|always)&harness.Crashes != 0)
		}
		sim.Sleep(lasts)
		undo()
	}
}

func (c *Cluster) hitGroup(random sim.Rand, mayCrash bool) (undo func()) {
	order := sim.Shuffled(random, c.Groups)
	g, other := order[0], order[1]
	switch kind := random.IntN(5); {
	case kind == 0:
		c.Separate(g.Servers, c.Controller.Servers)
		return func() { c.Connect(g.Servers, c.Controller.Servers) }
	case kind == 1:
		c.Separate(g.Servers, other.Servers)
		return func() { c.Connect(g.Servers, other.Servers) }
	case kind == 2 && mayCrash:
		c.Crash(g.Servers...)
		return func() { c.Start(g.Servers...) }
	case kind == 3:
		held := c.HoldReplies(g, other)
		return func() { c.Release(held) }
	default:
		copies := c.CopyCalls(g, other)
		return func() {
			copies.Stop()
			sim.After(random.Between(0, 2*time.Second), copies.Release)
		}
	}
}
