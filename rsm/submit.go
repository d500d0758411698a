package rsm

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/raftapi"
)

// ErrNotLeader means that a server did nothing with a request.
//
//raftlab:keep
var ErrNotLeader = raftapi.ErrNotLeader

// ErrUnknownOutcome means that a command may have been applied, or may yet be.
//
//raftlab:keep
var ErrUnknownOutcome = errors.New("the command may or may not take effect")

const (
	// patience is how long a request waits for a leader that has lost its majority
	// without noticing. Then its client had better try another server.
	patience = 2 * time.Second
	// watchInterval is how often the watcher looks for waiters to give up on.
	watchInterval = 100 * time.Millisecond
)

// Submit puts command in the log, waits until this server has applied it, and
// returns its result. It fails with ErrNotLeader if Raft refuses the command. If
// the server is deposed or killed meanwhile, or gets nowhere for some seconds, it
// fails with ErrUnknownOutcome. The caller must not modify command afterwards.
//
//raftlab:todo TestSubmit Give the command to Raft, and wait for the goroutine that applies it to hand you the result.
//raftlab:todo TestLostLeadership Make sure that the result is this command's, and stop waiting when it cannot come.
//raftlab:stub var none R
//raftlab:stub return none, ErrNotLeader
func (r *RSM[C, R]) Submit(command C) (R, error) {
	return r.submit(entry[C]{Command: command})
}

func (r *RSM[C, R]) submit(e entry[C]) (none R, err error) {
	// The waiter comes first, as the entry may be applied before Start returns.
	w := r.waiters.add()
	e.Ticket = w.ticket
	_, term, leads := r.rf.Start(e)
	if !leads {
		r.waiters.take(w.ticket)
		return none, ErrNotLeader
	}
	w.term.Store(int64(term))
	if result, answered := <-w.result; answered {
		return result, nil
	}
	return none, ErrUnknownOutcome
}

// watcher releases the waiters whose entries may never be applied. Raft does not
// announce the loss of leadership, and one ticker is cheaper than a timer each.
func (r *RSM[C, R]) watcher() {
	defer r.waiters.close()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-r.Killed():
			return
		}
		term, leads := r.rf.GetState()
		r.waiters.release(func(w *waiter[R]) bool {
			// A waiter that is new since the last look may be newer than term and leads.
			deposed := w.waited > 0 && (!leads || int(w.term.Load()) != term)
			w.waited += watchInterval
			return deposed || w.waited > patience
		})
	}
}

// A waiter is one call of Submit.
type waiter[R any] struct {
	ticket uint64
	result chan R        // holds one; whoever takes the waiter from the table sends or closes
	term   atomic.Int64  // of its entry; 0 until Start has returned
	waited time.Duration // the watcher's own
}

// waiters has its own lock, so that Submit does not wait for the machine.
type waiters[R any] struct {
	mu         sync.Mutex
	lastTicket uint64
	byTicket   map[uint64]*waiter[R]
	closed     bool
}

func (ws *waiters[R]) add() *waiter[R] {
	w := &waiter[R]{result: make(chan R, 1)}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.lastTicket++
	w.ticket = ws.lastTicket
	if ws.closed {
		close(w.result)
	} else {
		ws.byTicket[w.ticket] = w
	}
	return w
}

// take removes a waiter and returns it, or nil if there is none.
func (ws *waiters[R]) take(ticket uint64) *waiter[R] {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.byTicket[ticket]
	delete(ws.byTicket, ticket)
	return w
}

func (ws *waiters[R]) answer(ticket uint64, result R) {
	if w := ws.take(ticket); w != nil {
		w.result <- result
	}
}

// release ends the wait of those that are hopeless, with no result.
func (ws *waiters[R]) release(hopeless func(*waiter[R]) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for ticket, w := range ws.byTicket {
		if hopeless(w) {
			delete(ws.byTicket, ticket)
			close(w.result)
		}
	}
}

// close releases all waiters, and any that come later.
func (ws *waiters[R]) close() {
	ws.mu.Lock()
	ws.closed = true
	ws.mu.Unlock()
	ws.release(func(*waiter[R]) bool { return true })
}
