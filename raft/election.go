package raft

import (
	"math/rand/v2"
	"time"
)

// A follower that hears from no leader for a random time between these two
// stands for election (§5.2). The shorter one spans three heartbeats.
const (
	minElectionTimeout = 300 * time.Millisecond
	maxElectionTimeout = 600 * time.Millisecond
)

// RequestVoteArgs asks for a vote (Figure 2).
//
//raftlab:todo TestElection Add Figure 2's fields. Only names that start with a capital letter are sent.
type RequestVoteArgs struct {
	Term         int
	CandidateID  int
	LastLogIndex int
	LastLogTerm  int
}

// RequestVoteReply grants or refuses it.
//
//raftlab:todo TestElection Add Figure 2's fields.
type RequestVoteReply struct {
	Term        int
	VoteGranted bool
}

// resetElectionTimer is for a server that stands for election, grants a vote or
// hears from the current leader. Resetting it on any other message would let a
// server that cannot win hold back the ones that can.
func (rf *Raft) resetElectionTimer() {
	timeout := minElectionTimeout + rand.N(maxElectionTimeout-minElectionTimeout)
	rf.electionDeadline = time.Now().Add(timeout)
}

func (rf *Raft) startElection() {
	rf.role = candidate
	rf.currentTerm++
	rf.votedFor = rf.me
	rf.persist()
	rf.resetElectionTimer()

	args := &RequestVoteArgs{
		Term:         rf.currentTerm,
		CandidateID:  rf.me,
		LastLogIndex: rf.log.lastIndex(),
		LastLogTerm:  rf.log.lastTerm(),
	}
	for peer := range rf.peers {
		if peer != rf.me {
			reply := new(RequestVoteReply)
			rf.call(peer, "Raft.RequestVote", args, reply, func() { rf.onVoteReply(peer, args, reply) })
		}
	}
	rf.votes = map[int]bool{}
	rf.countVote(rf.me)
}

// RequestVote handles a candidate's request.
//
//raftlab:todo TestElection Grant one vote a term. A candidate gets here by rf.peers[i].Call("Raft.RequestVote", &args, &reply).
//raftlab:todo TestReplication Refuse a candidate whose log is less up to date (section 5.4.1).
func (rf *Raft) RequestVote(args *RequestVoteArgs, reply *RequestVoteReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()

	rf.observeTerm(args.Term)
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	if (rf.votedFor == nobody || rf.votedFor == args.CandidateID) && rf.isUpToDate(args) {
		rf.votedFor = args.CandidateID
		rf.persist()
		rf.resetElectionTimer()
		reply.VoteGranted = true
	}
}

// isUpToDate reports whether the candidate's log is at least as up to date as
// this server's (§5.4.1).
func (rf *Raft) isUpToDate(args *RequestVoteArgs) bool {
	if args.LastLogTerm != rf.log.lastTerm() {
		return args.LastLogTerm > rf.log.lastTerm()
	}
	return args.LastLogIndex >= rf.log.lastIndex()
}

func (rf *Raft) onVoteReply(peer int, args *RequestVoteArgs, reply *RequestVoteReply) {
	rf.observeTerm(reply.Term)
	if rf.role != candidate || rf.currentTerm != args.Term {
		return // that election is over
	}
	if reply.VoteGranted {
		rf.countVote(peer)
	}
}

func (rf *Raft) countVote(voter int) {
	rf.votes[voter] = true
	if rf.isQuorum(func(server int) bool { return rf.votes[server] }) {
		rf.becomeLeader()
	}
}

// isQuorum reports whether agrees holds for a majority of the servers.
func (rf *Raft) isQuorum(agrees func(server int) bool) bool {
	count := 0
	for server := range rf.peers {
		if agrees(server) {
			count++
		}
	}
	return count > len(rf.peers)/2
}

func (rf *Raft) becomeLeader() {
	rf.role = leader
	rf.progress = make([]*progress, len(rf.peers))
	for server := range rf.progress {
		rf.progress[server] = &progress{nextIndex: rf.log.lastIndex() + 1}
	}
	rf.broadcastHeartbeat()
	rf.timer.Reset(heartbeatInterval)
}
