package raft

import (
	"slices"
	"time"
)

// AppendArgs is the paper's AppendEntries.
type AppendArgs struct {
	Term      int
	PrevIndex int
	PrevTerm  int
	Entries   []LogEntry
	Commit    int
}

// AppendReply answers it.
type AppendReply struct {
	Term    int
	Success bool
	Retry   int // after a mismatch, the index to send next
}

// Append handles a leader's entries or heartbeat.
func (rf *Raft) Append(args *AppendArgs, reply *AppendReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if args.Term > rf.currentTerm {
		rf.stepDown(args.Term)
	}
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return // an old leader's entries
	}
	rf.state = Follower
	rf.resetTimer()

	if args.PrevIndex < rf.base {
		reply.Retry = rf.base + 1
		return
	}
	if args.PrevIndex > rf.lastIndex() {
		reply.Retry = rf.lastIndex() + 1
		return
	}
	if rf.termAt(args.PrevIndex) != args.PrevTerm {
		reply.Retry = rf.firstOfTerm(args.PrevIndex)
		return
	}
	for i, entry := range args.Entries {
		index := args.PrevIndex + 1 + i
		if index > rf.lastIndex() || rf.termAt(index) != entry.Term {
			rf.log = append(rf.log[:index-rf.base], args.Entries[i:]...)
			rf.persist()
			break
		}
	}
	commit := min(args.Commit, args.PrevIndex+len(args.Entries))
	if commit > rf.commitIndex {
		rf.commitIndex = commit
		rf.applyCond.Broadcast()
	}
	reply.Success = true
}

// firstOfTerm returns where the term of the entry at index begins.
func (rf *Raft) firstOfTerm(index int) int {
	term := rf.termAt(index)
	for index > rf.base+1 && rf.termAt(index-1) == term {
		index--
	}
	return index
}

func (rf *Raft) broadcast() {
	rf.heartbeatAt = time.Now().Add(heartbeatPeriod)
	for peer := range rf.peers {
		if peer != rf.me {
			go rf.sendEntries(peer, rf.currentTerm)
		}
	}
}

func (rf *Raft) sendEntries(peer, term int) {
	rf.mu.Lock()
	if rf.state != Leader || rf.currentTerm != term {
		rf.mu.Unlock()
		return
	}
	next := rf.nextIndex[peer]
	if next <= rf.base {
		args := InstallArgs{Term: rf.currentTerm, LastIndex: rf.base, LastTerm: rf.log[0].Term, Data: rf.snapshot}
		rf.mu.Unlock()
		rf.sendSnapshot(peer, &args)
		return
	}
	end := min(next+maxEntries, rf.lastIndex()+1)
	args := AppendArgs{Term: rf.currentTerm, PrevIndex: next - 1, PrevTerm: rf.termAt(next - 1), Commit: rf.commitIndex}
	args.Entries = slices.Clone(rf.log[next-rf.base : end-rf.base])
	rf.mu.Unlock()

	var reply AppendReply
	if rf.peers[peer].Call("Raft.Append", &args, &reply) {
		rf.handleAppendReply(peer, &args, &reply)
	}
}

func (rf *Raft) handleAppendReply(peer int, args *AppendArgs, reply *AppendReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if reply.Term > rf.currentTerm {
		rf.stepDown(reply.Term)
	}
	if rf.state != Leader || rf.currentTerm != args.Term {
		return
	}
	before := rf.nextIndex[peer]
	if reply.Success {
		rf.matchIndex[peer] = max(rf.matchIndex[peer], args.PrevIndex+len(args.Entries))
		rf.nextIndex[peer] = rf.matchIndex[peer] + 1
		rf.advanceCommit()
	} else if args.PrevIndex == before-1 {
		rf.nextIndex[peer] = max(reply.Retry, rf.matchIndex[peer]+1)
	}
	if rf.nextIndex[peer] != before && rf.nextIndex[peer] <= rf.lastIndex() {
		go rf.sendEntries(peer, args.Term)
	}
}

func (rf *Raft) advanceCommit() {
	for n := rf.lastIndex(); n > rf.commitIndex; n-- {
		count := 1
		for peer := range rf.peers {
			if peer != rf.me && rf.matchIndex[peer] >= n {
				count++
			}
		}
		if count > len(rf.peers)/2 && rf.termAt(n) == rf.currentTerm {
			rf.commitIndex = n
			rf.applyCond.Broadcast()
		}
	}
}
