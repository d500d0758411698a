package raftsim

import (
	"context"
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

// ReadTimeout is when a read's context ends, on its server's clock.
const ReadTimeout = time.Second

// The rates of the slowest and the fastest clock that a lease must allow for.
const (
	SlowestClock = 1 - raftapi.MaxClockDrift
	FastestClock = 1 + raftapi.MaxClockDrift
)

// A ReadMethod is one of the two ways to read.
type ReadMethod string

// The methods, by their names in package raftapi.
const (
	ReadIndex ReadMethod = "ReadIndex"
	LeaseRead ReadMethod = "LeaseRead"
)

// A Read is one call of a ReadMethod, and the wait for its index to be applied.
type Read struct {
	Returned bool
	Err      error
	Took     time.Duration // until the call returned
	Answered bool          // it returned an index, and its server has applied that
}

// Read begins a read on s, and does not wait for it. CheckReads will judge it.
func (c *Cluster) Read(s Server, method ReadMethod) *Read {
	read := &Read{}
	if !s.Running() {
		read.Returned, read.Err = true, errDown
		return read
	}
	r, began := c.replicas[s.ID], sim.Now()
	answered := c.reads.Begin(1+s.ID, fmt.Sprintf("%s on %v", method, s))
	r.Go(func() {
		var index int
		var err error
		sim.Student(func() { index, err = r.read(method) })
		read.Returned, read.Err, read.Took = true, err, sim.Now()-began
		if err == nil && c.Wait(harness.Budget, func() bool { return r.applied >= index }) && r.Alive() {
			read.Answered = true
			answered(index)
			c.Count("reads")
		}
		c.Changed()
	})
	return read
}

func (r *replica) read(method ReadMethod) (index int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), ReadTimeout)
	defer cancel()
	if method == LeaseRead {
		return r.raft.(raftapi.LeaseReader).LeaseRead(ctx)
	}
	return r.raft.(raftapi.Reader).ReadIndex(ctx)
}

// AwaitRead waits for a read's answer or refusal, for at most limit.
func (c *Cluster) AwaitRead(read *Read, limit time.Duration) *Read {
	c.Wait(limit, func() bool { return read.Answered || read.Err != nil })
	return read
}

// TryRead reads on s, where a refusal or no answer is as good as a right one, and
// checks all reads so far.
func (c *Cluster) TryRead(s Server, method ReadMethod) {
	sim.Logf("%s on %v", method, s)
	c.AwaitRead(c.Read(s, method), 3*watchInterval)
	c.CheckReads()
}

// MustRead gets a read answered by a leader, within the budget, and checks all reads
// so far. It starts no command to help.
func (c *Cluster) MustRead(method ReadMethod) {
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; sim.Sleep(watchInterval) {
		if leader := c.newestLeader(c.Servers); leader != nil && c.AwaitRead(c.Read(leader, method), retryAfter).Answered {
			c.CheckReads()
			return
		}
	}
	c.FailProgress(fmt.Sprintf("%s to return an index that its server then applies", method))
}

// ReadAtRandom starts three clients that together read about n times over a span
// of time, mostly from servers that claim to lead. It returns at once.
func (c *Cluster) ReadAtRandom(n int, span time.Duration, methods ...ReadMethod) {
	const clients = 3
	for range clients {
		c.pester(n/clients, span, func(s Server, random sim.Rand) {
			if random.Chance(0.1) {
				s = sim.Pick(random, c.Servers...)
			}
			c.AwaitRead(c.Read(s, sim.Pick(random, methods...)), watchInterval)
		})
	}
}

// CheckReads fails the run unless the reads so far are linearizable.
func (c *Cluster) CheckReads() {
	violation, view := c.reads.Check()
	if view != nil {
		sim.TraceHistory(func() [][]trace.Operation { return [][]trace.Operation{view.Timeline("C")} })
	}
	c.check(violation)
}

// Overtake gets a new command applied by one of the servers, within the budget, and
// returns in that instant. From then on a leader that is not among them is stale.
func (c *Cluster) Overtake(servers ...Server) {
	c.commit(servers, "a new command to be applied by one of "+harness.Names(servers), (*Command).Committed)
}

// SkewClocks makes the clock of s as slow as a lease allows for, and all others as
// fast. The timers of s do not fire until Calm, as on an overloaded machine, so
// that it cannot notice in time that it should step down.
func (c *Cluster) SkewClocks(s Server) {
	c.Fault("%v's timers are late, and its clock runs at %.1f times the true speed; the others' run at %.1f", s, SlowestClock, FastestClock)
	for _, other := range c.Except(s) {
		other.Process.SetClockRate(FastestClock)
	}
	s.Process.SetClockRate(SlowestClock)
	s.Process.SetTimersHeld(true)
}
