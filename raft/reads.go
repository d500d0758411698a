package raft

import (
	"context"
	"slices"
	"time"

	"github.com/raftlab/raftlab/raftapi"
)

// A leader's commitIndex is safe to read at once two things hold (thesis §6.4).
// It has committed an entry of its own term, so it knows all that former leaders
// committed. And no newer leader existed when the read arrived, which it learns
// from a round of heartbeats sent after that, or from its lease.

// leaseDuration is so short that, on the slowest clock, it ends before a pledge of
// loyalty does on the fastest: 240 ms / 0.9 < 300 ms / 1.1.
const leaseDuration = time.Duration(float64(minElectionTimeout) * (1 - 2*raftapi.MaxClockDrift))

// reads holds the reads that wait for a leader to be confirmed.
type reads struct {
	round    int         // counts the rounds of heartbeats
	waiting  []*read     // in order of round; empty unless this server leads
	quickest raftapi.Set // the quorum that confirmed the last read
}

// A read is one waiting call. Its index and err are set before done is closed.
type read struct {
	round int // the first round that was sent after it arrived
	done  chan struct{}
	index int
	err   error
}

// ReadIndex returns an index at which a read is linearizable, after a quorum has
// confirmed the leader. See raftapi.Reader.
//
//raftlab:later TestReads Optional; see EXTENSIONS.md. Wait until an entry of this term is committed and a
//raftlab:later TestReads majority has answered heartbeats that were sent after the call.
func (rf *Raft) ReadIndex(ctx context.Context) (index int, err error) {
	rf.mu.Lock()
	if rf.role != leader || rf.killed() {
		rf.mu.Unlock()
		return 0, raftapi.ErrNotLeader
	}
	r := &read{round: rf.reads.round + 1, done: make(chan struct{})}
	rf.reads.waiting = append(rf.reads.waiting, r)
	rf.proposeNoOpIfNeeded()
	rf.serveReads()
	rf.mu.Unlock()

	select {
	case <-r.done:
		return r.index, r.err
	case <-rf.done:
		return 0, raftapi.ErrNotLeader
	case <-ctx.Done():
		rf.mu.Lock()
		defer rf.mu.Unlock()
		rf.reads.waiting = slices.DeleteFunc(rf.reads.waiting, func(other *read) bool { return other == r })
		return 0, ctx.Err()
	}
}

// LeaseRead is ReadIndex without the messages, while the leader holds a lease.
// See raftapi.LeaseReader.
//
//raftlab:later TestReads Time the lease from when a request was sent, and fall back on ReadIndex without one.
func (rf *Raft) LeaseRead(ctx context.Context) (index int, err error) {
	rf.mu.Lock()
	index, safe := rf.commitIndex, rf.holdsLease() && rf.committedInTerm()
	rf.mu.Unlock()
	if safe {
		return index, nil
	}
	return rf.ReadIndex(ctx)
}

// holdsLease reports whether a quorum is still bound by its pledges of loyalty.
func (rf *Raft) holdsLease() bool {
	if rf.role != leader || rf.killed() || rf.options.PlainElections || rf.transfer.ordered {
		return false
	}
	return rf.isQuorum(func(server int) bool {
		return server == rf.me || time.Since(rf.progress[server].answered.at) < leaseDuration
	})
}

func (rf *Raft) committedInTerm() bool { return rf.log.term(rf.commitIndex) == rf.currentTerm }

// serveReads answers the reads that are confirmed. It starts a round for the rest
// unless one of them still waits for an earlier one, so that reads share rounds.
func (rf *Raft) serveReads() {
	for len(rf.reads.waiting) > 0 {
		r := rf.reads.waiting[0]
		if r.round > rf.reads.round {
			rf.startRound()
		}
		witnesses := rf.witnesses(r.round)
		confirmed := rf.isQuorum(witnesses.Has)
		if !confirmed || !rf.committedInTerm() {
			return
		}
		rf.reads.quickest = witnesses
		r.index = rf.commitIndex
		close(r.done)
		rf.reads.waiting = rf.reads.waiting[1:]
	}
}

// startRound spares the followers that the last read did not need. If one of the
// others fails now, the read waits for the next broadcast.
func (rf *Raft) startRound() {
	asked := rf.followers
	if rf.isQuorum(rf.reads.quickest.Has) {
		asked &= rf.reads.quickest
	}
	rf.reads.round++
	for peer := range asked.All() {
		rf.sendHeartbeat(peer)
	}
}

// witnesses returns the leader, and all who have answered round or a later one.
func (rf *Raft) witnesses(round int) raftapi.Set {
	witnesses := raftapi.SetOf(rf.me)
	for peer := range rf.followers.All() {
		if rf.progress[peer].answered.round >= round {
			witnesses |= raftapi.SetOf(peer)
		}
	}
	return witnesses
}

// failReads is for a leader that steps down.
func (rf *Raft) failReads() {
	for _, r := range rf.reads.waiting {
		r.err = raftapi.ErrNotLeader
		close(r.done)
	}
	rf.reads.waiting = nil
	rf.reads.quickest = 0
}
