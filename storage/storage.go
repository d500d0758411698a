// Package storage is the seam between a Raft's Persister and what holds its
// bytes: a simulated disk in the tests.
package storage

// A Disk keeps one server's Raft state and snapshot across crashes. It is safe
// for concurrent use and shares no memory with its callers.
type Disk interface {
	// Save replaces the state and the snapshot in one atomic, durable step.
	Save(state, snapshot []byte)
	ReadState() []byte
	ReadSnapshot() []byte
	StateSize() int
	SnapshotSize() int
}
