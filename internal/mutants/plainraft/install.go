package raft

// InstallArgs is the paper's InstallSnapshot.
type InstallArgs struct {
	Term      int
	LastIndex int
	LastTerm  int
	Data      []byte
}

// InstallReply answers it.
type InstallReply struct {
	Term int
}

// Snapshot drops the log up to index.
func (rf *Raft) Snapshot(index int, snapshot []byte) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if index <= rf.base {
		return
	}
	rf.log = append([]LogEntry{{Term: rf.termAt(index)}}, rf.log[index-rf.base+1:]...)
	rf.base = index
	rf.snapshot = snapshot
	rf.persist()
}

// Install handles a leader's snapshot.
func (rf *Raft) Install(args *InstallArgs, reply *InstallReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if args.Term > rf.currentTerm {
		rf.stepDown(args.Term)
	}
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	rf.state = Follower
	rf.resetTimer()

	if args.LastIndex <= rf.commitIndex {
		return
	}
	var suffix []LogEntry
	if args.LastIndex < rf.lastIndex() && rf.termAt(args.LastIndex) == args.LastTerm {
		suffix = rf.log[args.LastIndex-rf.base+1:]
	}
	rf.log = append([]LogEntry{{Term: args.LastTerm}}, suffix...)
	rf.base = args.LastIndex
	rf.snapshot = args.Data
	rf.persist()
	rf.commitIndex = args.LastIndex
	rf.applyCond.Broadcast()
}

func (rf *Raft) sendSnapshot(peer int, args *InstallArgs) {
	var reply InstallReply
	if !rf.peers[peer].Call("Raft.Install", args, &reply) {
		return
	}
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if reply.Term > rf.currentTerm {
		rf.stepDown(reply.Term)
	}
	if rf.state != Leader || rf.currentTerm != args.Term {
		return
	}
	rf.matchIndex[peer] = max(rf.matchIndex[peer], args.LastIndex)
	rf.nextIndex[peer] = rf.matchIndex[peer] + 1
}
