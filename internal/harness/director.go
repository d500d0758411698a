package harness

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// The director's verbs let a test choose who leads and who hears of it, while
// knowing nothing of a solution's messages. A verb that gets nowhere on some
// design reports false; the scenario then calls NotReached and never fails for it.

// answerWindow is how soon after a request a call back counts as its answer.
const answerWindow = 5 * time.Millisecond

// GiveFloor lets only speaker start conversations, and only with listeners, until
// done holds or limit has passed. It leaves every server alone, so what speaker
// sends next is lost unless the scenario lets it through at once.
func (c *Cluster) GiveFloor(speaker *Machine, listeners []*Machine, limit time.Duration, done func() bool) bool {
	c.Fault("only %v may call, and only %s", speaker, Names(listeners))
	pairs := make([]Group, len(listeners))
	for i, listener := range listeners {
		pairs[i] = Group{speaker, listener}
	}
	c.partition(pairs...)

	mayAnswerUntil := map[*simnet.Host]time.Duration{}
	unprompted := c.Net.Drop(func(m *simnet.Message) bool {
		switch {
		case m.IsReply || !c.isServer(m.From) || !c.isServer(m.To):
			return false
		case m.From == speaker.Host:
			mayAnswerUntil[m.To] = sim.Now() + answerWindow
			return false
		}
		return sim.Now() > mayAnswerUntil[m.From]
	})
	defer c.partition()
	defer unprompted.Stop()
	return c.Wait(limit, done)
}

func (c *Cluster) isServer(host *simnet.Host) bool {
	return slices.ContainsFunc(c.Servers, func(m *Machine) bool { return m.Host == host })
}

// Deliver gives speaker the floor until so many of its requests have reached the
// listeners, for at most limit. Their replies get through, and nothing more.
func (c *Cluster) Deliver(speaker *Machine, listeners []*Machine, requests int, limit time.Duration) {
	answeredAt := sim.Forever
	surplus := c.Net.Drop(func(m *simnet.Message) bool {
		if m.IsReply || m.From != speaker.Host {
			return false
		}
		if requests--; requests == 0 {
			answeredAt = sim.Now() + answerWindow
			sim.After(answerWindow, c.Changed)
		}
		return requests < 0
	})
	defer surplus.Stop()
	c.GiveFloor(speaker, listeners, limit, func() bool { return sim.Now() >= answeredAt })
}

// Answer lets a held request of asker's reach listener, and the answer return.
// Nothing that asker sends in turn arrives.
func (c *Cluster) Answer(request *simnet.Rule, asker, listener *Machine) {
	c.Only(asker, listener)
	further := c.Net.Drop(func(m *simnet.Message) bool { return m.From == asker.Host })
	c.Release(request)
	sim.Sleep(2 * answerWindow)
	further.Stop()
	c.partition()
}

// SlowTimers makes the clocks of these servers crawl and those of the others run
// true, so that the others time out first. Calm ends it. A design that does its
// work on timers gets little done meanwhile, so never await progress from a slow one.
func (c *Cluster) SlowTimers(slow ...*Machine) {
	c.Fault("slow clocks: %s", Names(slow))
	for _, m := range c.Servers {
		switch {
		case m.Process == nil:
		case slices.Contains(slow, m):
			m.Process.SetClockRate(0.01)
		default:
			m.Process.SetClockRate(1)
		}
	}
}

// NotReached records that a script could not set up its case on this design.
func (c *Cluster) NotReached() {
	sim.Logf("the script cannot reach its case; it goes on to the end")
	sim.Count("not-reached", 1)
}
