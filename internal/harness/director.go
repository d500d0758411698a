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

// OpenFloor lets only speaker start conversations, and only with listeners.
// closeFloor leaves every server alone, so what speaker has on its way is lost
// unless the scenario lets it through at once.
func (c *Cluster) OpenFloor(speaker *Machine, listeners ...*Machine) (closeFloor func()) {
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
	return func() {
		unprompted.Stop()
		c.partition()
	}
}

// GiveFloor keeps the floor open until done holds or limit has passed.
func (c *Cluster) GiveFloor(speaker *Machine, listeners []*Machine, limit time.Duration, done func() bool) bool {
	defer c.OpenFloor(speaker, listeners...)()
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

// HoldLarge is HoldRequests for those of at least size bytes. A test that makes
// its commands or snapshots that large can thus tell which messages carry one.
func (c *Cluster) HoldLarge(from, to *Machine, size int) *simnet.Rule {
	c.Fault("hold requests of %d bytes or more from %v to %v", size, from, to)
	return c.hold(func(m *simnet.Message) bool { return requests(from, to)(m) && m.Size() >= size })
}

// Pester makes what the rules hold arrive again at every interval, until stop.
func (c *Cluster) Pester(interval time.Duration, rules ...*simnet.Rule) (stop func()) {
	c.Fault("copies of the held requests arrive every %v", interval)
	stopped := false
	sim.Go(func() {
		for ; !stopped; sim.Sleep(interval) {
			for _, rule := range rules {
				rule.Repeat()
			}
		}
	})
	return func() { stopped = true }
}

// Overhear calls hear with a checksum of each reply that travels from one
// machine to another, until the rule is stopped.
func (c *Cluster) Overhear(from, to *Machine, hear func(checksum uint32)) *simnet.Rule {
	return c.Net.Drop(func(m *simnet.Message) bool {
		if m.IsReply && m.From == from.Host && m.To == to.Host {
			hear(m.Checksum())
		}
		return false
	})
}

// SlowTimers makes the clocks of these servers crawl and those of the others run
// true, so that the others time out first. TrueClocks, a restart or Calm ends it.
// A design that does its work on timers gets little done meanwhile, so never
// await progress from a slow one.
func (c *Cluster) SlowTimers(slow ...*Machine) {
	c.Fault("slow clocks: %s", Names(slow))
	c.TrueClocks(c.Except(slow...)...)
	for _, m := range slow {
		if p := m.Process; p != nil {
			p.slowed = true
			p.SetClockRate(0.01)
		}
	}
}

// Spotlight slows the timers of all servers but one. The others then stay in
// their terms while they are cut off, and accept what reaches them late.
func (c *Cluster) Spotlight(m *Machine) { c.SlowTimers(c.Except(m)...) }

// TrueClocks undoes SlowTimers for the machines.
func (c *Cluster) TrueClocks(machines ...*Machine) {
	for _, m := range machines {
		if p := m.Process; p != nil && p.slowed {
			p.slowed = false
			p.SetClockRate(1)
		}
	}
}

// StallSome picks some of the goroutines that lock, send or save within window,
// and stops each right there for up to longest. The rest go on at full speed, so
// much can happen between two critical sections of one goroutine. It does not block.
func (c *Cluster) StallSome(window, longest time.Duration) {
	c.Fault("goroutines that run in the next %v may stall for up to %v", window.Round(time.Microsecond), longest)
	stallFor(window, 3, longest)
}

// ReleaseIntoStalls lets what the rule holds arrive so many times at once, and stalls
// some of the goroutines that handle it. It returns when all has arrived.
func (c *Cluster) ReleaseIntoStalls(times int, longest time.Duration, rule *simnet.Rule) {
	c.StallSome(c.Net.Conditions.MaxLatency, longest)
	for range times - 1 {
		rule.Repeat()
	}
	c.Release(rule)
	sim.Sleep(c.Net.Conditions.MaxLatency)
}

// StallAtSends is StallSome for each instant at which m sends, until stop. That
// spares the loops that only poll, and hits the goroutines started with the sender.
func (c *Cluster) StallAtSends(m *Machine, longest time.Duration) (stop func()) {
	c.Fault("goroutines that run when %v sends may stall for up to %v", m, longest)
	m.Host.OnSend = func(*simnet.Message) { stallFor(time.Microsecond, 2, longest) }
	return func() { m.Host.OnSend = nil }
}

func stallFor(window time.Duration, oneIn int, longest time.Duration) {
	sim.SetStalls(oneIn, longest)
	sim.After(window, func() { sim.SetStalls(0, 0) })
}

// SlowDisks makes each save on the machines take d, so that what they send without
// waiting for the disk gets there first. Set it back to 0 before you await progress.
func (c *Cluster) SlowDisks(d time.Duration, machines ...*Machine) {
	c.Fault("a save on %s takes %v", Names(machines), d)
	for _, m := range machines {
		m.Disk.SyncTime = d
	}
}

// CrashAfterSaves crashes m just after its nth save from now, or after limit.
func (c *Cluster) CrashAfterSaves(m *Machine, n int, limit time.Duration) {
	sim.Logf("%v will crash after %d more saves", m, n)
	p := m.Process
	p.Disk.AfterSave = func() {
		if n--; n == 0 && p.Alive() {
			c.Crash(m)
		}
	}
	c.Wait(limit, func() bool { return !p.Alive() })
	c.Crash(m)
}

// NotReached records that a script could not set up its case on this design.
func (c *Cluster) NotReached() {
	sim.Logf("the script cannot reach its case; it goes on to the end")
	sim.Count("not-reached", 1)
}

// Reach calls NotReached unless a step of the script worked, and returns worked.
func (c *Cluster) Reach(worked bool) bool {
	if !worked {
		c.NotReached()
	}
	return worked
}
