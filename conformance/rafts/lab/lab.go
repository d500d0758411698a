// Package lab is the side of the lab's interface that every adapter needs.
package lab

import (
	"sync"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/raftapi"
)

// A Persister is the part of *raft.Persister that the adapters use.
type Persister interface {
	Save(state, snapshot []byte)
	ReadRaftState() []byte
	ReadSnapshot() []byte
	Options() raftapi.Options
}

// ApplyMsg has the classic fields.
type ApplyMsg struct {
	CommandValid bool
	Command      any
	CommandIndex int

	SnapshotValid bool
	Snapshot      []byte
	SnapshotTerm  int
	SnapshotIndex int
}

// An Applier feeds applyCh from a queue, so that a library never waits for the service.
type Applier struct {
	mu     sync.Mutex
	filled sync.Cond
	queue  []ApplyMsg
}

// NewApplier starts one. A crash ends its goroutine with the rest of the process.
func NewApplier(applyCh chan<- ApplyMsg) *Applier {
	a := &Applier{}
	a.filled.L = &a.mu
	go func() {
		for {
			for _, msg := range a.take() {
				applyCh <- msg
			}
		}
	}()
	return a
}

// Command queues one that EncodeCommand encoded.
func (a *Applier) Command(index uint64, data []byte) {
	a.add(ApplyMsg{CommandValid: true, CommandIndex: int(index), Command: Decode[envelope](data).Command})
}

// Snapshot queues one.
func (a *Applier) Snapshot(index, term uint64, data []byte) {
	a.add(ApplyMsg{SnapshotValid: true, SnapshotIndex: int(index), SnapshotTerm: int(term), Snapshot: data})
}

func (a *Applier) add(msg ApplyMsg) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = append(a.queue, msg)
	a.filled.Signal()
}

func (a *Applier) take() (batch []ApplyMsg) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.queue) == 0 {
		a.filled.Wait()
	}
	batch, a.queue = a.queue, nil
	return batch
}

type envelope struct{ Command any }

// EncodeCommand returns a command as the bytes that both libraries want. They are never empty.
func EncodeCommand(command any) []byte { return Encode(envelope{command}) }

// Encode is labgob for values that are known to encode.
func Encode[T any](value T) []byte { return Must(labgob.Append(nil, value)) }

// Decode undoes Encode. No bytes stand for the zero value.
func Decode[T any](data []byte) (value T) {
	if len(data) > 0 {
		Check(labgob.Unmarshal(data, &value))
	}
	return value
}

// Check fails the run on an error that only a mistake in an adapter can cause.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a call with a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
