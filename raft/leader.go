package raft

import (
	"time"

	"github.com/raftlab/raftlab/labgob"
)

const (
	heartbeatInterval = 100 * time.Millisecond

	// Entries that arrive while maxInFlight requests to a follower are
	// unanswered wait, and then travel together.
	maxInFlight     = 4
	maxBatchEntries = 256
	maxBatchBytes   = 1 << 20 // a heartbeat may have to wait behind them all
)

// propose adds a command to the leader's log, sends it on and returns its index.
func (rf *Raft) propose(command any) int {
	rf.log.append(Entry{Term: rf.currentTerm, Command: command})
	wake(rf.proposed)
	for peer := range rf.followers.All() {
		rf.replicate(peer)
	}
	return rf.log.lastIndex()
}

// broadcastHeartbeat sends to every follower, whatever is in flight to it.
func (rf *Raft) broadcastHeartbeat() {
	rf.reads.round++ // extension
	for peer := range rf.followers.All() {
		rf.sendHeartbeat(peer)
	}
}

// sendHeartbeat also asks whether peer has everything before its nextIndex.
func (rf *Raft) sendHeartbeat(peer int) {
	rf.sendAppend(peer, max(rf.progress[peer].nextIndex-1, rf.log.snapshotIndex), nil)
}

// replicate sends peer as much of what it lacks as may be in flight.
func (rf *Raft) replicate(peer int) {
	p := rf.progress[peer]
	for !p.probing && p.nextIndex <= rf.log.lastIndex() && len(p.inFlight) < maxInFlight {
		if p.nextIndex <= rf.log.snapshotIndex {
			rf.sendSnapshot(peer)
			return
		}
		last := rf.endOfBatch(p.nextIndex)
		rf.sendAppend(peer, p.nextIndex-1, rf.log.slice(p.nextIndex, last))
		p.sent(last)
	}
}

// endOfBatch returns the last entry to send along with first. That one may take
// the batch past maxBatchBytes, so no entry is too large to travel.
func (rf *Raft) endOfBatch(first int) int {
	last, size := min(rf.log.lastIndex(), first+maxBatchEntries-1), 0
	for index := first; index < last; index++ {
		if size += labgob.Size(rf.log.entry(index).Command); size >= maxBatchBytes {
			return index
		}
	}
	return last
}

func (rf *Raft) sendAppend(peer, prevLogIndex int, entries []Entry) {
	args := &AppendEntriesArgs{
		Term:         rf.currentTerm,
		LeaderID:     rf.me,
		PrevLogIndex: prevLogIndex,
		PrevLogTerm:  rf.log.term(prevLogIndex),
		Entries:      entries,
		LeaderCommit: rf.commitIndex,
	}
	reply := new(AppendEntriesReply)
	rewinds := rf.progress[peer].rewinds
	acknowledged := prevLogIndex <= rf.progress[peer].matchIndex
	rf.callFollower(peer, "Raft.AppendEntries", args, reply, &reply.Term, func() {
		if acknowledged && !reply.Success { // extension: a real disk may lose what it has synced
			rf.progress[peer].matchIndex = 0
		}
		if reply.Success {
			// The log may have grown since: only what was sent is known to match.
			rf.onMatch(peer, args.PrevLogIndex+len(args.Entries))
		} else if rewinds == rf.progress[peer].rewinds {
			rf.onConflict(peer, reply)
		}
	})
}

// callFollower is call for a leader. It runs onReply only if the reply, whose
// term is at replyTerm, finds this server still leading the term it was sent in.
func (rf *Raft) callFollower(peer int, method string, args, reply any, replyTerm *int, onReply func()) {
	term, sent := rf.currentTerm, stamp{round: rf.reads.round, at: time.Now()}
	rf.call(peer, method, args, reply, func() {
		if rf.removedSince(peer, sent) { // extension
			return
		}
		rf.observeTerm(*replyTerm)
		if !rf.leads(term) {
			return
		}
		rf.progress[peer].heard(sent) // extension
		onReply()
		rf.serveReads() // extension
	})
}

// leads reports whether this server is still the leader of term.
func (rf *Raft) leads(term int) bool {
	return rf.role == leader && rf.currentTerm == term
}

// onMatch acts on the news that a server, which may be the leader itself, has
// saved the leader's log up to index.
func (rf *Raft) onMatch(server, index int) {
	rf.progress[server].acknowledge(index)
	rf.advanceCommitIndex()
	if server != rf.me {
		rf.replicate(server)
	}
	rf.continueTransfer(server) // extension
	rf.advanceMembership()      // extension
}

// onConflict backs up past the follower's conflicting term, or to the end of
// that term in the leader's log if it has it too (§5.3).
func (rf *Raft) onConflict(peer int, reply *AppendEntriesReply) {
	next := reply.ConflictIndex
	if reply.ConflictTerm != 0 {
		if last := rf.log.firstIndexFrom(reply.ConflictTerm+1) - 1; rf.log.has(last, reply.ConflictTerm) {
			next = last + 1
		}
	}

	p := rf.progress[peer]
	p.rewind(next)
	switch {
	case p.nextIndex <= rf.log.snapshotIndex:
		rf.sendSnapshot(peer)
	case p.probing:
		rf.sendHeartbeat(peer)
	default:
		rf.replicate(peer)
	}
}

// advanceCommitIndex commits the last entry that a majority has saved, if it is
// of the current term. An older entry can be overwritten even though a majority
// has it (Figure 8); it is committed along with a newer one.
func (rf *Raft) advanceCommitIndex() {
	index := rf.commitIndex
	for rf.isQuorum(func(server int) bool { return rf.progress[server].matchIndex > index }) {
		index++
	}
	if rf.log.term(index) == rf.currentTerm {
		rf.commitTo(index)
	}
}
