package rsm

import (
	"encoding/binary"
	"fmt"
)

//raftlab:todo TestSnapshots Once Raft's saved state reaches maxraftstate, give Raft a snapshot of the machine.
//raftlab:todo TestSnapshots Restore the machine from snapshots that arrive on applyCh.

// A snapshot names its own index, which a restarted server has no other way to
// learn. That comes last, so that the machine's bytes need not move:
//
//	the machine's state | index (8 bytes) | snapshotVersion (1 byte)
const (
	snapshotVersion = 1
	trailerSize     = 8 + 1
)

func (r *RSM[C, R]) needsSnapshot() bool {
	return r.maxraftstate >= 0 && r.persister.RaftStateSize() >= r.maxraftstate
}

// snapshotter encodes and saves snapshots while the applier carries on, so that a
// large state does not hold up the clients.
func (r *RSM[C, R]) snapshotter() {
	for await(r.life, r.logIsLarge) {
		if !r.needsSnapshot() {
			continue // the signal came before the last snapshot was saved
		}
		if index, encode := r.capture(); index > r.snapshotted {
			r.snapshotted = index
			snapshot := binary.BigEndian.AppendUint64(encode(), uint64(index))
			r.rf.Snapshot(index, append(snapshot, snapshotVersion))
		}
	}
}

// capture takes the state and its index in one critical section.
func (r *RSM[C, R]) capture() (index int, encode func() []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.applied, r.machine.Snapshot()
}

// restore moves the machine forward to a snapshot, and never back.
func (r *RSM[C, R]) restore(snapshot []byte) {
	end := len(snapshot) - trailerSize
	if end < 0 || snapshot[len(snapshot)-1] != snapshotVersion {
		panic(fmt.Sprintf("rsm: these %d bytes are not a snapshot of version %d", len(snapshot), snapshotVersion))
	}
	index := int(binary.BigEndian.Uint64(snapshot[end:]))

	r.mu.Lock()
	defer r.mu.Unlock()
	if index > r.applied {
		r.machine.Restore(snapshot[:end])
		r.applied = index
	}
}
