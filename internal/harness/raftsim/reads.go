package raftsim

import (
	"context"
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// ReadTimeout is when a read's context ends, on its server's clock.
const ReadTimeout = time.Second

// A ReadMethod is one of the two ways to read.
type ReadMethod string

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
	r := c.replicas[s.ID]
	record := safety.Read{Server: s.Name, Method: string(method), Began: c.reads.Now(), At: sim.Now()}
	r.Go(func() {
		var index int
		var err error
		sim.Student(func() { index, err = r.read(method) })
		read.Returned, read.Err, read.Took = true, err, sim.Now()-record.At
		c.Changed()
		if err == nil && c.Wait(harness.Budget, func() bool { return r.applied >= index }) && r.Alive() {
			record.Index, read.Answered = index, true
			c.reads.Answered(record)
			c.Count("reads")
			c.Changed()
		}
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

// TryRead is Read, and waits for its answer or refusal for at most limit.
func (c *Cluster) TryRead(s Server, method ReadMethod, limit time.Duration) *Read {
	read := c.Read(s, method)
	c.Wait(limit, func() bool { return read.Answered || read.Err != nil })
	return read
}

// MustRead gets a read answered by the leader among the servers, or among all if
// none is named, within the budget. It starts no command to help.
func (c *Cluster) MustRead(method ReadMethod, servers ...Server) *Read {
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; sim.Sleep(watchInterval) {
		if leader := c.newestLeader(c.orAll(servers)); leader != nil {
			if read := c.TryRead(leader, method, retryAfter); read.Answered {
				return read
			}
		}
	}
	c.FailProgress(fmt.Sprintf("%s to return an index that its server then applies", method))
	return nil
}

// ReadAtRandom starts three clients that together read about n times over a span
// of time, from whichever servers claim to lead.
func (c *Cluster) ReadAtRandom(n int, span time.Duration, methods ...ReadMethod) {
	const clients = 3
	for client := range clients {
		sim.Go(func() {
			c.pester(fmt.Sprint("reads", client), n/clients, span, func(leader Server, random sim.Rand) {
				c.TryRead(leader, sim.Pick(random, methods...), 2*watchInterval)
			})
		})
	}
}

// CheckReads fails the run unless the reads so far are linearizable.
func (c *Cluster) CheckReads() { c.check(c.reads.Check()) }
