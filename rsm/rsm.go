// Package rsm turns a state machine into a replicated one: every server applies
// the same commands in the same order, which Raft decides.
//
// A service writes a [StateMachine], calls [Make] on each server, and passes its
// clients' commands to [RSM.Submit]. [Sessions] make a command that is sent twice
// take effect once, and a [Group] finds the leader for a client.
package rsm

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
)

// A StateMachine is one server's copy of a service, with commands of type C and
// results of type R. An RSM calls one of its methods at a time.
//
//raftlab:keep
type StateMachine[C, R any] interface {
	// Apply runs a command. Its effect and result depend on nothing but the state
	// and the command: no clock, no random number, no order of a map.
	Apply(command C) R
	// Snapshot captures the state. The function that it returns encodes what was
	// captured, and may run while later commands are applied.
	Snapshot() (encode func() []byte)
	// Restore replaces the whole state by one that was encoded.
	Restore(snapshot []byte)
}

// An entry is what an RSM puts in the log.
type entry[C any] struct {
	// Ticket tells the server that submitted it whom to answer. An index would not:
	// a new leader may put another command there.
	Ticket  uint64
	Command C
	// Barrier marks an entry with no command, which a read waits for.
	Barrier bool
}

// applyBuffer lets Raft hand over a batch without a goroutine switch per entry.
const applyBuffer = 256

// An RSM is one server of a replicated state machine.
//
//raftlab:todo TestSubmit Add the last applied index, and the calls of Submit that wait for their commands.
type RSM[C, R any] struct {
	//raftlab:keep
	rf *raft.Raft
	//raftlab:keep
	persister *raft.Persister
	//raftlab:keep
	maxraftstate int
	//raftlab:keep
	life context.Context // ended by Kill
	//raftlab:keep
	endLife context.CancelFunc

	waiters     waiters[R]
	reads       reads
	advanced    chan struct{} // wakes the reader when applied has risen
	logIsLarge  chan struct{} // wakes the snapshotter
	snapshotted int           // the index of its last snapshot; the snapshotter's own

	//raftlab:keep
	mu sync.Mutex // guards the fields below; never held during a call into Raft
	//raftlab:keep
	machine StateMachine[C, R]
	applied int // the machine has the effect of the log up to here, and of no more
}

// Make starts server me of servers, with a Raft of its own. machine is in its
// initial state. Once Raft's saved state reaches maxraftstate bytes the server takes
// a snapshot; -1 means never.
//
//raftlab:todo TestSubmit Register your log entry's type with labgob. Start a goroutine that reads applyCh.
//raftlab:todo TestSnapshots Restore the machine from the saved snapshot, if there is one.
//raftlab:stub r := &RSM[C, R]{persister: persister, maxraftstate: maxraftstate, machine: machine}
//raftlab:stub r.life, r.endLife = context.WithCancel(context.Background())
//raftlab:stub applyCh := make(chan raft.ApplyMsg)
//raftlab:stub r.rf = raft.Make(servers, me, persister, applyCh)
//raftlab:stub return r
func Make[C, R any](servers []*labrpc.ClientEnd, me int, persister *raft.Persister, maxraftstate int, machine StateMachine[C, R]) *RSM[C, R] {
	labgob.Register(entry[C]{}) // before Raft decodes its log
	r := &RSM[C, R]{
		persister:    persister,
		maxraftstate: maxraftstate,
		machine:      machine,
		// Entries from other servers and earlier lives must not match a ticket.
		waiters:    waiters[R]{lastTicket: rand.Uint64(), byTicket: map[uint64]*waiter[R]{}},
		reads:      reads{wanted: make(chan struct{}, 1)},
		advanced:   make(chan struct{}, 1),
		logIsLarge: make(chan struct{}, 1),
	}
	r.life, r.endLife = context.WithCancel(context.Background())
	if saved := persister.ReadSnapshot(); len(saved) > 0 {
		r.restore(saved)
	}
	applyCh := make(chan raft.ApplyMsg, applyBuffer)
	r.rf = raft.Make(servers, me, persister, applyCh)

	go r.applier(applyCh)
	go r.watcher()
	go r.reader()
	go r.snapshotter()
	return r
}

// Raft returns this server's Raft.
//
//raftlab:keep
func (r *RSM[C, R]) Raft() *raft.Raft { return r.rf }

// Leads reports whether this server believes that it leads. It may be wrong.
//
//raftlab:keep
func (r *RSM[C, R]) Leads() bool {
	_, leads := r.rf.GetState()
	return leads
}

// Inspect calls look while the machine stands still. What look sees is committed,
// but may be out of date: see [RSM.Read]. It must not block.
//
//raftlab:keep
func (r *RSM[C, R]) Inspect(look func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	look()
}

// Kill stops this server's goroutines and its Raft. It does not wait for them.
//
//raftlab:keep
func (r *RSM[C, R]) Kill() {
	r.endLife()
	r.rf.Kill()
}

// Killed returns a channel that Kill closes.
//
//raftlab:keep
func (r *RSM[C, R]) Killed() <-chan struct{} { return r.life.Done() }

// applier is the only goroutine that changes the machine. It never waits for
// anyone but Raft.
func (r *RSM[C, R]) applier(applyCh <-chan raft.ApplyMsg) {
	for {
		select {
		case msg := <-applyCh:
			switch {
			case msg.SnapshotValid:
				r.restore(msg.Snapshot)
			case msg.CommandValid:
				r.apply(msg.CommandIndex, msg.Command)
			}
			wake(r.advanced)
			if r.needsSnapshot() {
				wake(r.logIsLarge)
			}
		case <-r.Killed():
			return
		}
	}
}

func (r *RSM[C, R]) apply(index int, logged any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if index <= r.applied {
		return // a snapshot has overtaken it
	}
	r.applied = index
	e, ours := logged.(entry[C])
	if !ours {
		return // Raft's own: a no-op or a configuration
	}
	var result R
	if !e.Barrier {
		result = r.machine.Apply(e.Command)
	}
	r.waiters.answer(e.Ticket, result)
}

// wake signals a goroutine without waiting for it. The channel holds one signal,
// so one that comes while the goroutine is busy is not lost.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// await waits for a signal, and reports false if ctx ends first.
func await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}
