package raft

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/raftapi"
)

// snapshotTravelTime is how long a snapshot may take to arrive, at 10 MB a second.
// Only then is a refused heartbeat taken to mean that it was lost.
func snapshotTravelTime(snapshot []byte) time.Duration {
	return 3*heartbeatInterval + time.Duration(len(snapshot))*time.Second/10e6
}

// InstallSnapshotArgs carries a whole snapshot (Figure 13, without chunks).
type InstallSnapshotArgs struct {
	Term              int
	LeaderID          int
	LastIncludedIndex int
	LastIncludedTerm  int
	Config            raftapi.Configuration // extension: the one in force at that index
	Data              []byte
}

// InstallSnapshotReply acknowledges it, unless Term is newer than the leader's.
type InstallSnapshotReply struct {
	Term int
}

// Snapshot tells Raft that snapshot holds the service's state after the command
// at index, so that the log up to there can go (§7).
//
//raftlab:todo TestSnapshots Drop the log up to index, and save the rest together with the snapshot.
//raftlab:todo TestSnapshots Add InstallSnapshot (Figure 13) for followers that need dropped entries.
func (rf *Raft) Snapshot(index int, snapshot []byte) {
	// Under mu, copying and writing a large snapshot would hold up the heartbeats.
	snapshot = labgob.Clone(snapshot)
	rf.persister.PrepareSnapshot(snapshot)

	rf.mu.Lock()
	defer rf.mu.Unlock()
	if index > rf.lastApplied {
		panic(fmt.Sprintf("raft: Snapshot at index %d, but only %d were applied", index, rf.lastApplied))
	}
	if index <= rf.log.snapshotIndex {
		return // the leader's snapshot overtook this one
	}
	config, _ := rf.log.configAt(index) // extension: a later one may yet be overwritten
	rf.log.compact(index, rf.log.term(index), config)
	rf.snapshot = snapshot
	rf.checkpoint()
}

// sendSnapshot is for a follower that needs entries which the leader has dropped.
func (rf *Raft) sendSnapshot(peer int) {
	p := rf.progress[peer]
	if time.Since(p.snapshotSentAt) < snapshotTravelTime(rf.snapshot) {
		return
	}
	p.snapshotSentAt = time.Now()

	args := &InstallSnapshotArgs{
		Term:              rf.currentTerm,
		LeaderID:          rf.me,
		LastIncludedIndex: rf.log.snapshotIndex,
		LastIncludedTerm:  rf.log.snapshotTerm,
		Config:            rf.log.snapshotConfig,
		Data:              rf.snapshot,
	}
	reply := new(InstallSnapshotReply)
	rf.callFollower(peer, "Raft.InstallSnapshot", args, reply, &reply.Term, func() {
		rf.progress[peer].snapshotSentAt = time.Time{}
		rf.onMatch(peer, args.LastIncludedIndex)
	})
}

// InstallSnapshot handles a leader's snapshot.
func (rf *Raft) InstallSnapshot(args *InstallSnapshotArgs, reply *InstallSnapshotReply) {
	defer rf.persister.Sync() // as in AppendEntries
	rf.mu.Lock()
	defer rf.mu.Unlock()

	rf.observeTerm(args.Term)
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	rf.followLeader(args.LeaderID)

	if args.LastIncludedIndex <= rf.commitIndex {
		return // it would take the service back in time
	}
	rf.log.compact(args.LastIncludedIndex, args.LastIncludedTerm, args.Config)
	rf.snapshot = args.Data
	rf.checkpoint()
	rf.commitTo(args.LastIncludedIndex)
}
