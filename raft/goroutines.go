package raft

import (
	"time"

	"github.com/raftlab/raftlab/labgob"
)

// ticker does what is due when time passes: heartbeats on a leader, elections
// on the others. Hearing from a leader only moves the deadline, and the ticker
// finds that out when it wakes.
func (rf *Raft) ticker() {
	for {
		select {
		case <-rf.timer.C:
		case <-rf.done:
			return
		}
		rf.mu.Lock()
		rf.tick()
		rf.mu.Unlock()
	}
}

func (rf *Raft) tick() {
	switch {
	case rf.role == leader && rf.lostQuorum(): // extension
		rf.becomeFollower()
	case rf.role == leader:
		rf.broadcastHeartbeat()
		rf.advanceMembership() // extension
	case !time.Now().Before(rf.electionDeadline):
		rf.onElectionTimeout()
	}

	if rf.role == leader {
		rf.timer.Reset(heartbeatInterval)
	} else {
		// A deadline that is drawn anew may fall before the present one,
		// but never sooner than the shortest timeout from now.
		rf.timer.Reset(min(time.Until(rf.electionDeadline), minElectionTimeout))
	}
}

// syncer saves a leader's new entries while they travel to the followers. It
// waits for the disk without mu, so one sync covers all that was proposed during
// the one before. Only then does the leader count its own copy (thesis §10.2.1).
func (rf *Raft) syncer() {
	for rf.await(rf.proposed) {
		rf.mu.Lock()
		term, index := rf.currentTerm, rf.log.lastIndex()
		rf.write()
		rf.mu.Unlock()

		rf.persister.Sync()

		rf.mu.Lock()
		if rf.leads(term) {
			rf.onMatch(rf.me, index)
			rf.serveReads() // extension
		}
		rf.mu.Unlock()
	}
}

// applier is the only sender on applyCh, which keeps commands and snapshots in
// order. It sends without mu, since the service may call Snapshot before it
// receives again.
func (rf *Raft) applier(applyCh chan<- ApplyMsg) {
	for rf.await(rf.committed) {
		rf.mu.Lock()
		messages := rf.takeCommitted()
		rf.mu.Unlock()

		for _, message := range messages {
			select {
			case applyCh <- message:
			case <-rf.done:
				return
			}
		}
	}
}

// takeCommitted returns all that the service has yet to be sent.
func (rf *Raft) takeCommitted() []ApplyMsg {
	var messages []ApplyMsg
	if rf.lastApplied < rf.log.snapshotIndex {
		rf.lastApplied = rf.log.snapshotIndex
		messages = append(messages, ApplyMsg{
			SnapshotValid: true,
			Snapshot:      labgob.Clone(rf.snapshot),
			SnapshotTerm:  rf.log.snapshotTerm,
			SnapshotIndex: rf.log.snapshotIndex,
		})
	}
	for rf.lastApplied < rf.commitIndex {
		rf.lastApplied++
		messages = append(messages, ApplyMsg{
			CommandValid: true,
			Command:      rf.log.entry(rf.lastApplied).Command,
			CommandIndex: rf.lastApplied,
		})
	}
	return messages
}

// commitTo raises commitIndex to index, if that is higher.
func (rf *Raft) commitTo(index int) {
	if index > rf.commitIndex {
		rf.commitIndex = index
		wake(rf.committed)
	}
}

// wake signals a goroutine without waiting for it. The channel holds one signal,
// so one that comes while the goroutine is busy is not lost.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// await waits, without mu, for a signal. It reports false once Kill was called.
func (rf *Raft) await(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return !rf.killed()
	case <-rf.done:
		return false
	}
}

// call sends a request to peer in the background and, if a reply arrives, runs
// onReply with mu held. A call that is lost can take seconds to fail, so no call
// waits for another: each takes an idle caller, or starts a new one.
func (rf *Raft) call(peer int, method string, args, reply any, onReply func()) {
	call := func() {
		if !rf.peers[peer].Call(method, args, reply) {
			return
		}
		rf.mu.Lock()
		defer rf.mu.Unlock()
		if !rf.killed() {
			onReply()
		}
	}
	select {
	case rf.calls <- call:
	default:
		go rf.caller(call)
	}
}

// caller makes one call after another, which is cheaper than a goroutine each.
func (rf *Raft) caller(call func()) {
	for {
		call()
		select {
		case call = <-rf.calls:
		case <-rf.done:
			return
		}
	}
}
