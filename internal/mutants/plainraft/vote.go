package raft

import (
	"math/rand"
	"time"
)

// VoteArgs is the paper's RequestVote.
type VoteArgs struct {
	Term      int
	Candidate int
	LastIndex int
	LastTerm  int
}

// VoteReply answers it.
type VoteReply struct {
	Term    int
	Granted bool
}

func (rf *Raft) resetTimer() {
	rf.electionAt = time.Now().Add(electionBase + time.Duration(rand.Int63n(int64(electionSpread))))
}

// Vote handles a candidate's request.
func (rf *Raft) Vote(args *VoteArgs, reply *VoteReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if args.Term > rf.currentTerm {
		rf.stepDown(args.Term)
	}
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	lastTerm := rf.termAt(rf.lastIndex())
	upToDate := args.LastTerm > lastTerm || args.LastTerm == lastTerm && args.LastIndex >= rf.lastIndex()
	if (rf.votedFor == -1 || rf.votedFor == args.Candidate) && upToDate {
		rf.votedFor = args.Candidate
		rf.persist()
		rf.resetTimer()
		reply.Granted = true
	}
}

func (rf *Raft) campaign() {
	rf.state = Candidate
	rf.currentTerm++
	rf.votedFor = rf.me
	rf.persist()
	rf.resetTimer()

	args := VoteArgs{Term: rf.currentTerm, Candidate: rf.me, LastIndex: rf.lastIndex(), LastTerm: rf.termAt(rf.lastIndex())}
	votes := 1
	if votes > len(rf.peers)/2 {
		rf.becomeLeader()
	}
	for peer := range rf.peers {
		if peer != rf.me {
			go rf.askForVote(peer, &args, &votes)
		}
	}
}

func (rf *Raft) askForVote(peer int, args *VoteArgs, votes *int) {
	var reply VoteReply
	if !rf.peers[peer].Call("Raft.Vote", args, &reply) {
		return
	}
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if reply.Term > rf.currentTerm {
		rf.stepDown(reply.Term)
	}
	if rf.state != Candidate || rf.currentTerm != args.Term || !reply.Granted {
		return
	}
	*votes++
	if *votes > len(rf.peers)/2 {
		rf.becomeLeader()
	}
}

func (rf *Raft) becomeLeader() {
	rf.state = Leader
	for peer := range rf.peers {
		rf.nextIndex[peer] = rf.lastIndex() + 1
		rf.matchIndex[peer] = 0
	}
	rf.broadcast()
}
