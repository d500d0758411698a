package raft

import (
	"fmt"

	"github.com/raftlab/raftlab/raftapi"
)

//raftlab:todo TestPersistence Encode the term, the vote and the log with labgob, and pass them to
//raftlab:todo TestPersistence rf.persister.Save before any message depends on a change to them.
//raftlab:todo TestWritePath Optional; see EXTENSIONS.md. Save only what has changed, with Append and Sync.

// The saved state is a journal: a header, then a record for each change. So the
// cost of saving an entry does not depend on the length of the log.

// stateVersion changes whenever the layout of the saved state does.
const stateVersion = 1

// A header says where the log starts.
type header struct {
	Version        int
	SnapshotIndex  int
	SnapshotTerm   int
	SnapshotConfig raftapi.Configuration
}

// A record holds the persistent state of Figure 2, less the entries that earlier
// records hold.
type record struct {
	CurrentTerm int
	VotedFor    int
	FirstIndex  int // Entries replace the log from here on
	Entries     []Entry
}

// persist makes the persistent state durable before it returns. It is for a new
// term or vote, which nobody may see before that, so it keeps mu while it waits.
func (rf *Raft) persist() {
	rf.write()
	rf.persister.Sync()
}

// write appends what has changed to the journal. It is durable after a Sync.
func (rf *Raft) write() {
	if rf.journal.needsRewrite(len(rf.log.entries)) {
		rf.checkpoint()
		return
	}
	rf.persister.Append(rf.journal.frame(rf.nextRecord()))
}

// checkpoint replaces the journal with a new, durable one. The snapshot goes with
// it in one step, so a crash cannot leave a log that starts where no snapshot ends.
func (rf *Raft) checkpoint() {
	rf.journal.begin(header{
		Version:        stateVersion,
		SnapshotIndex:  rf.log.snapshotIndex,
		SnapshotTerm:   rf.log.snapshotTerm,
		SnapshotConfig: rf.log.snapshotConfig,
	})
	rf.log.written = rf.log.snapshotIndex
	rf.persister.Save(rf.journal.frame(rf.nextRecord()), rf.snapshot)
}

// nextRecord returns the record that brings the journal up to date.
func (rf *Raft) nextRecord() record {
	first := rf.log.written + 1
	rf.log.written = rf.log.lastIndex()
	return record{
		CurrentTerm: rf.currentTerm,
		VotedFor:    rf.votedFor,
		FirstIndex:  first,
		Entries:     rf.log.entries[rf.log.offset(first):],
	}
}

// restore replays the journal. A server that cannot read its state must not run,
// since it could break the promises it made.
func (rf *Raft) restore() {
	state := rf.persister.ReadRaftState()
	if len(state) == 0 {
		return
	}
	head, records, err := readJournal(state)
	if err != nil {
		panic(fmt.Sprintf("raft: cannot read the saved state: %v", err))
	}
	rf.log.compact(head.SnapshotIndex, head.SnapshotTerm, head.SnapshotConfig)
	rf.snapshot = rf.persister.ReadSnapshot()
	for _, r := range records {
		rf.currentTerm, rf.votedFor = r.CurrentTerm, r.VotedFor
		rf.log.truncate(r.FirstIndex)
		rf.log.append(r.Entries...)
	}
}
