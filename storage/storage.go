// Package storage is the seam between a Raft's Persister and what holds its
// bytes: a simulated disk in the tests, and package filedisk on a real server.
package storage

// A Disk keeps one server's Raft state and snapshot across crashes. It is safe
// for concurrent use and shares no memory with its callers.
type Disk interface {
	// Save replaces the state and the snapshot in one atomic, durable step.
	Save(state, snapshot []byte)
	// Append adds to the end of the state. Until the next Sync or Save has
	// returned, a crash may lose or garble what it added.
	Append(data []byte)
	// Sync returns once all that was appended before the call is durable.
	Sync()
	// ReadState includes what was appended, durable or not. All that a disk
	// holds when a server starts on it is durable.
	ReadState() []byte
	ReadSnapshot() []byte
	StateSize() int
	SnapshotSize() int
}

// A Preparer is a Disk on which a large snapshot takes long to write.
type Preparer interface {
	// PrepareSnapshot does the slow part of a later Save with the same snapshot.
	// It changes nothing that can be read, even after a crash.
	PrepareSnapshot(snapshot []byte)
}
