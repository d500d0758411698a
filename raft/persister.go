package raft

import "github.com/raftlab/raftlab/storage"

// A Persister is one server's disk. What was saved is there after a crash;
// everything else is gone. It is safe for concurrent use, and copies the bytes
// that go in and out.
//
// This file belongs to the course: tests and grading use their own copy.
type Persister struct {
	disk storage.Disk
}

// NewPersister returns a Persister that keeps its bytes on disk.
func NewPersister(disk storage.Disk) *Persister {
	return &Persister{disk: disk}
}

// Save replaces both the Raft state and the snapshot, in one atomic, durable
// step. A nil snapshot erases the one that was there.
func (p *Persister) Save(state, snapshot []byte) { p.disk.Save(state, snapshot) }

// ReadRaftState returns the saved Raft state, which is empty on a new server.
func (p *Persister) ReadRaftState() []byte { return p.disk.ReadState() }

// ReadSnapshot returns the saved snapshot, which is empty if there is none.
func (p *Persister) ReadSnapshot() []byte { return p.disk.ReadSnapshot() }

// RaftStateSize returns the length of the saved Raft state in bytes.
func (p *Persister) RaftStateSize() int { return p.disk.StateSize() }

// SnapshotSize returns the length of the saved snapshot in bytes.
func (p *Persister) SnapshotSize() int { return p.disk.SnapshotSize() }
