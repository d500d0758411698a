package raft

import (
	"math/rand/v2"
	"time"

	"github.com/raftlab/raftlab/raftapi"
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
	Transfer     bool // extension: the leader itself asked for this election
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

func (rf *Raft) onElectionTimeout() {
	rf.resetElectionTimer()
	switch {
	case !rf.mayCampaign(): // extension
	case !rf.options.PlainElections: // extension
		rf.startPreVote()
	default:
		rf.startElection(false)
	}
}

func (rf *Raft) startElection(transfer bool) {
	rf.role = candidate
	rf.leaderID = nobody
	rf.currentTerm++
	rf.votedFor = rf.me
	rf.persist()
	rf.resetElectionTimer()

	args := rf.candidacy(rf.currentTerm)
	args.Transfer = transfer
	for peer := range rf.otherVoters().All() {
		reply := new(RequestVoteReply)
		rf.call(peer, "Raft.RequestVote", args, reply, func() { rf.onVoteReply(peer, args, reply) })
	}
	rf.votes = 0
	rf.countVote(rf.me)
}

// candidacy returns this server's request to be elected in term.
func (rf *Raft) candidacy(term int) *RequestVoteArgs {
	return &RequestVoteArgs{
		Term:         term,
		CandidateID:  rf.me,
		LastLogIndex: rf.log.lastIndex(),
		LastLogTerm:  rf.log.lastTerm(),
	}
}

// RequestVote handles a candidate's request.
//
//raftlab:todo TestElection Grant one vote a term. A candidate gets here by rf.peers[i].Call("Raft.RequestVote", &args, &reply).
//raftlab:todo TestReplication Refuse a candidate whose log is less up to date (section 5.4.1).
func (rf *Raft) RequestVote(args *RequestVoteArgs, reply *RequestVoteReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()

	if rf.isLoyal() && !args.Transfer { // extension
		reply.Term = rf.currentTerm
		return
	}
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
	rf.votes |= raftapi.SetOf(voter)
	if rf.isQuorum(rf.votes.Has) {
		rf.becomeLeader()
	}
}

// isQuorum reports whether agrees holds for enough servers to decide something.
func (rf *Raft) isQuorum(agrees func(server int) bool) bool {
	config := rf.config()
	if config.Joint && !isMajority(config.Next, agrees) { // extension
		return false
	}
	return isMajority(config.Voters, agrees)
}

func isMajority(voters raftapi.Set, agrees func(server int) bool) bool {
	count := 0
	for server := range voters.All() {
		if agrees(server) {
			count++
		}
	}
	return count > voters.Len()/2
}

func (rf *Raft) becomeLeader() {
	rf.role = leader
	rf.leaderID = rf.me
	rf.followers = rf.others(rf.config().Members())
	rf.progress = make([]*progress, len(rf.peers))
	for server := range rf.progress {
		rf.progress[server] = &progress{nextIndex: rf.log.lastIndex() + 1, heardAt: time.Now()}
	}
	rf.transfer = transfer{} // extension
	rf.broadcastHeartbeat()
	rf.timer.Reset(heartbeatInterval)
	rf.advanceMembership() // extension
}

// others returns servers without this one.
func (rf *Raft) others(servers raftapi.Set) raftapi.Set { return servers &^ raftapi.SetOf(rf.me) }

func (rf *Raft) otherVoters() raftapi.Set { return rf.others(rf.config().Voting()) }
