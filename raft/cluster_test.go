package raft_test

import (
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/storage"
)

// newCluster starts so many servers of this package's Raft. From then on the
// harness checks the paper's safety properties at every step, so a scenario has
// only to bring about a hard case.
func newCluster(servers int) *raftsim.Cluster {
	return raftsim.New(makeRaft, raftsim.Options{Servers: servers})
}

func makeRaft(peers []*labrpc.ClientEnd, me int, disk storage.Disk, options raftapi.Options) (raftsim.Raft, func() (raftsim.ApplyMsg, bool)) {
	persister := raft.NewPersister(disk)
	persister.SetOptions(options)
	applyCh := make(chan raft.ApplyMsg)
	receive := func() (raftsim.ApplyMsg, bool) {
		msg, open := <-applyCh
		return raftsim.ApplyMsg{
			CommandValid: msg.CommandValid, Command: msg.Command, CommandIndex: msg.CommandIndex,
			SnapshotValid: msg.SnapshotValid, Snapshot: msg.Snapshot,
			SnapshotTerm: msg.SnapshotTerm, SnapshotIndex: msg.SnapshotIndex,
		}, open
	}
	return raft.Make(peers, me, persister, applyCh), receive
}

// randomSize lets the seed pick a number of servers, even ones too.
func randomSize() int {
	return sim.Size(2, sim.Pick(sim.NewRand("size"), 2, 3, 3, 3, 4, 5, 5, 5, 6, 7))
}

// inTurn returns one of a scenario's cases. Consecutive seeds get one each, so a
// scenario with as many seeds as cases tries them all, whichever seed comes first.
func inTurn[T any](cases ...T) T { return cases[(sim.Seed()-1)%uint64(len(cases))] }

// settle commits a command on all servers, and returns who plays which role. Only
// the leader's clock then runs true, so nothing happens that the script does not
// bring about, until it awaits a Leader or a Commit.
func settle(c *raftsim.Cluster) (leader raftsim.Server, followers []raftsim.Server) {
	c.Commit()
	leader = c.Leader()
	c.Spotlight(leader)
	return leader, c.Others(leader)
}

// goOnWith lets a majority commit by itself, which shows whether it has lost
// anything, and then ends all faults.
func goOnWith(c *raftsim.Cluster, majority ...raftsim.Server) {
	c.Only(majority...)
	c.ReleaseAll()
	c.Commit(majority...)
	c.Calm()
	c.Commit()
}
