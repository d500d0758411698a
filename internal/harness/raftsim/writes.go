package raftsim

import (
	"time"

	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// A Cost is what a number of writes took, in virtual time and on all servers together.
type Cost struct {
	Writes  int
	Elapsed time.Duration
	simnet.Traffic
	Disk sim.DiskWork
}

// Each returns the time that has passed for each write.
func (cost Cost) Each() time.Duration { return cost.Elapsed / time.Duration(cost.Writes) }

// Write commits n commands on a leader that stays in office, as so many writers
// would that each wait for one command to be applied before they start the next.
func (c *Cluster) Write(leader Server, writers, n int) Cost {
	began, traffic, disk := sim.Now(), c.Net.Traffic, c.diskWork()
	commands := make([]*Command, n)
	for i := range n + writers {
		if i >= writers {
			c.Await("a command that the leader took to be applied", commands[i-writers].Committed)
		}
		if i < n {
			commands[i] = c.submit(leader)
		}
	}
	now := c.diskWork()
	disk = sim.DiskWork{Appends: now.Appends - disk.Appends, Flushes: now.Flushes - disk.Flushes, Bytes: now.Bytes - disk.Bytes}
	return Cost{n, sim.Now() - began, c.Net.Traffic.Since(traffic), disk}
}

func (c *Cluster) diskWork() (total sim.DiskWork) {
	for _, s := range c.Servers {
		total.Appends += s.Disk.Work.Appends
		total.Flushes += s.Disk.Work.Flushes
		total.Bytes += s.Disk.Work.Bytes
	}
	return total
}

// RequireAppend ends the run as not started unless the solution saves its first
// commands with Persister.Append. It is no failure here if they do not commit.
func (c *Cluster) RequireAppend() {
	for deadline := sim.Now() + AFewElections; c.diskWork().Appends == 0; sim.Sleep(time.Second) {
		if sim.Now() >= deadline {
			sim.SkipNotStarted("no server calls Persister.Append")
		}
		if leader := c.newestLeader(c.Servers); leader != nil {
			c.Submit(leader)
		}
	}
}
