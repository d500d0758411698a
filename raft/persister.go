package raft

import (
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/storage"
)

// A Persister is one server's disk. What was saved is there after a crash;
// everything else is gone. It is safe for concurrent use, and copies the bytes
// that go in and out.
//
// This file belongs to the course: tests and grading use their own copy.
type Persister struct {
	disk    storage.Disk
	options raftapi.Options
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

// The classic parts need none of the methods below.

// Append adds data to the end of the Raft state, without waiting for the disk.
// A crash before the next Sync or Save returns keeps any prefix of what was
// appended since the last one, and may garble the end of that prefix.
func (p *Persister) Append(data []byte) { p.disk.Append(data) }

// Sync returns once all that was appended before the call is durable. It costs
// nothing if that is already so.
func (p *Persister) Sync() { p.disk.Sync() }

// PrepareSnapshot makes a later Save of the same snapshot quick, and changes
// nothing. It matters only on a real disk: call it without holding your lock.
func (p *Persister) PrepareSnapshot(snapshot []byte) {
	if disk, ok := p.disk.(storage.Preparer); ok {
		disk.PrepareSnapshot(snapshot)
	}
}

// SetOptions is for whoever starts the server, before it calls Make.
func (p *Persister) SetOptions(options raftapi.Options) { p.options = options }

// Options returns what was set with SetOptions.
func (p *Persister) Options() raftapi.Options { return p.options }
