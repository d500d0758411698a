package raft

// AppendEntriesArgs carries entries, or none as a heartbeat (Figure 2).
//
//raftlab:todo TestElection A heartbeat needs the leader's term.
//raftlab:todo TestReplication Add the rest of Figure 2's fields.
type AppendEntriesArgs struct {
	Term         int
	LeaderID     int
	PrevLogIndex int
	PrevLogTerm  int
	Entries      []Entry
	LeaderCommit int
}

// AppendEntriesReply says whether the follower's log matched.
//
//raftlab:todo TestElection Add Figure 2's fields.
//raftlab:todo TestReplication Say enough about a mismatch for the leader to skip many entries at once.
type AppendEntriesReply struct {
	Term    int
	Success bool

	// After a refusal these let the leader skip a whole term at a time (§5.3).
	ConflictTerm  int // the follower's term at PrevLogIndex; 0 if its log is shorter
	ConflictIndex int // its first index of that term, or the index after its log
}

// AppendEntries handles a leader's request. Requests may come late, twice or out
// of order, so none may undo the work of a newer one.
//
//raftlab:todo TestElection Follow a leader whose term is not out of date, and put off the next election.
//raftlab:todo TestReplication Check the previous entry, add the new ones and advance commitIndex.
func (rf *Raft) AppendEntries(args *AppendEntriesArgs, reply *AppendEntriesReply) {
	// The reply vouches for entries that this request or an earlier one wrote.
	// It waits for the disk last of all, without mu, so requests share a sync.
	defer rf.persister.Sync()
	rf.mu.Lock()
	defer rf.mu.Unlock()

	rf.observeTerm(args.Term)
	reply.Term = rf.currentTerm
	if args.Term < rf.currentTerm {
		return
	}
	rf.followLeader(args.LeaderID)

	// What the snapshot covers is committed, so it matches any current leader.
	if args.PrevLogIndex >= rf.log.snapshotIndex && !rf.log.has(args.PrevLogIndex, args.PrevLogTerm) {
		reply.ConflictTerm, reply.ConflictIndex = rf.conflictAt(args.PrevLogIndex)
		return
	}
	rf.mergeEntries(args.PrevLogIndex+1, args.Entries)

	// Entries beyond those in this request may still be a former leader's.
	lastVerified := args.PrevLogIndex + len(args.Entries)
	rf.commitTo(min(args.LeaderCommit, lastVerified))
	reply.Success = true
}

// followLeader notes a request from the leader of the current term.
func (rf *Raft) followLeader(id int) {
	rf.becomeFollower()
	rf.leaderID = id
	rf.resetElectionTimer()
	rf.pledgeLoyalty() // extension
}

// conflictAt describes the log around an index at which it did not match.
func (rf *Raft) conflictAt(index int) (conflictTerm, conflictIndex int) {
	if index > rf.log.lastIndex() {
		return 0, rf.log.lastIndex() + 1
	}
	term := rf.log.term(index)
	return term, rf.log.firstIndexFrom(term)
}

// mergeEntries adds the entries, which start at index first, to the log. It cuts
// the log only where an entry conflicts.
func (rf *Raft) mergeEntries(first int, entries []Entry) {
	for i, entry := range entries {
		index := first + i
		if index > rf.log.snapshotIndex && !rf.log.has(index, entry.Term) {
			rf.log.truncate(index)
			rf.log.append(entries[i:]...)
			rf.write()
			return
		}
	}
}
