package rsm

import (
	"context"
	"sync"

	"github.com/raftlab/raftlab/raftapi"
)

// reads gathers the calls of Read that arrive while one batch is being confirmed
// into the next.
type reads struct {
	wanted chan struct{} // wakes the reader

	mu   sync.Mutex
	next *readBatch // nil if nobody waits for it
}

// A readBatch shares one confirmation, which begins after the last read has joined.
type readBatch struct {
	done      chan struct{}
	confirmed bool // set before done is closed
}

// Read calls look, as [RSM.Inspect] does, once the machine has the effect of every
// command that was applied anywhere before the call. So what look sees is
// linearizable. If this server cannot make sure of that within some seconds, Read
// fails with ErrNotLeader.
//
//raftlab:todo TestReads Put an entry that changes nothing in the log, and look once it is applied.
//raftlab:todo TestReads If your Raft is a raftapi.Reader, wait for its ReadIndex to be applied instead.
//raftlab:stub return ErrNotLeader
func (r *RSM[C, R]) Read(look func()) error {
	batch := r.reads.join()
	if !await(r.life, batch.done) || !batch.confirmed {
		return ErrNotLeader
	}
	r.Inspect(look)
	return nil
}

func (rs *reads) join() *readBatch {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.next == nil {
		rs.next = &readBatch{done: make(chan struct{})}
		wake(rs.wanted)
	}
	return rs.next
}

func (rs *reads) takeBatch() *readBatch {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	batch := rs.next
	rs.next = nil
	return batch
}

// reader confirms one batch after another.
func (r *RSM[C, R]) reader() {
	for await(r.life, r.reads.wanted) {
		batch := r.reads.takeBatch()
		batch.confirmed = r.catchUp()
		close(batch.done)
	}
}

// catchUp waits until the machine has all that was committed before the call, and
// reports whether it has.
func (r *RSM[C, R]) catchUp() bool {
	reader, skipsLog := any(r.rf).(raftapi.Reader)
	if !skipsLog {
		_, err := r.submit(entry[C]{Barrier: true})
		return err == nil
	}
	ctx, cancel := context.WithTimeout(r.life, patience)
	defer cancel()
	index, err := reader.ReadIndex(ctx)
	if err != nil {
		return false
	}
	for r.appliedIndex() < index {
		if !await(ctx, r.advanced) {
			return false
		}
	}
	return true
}

func (r *RSM[C, R]) appliedIndex() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.applied
}
