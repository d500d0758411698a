package raft

import (
	"time"

	"github.com/raftlab/raftlab/raftapi"
)

// Three rules keep a working leader in office and remove one that is not working.
// They need each other, and raftapi.Options.PlainElections switches them all off.
//
//   - Loyalty (thesis §4.2.3): a server that hears a leader supports no rival.
//   - Pre-vote (thesis §9.6): a server raises its term only if it could win.
//   - Check-quorum (thesis §6.2): a leader that hears no quorum steps down, which
//     frees the followers that it still reaches from their loyalty.

// pledgeLoyalty promises to help elect nobody for the shortest election timeout.
// The leader's lease rests on this promise.
func (rf *Raft) pledgeLoyalty() {
	rf.loyalUntil = time.Now().Add(minElectionTimeout)
}

// isLoyal reports whether this server must ignore a candidate, term and all.
func (rf *Raft) isLoyal() bool {
	if rf.options.PlainElections {
		return false
	}
	return rf.role == leader || time.Now().Before(rf.loyalUntil)
}

// startPreVote asks the voters whether they would elect this server in the next
// term, and starts that election once a quorum would.
func (rf *Raft) startPreVote() {
	args := rf.candidacy(rf.currentTerm + 1)
	deadline := rf.electionDeadline
	var grants raftapi.Set
	countGrant := func(voter int) {
		grants |= raftapi.SetOf(voter)
		if rf.isQuorum(grants.Has) {
			rf.startElection(false)
		}
	}

	for peer := range rf.otherVoters().All() {
		reply := new(RequestVoteReply)
		rf.call(peer, "Raft.PreVote", args, reply, func() {
			rf.observeTerm(reply.Term)
			// Hearing a leader, voting and trying again all move the deadline.
			stillWanted := rf.role != leader && rf.currentTerm+1 == args.Term && rf.electionDeadline.Equal(deadline)
			if stillWanted && reply.VoteGranted {
				countGrant(peer)
			}
		})
	}
	countGrant(rf.me)
}

// PreVote says whether this server would grant the vote. It changes nothing.
func (rf *Raft) PreVote(args *RequestVoteArgs, reply *RequestVoteReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	reply.Term = rf.currentTerm
	reply.VoteGranted = args.Term > rf.currentTerm && !rf.isLoyal() && rf.isUpToDate(args)
}

// lostQuorum reports whether the leader has gone an election timeout without
// replies from a quorum.
func (rf *Raft) lostQuorum() bool {
	if rf.options.PlainElections {
		return false
	}
	return !rf.isQuorum(func(server int) bool {
		return server == rf.me || time.Since(rf.progress[server].heardAt) < maxElectionTimeout
	})
}
