package raft

import (
	"bytes"
	"fmt"
	"time"
)

// snapshotResendInterval gives a snapshot, which may be large, time to arrive
// before a refused heartbeat is taken to mean that it was lost.
const snapshotResendInterval = 3 * heartbeatInterval

// InstallSnapshotArgs carries a whole snapshot (Figure 13, without chunks).
type InstallSnapshotArgs struct {
	Term              int
	LeaderID          int
	LastIncludedIndex int
	LastIncludedTerm  int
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
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if index > rf.lastApplied {
		panic(fmt.Sprintf("raft: Snapshot at index %d, but only %d were applied", index, rf.lastApplied))
	}
	if index <= rf.log.snapshotIndex {
		return // the leader's snapshot overtook this one
	}
	rf.log.compact(index, rf.log.term(index))
	rf.snapshot = bytes.Clone(snapshot)
	rf.persist()
}

// sendSnapshot is for a follower that needs entries which the leader has dropped.
func (rf *Raft) sendSnapshot(peer int) {
	p := rf.progress[peer]
	if time.Since(p.snapshotSentAt) < snapshotResendInterval {
		return
	}
	p.snapshotSentAt = time.Now()

	args := &InstallSnapshotArgs{
		Term:              rf.currentTerm,
		LeaderID:          rf.me,
		LastIncludedIndex: rf.log.snapshotIndex,
		LastIncludedTerm:  rf.log.snapshotTerm,
		Data:              rf.snapshot,
	}
	reply := new(InstallSnapshotReply)
	rf.call(peer, "Raft.InstallSnapshot", args, reply, func() {
		rf.observeTerm(reply.Term)
		if rf.leads(args.Term) {
			rf.progress[peer].snapshotSentAt = time.Time{}
			rf.onMatch(peer, args.LastIncludedIndex)
		}
	})
}

// InstallSnapshot handles a leader's snapshot.
func (rf *Raft) InstallSnapshot(args *InstallSnapshotArgs, reply *InstallSnapshotReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()

	rf.observeTerm(args.Term)
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	rf.followLeader()

	if args.LastIncludedIndex <= rf.commitIndex {
		return // it would take the service back in time
	}
	rf.log.compact(args.LastIncludedIndex, args.LastIncludedTerm)
	rf.snapshot = args.Data
	rf.persist()
	rf.commitTo(args.LastIncludedIndex)
}
