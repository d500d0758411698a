package raft

import (
	"bytes"
	"fmt"

	"github.com/raftlab/raftlab/labgob"
)

//raftlab:todo TestPersistence Encode the term, the vote and the log with labgob, and pass them to
//raftlab:todo TestPersistence rf.persister.Save before any message depends on a change to them.

// stateVersion changes whenever the layout of the saved state does.
const stateVersion = 1

// savedState is the persistent state of Figure 2, and where the log starts.
type savedState struct {
	Version       int
	CurrentTerm   int
	VotedFor      int
	SnapshotIndex int
	SnapshotTerm  int
	Entries       []Entry
}

// persist saves the persistent state. The snapshot goes with it in one step, so
// that a crash cannot leave a log that starts where no snapshot ends.
func (rf *Raft) persist() {
	var state bytes.Buffer
	err := labgob.NewEncoder(&state).Encode(savedState{
		Version:       stateVersion,
		CurrentTerm:   rf.currentTerm,
		VotedFor:      rf.votedFor,
		SnapshotIndex: rf.log.snapshotIndex,
		SnapshotTerm:  rf.log.snapshotTerm,
		Entries:       rf.log.entries,
	})
	if err != nil {
		panic(fmt.Sprintf("raft: cannot encode the log: %v", err))
	}
	rf.persister.Save(state.Bytes(), rf.snapshot)
}

// restore loads what persist saved. A server that cannot read its state must not
// run, since it could break the promises it made.
func (rf *Raft) restore() {
	data := rf.persister.ReadRaftState()
	if len(data) == 0 {
		return
	}
	var state savedState
	if err := labgob.NewDecoder(bytes.NewReader(data)).Decode(&state); err != nil {
		panic(fmt.Sprintf("raft: cannot decode the saved state: %v", err))
	}
	if state.Version != stateVersion {
		panic(fmt.Sprintf("raft: the saved state has version %d, want %d", state.Version, stateVersion))
	}
	rf.currentTerm, rf.votedFor = state.CurrentTerm, state.VotedFor
	rf.log = raftLog{snapshotIndex: state.SnapshotIndex, snapshotTerm: state.SnapshotTerm, entries: state.Entries}
	rf.snapshot = rf.persister.ReadSnapshot()
}
