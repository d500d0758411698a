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
