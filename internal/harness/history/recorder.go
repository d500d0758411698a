// Package history records what clients asked and were told, and checks that it
// is linearizable. It needs no simulator, so it serves real clusters too.
package history

import (
	"slices"
	"sync"
	"time"

	models "github.com/raftlab/raftlab/porcupine-models"
)

// A Recorder collects a history. It is safe for concurrent use.
type Recorder[In, Out any] struct {
	now func() time.Duration

	mu         sync.Mutex
	stamp      int64
	operations []models.Operation[In, Out]
}

// NewRecorder returns an empty one. It reads now only for the sake of reports.
func NewRecorder[In, Out any](now func() time.Duration) *Recorder[In, Out] {
	return &Recorder[In, Out]{now: now}
}

// Begin records that a client is about to make a call. Call returned once the call
// has returned; if it never does, the call may or may not have taken effect.
func (r *Recorder[In, Out]) Begin(client int, input In) (returned func(Out)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stamp++
	i := len(r.operations)
	r.operations = append(r.operations, models.Operation[In, Out]{Client: client, Input: input, Call: r.stamp, CalledAt: r.now()})
	return func(output Out) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stamp++
		op := &r.operations[i]
		op.Output, op.Return, op.ReturnedAt = &output, r.stamp, r.now()
	}
}

// Operations returns the history so far, in order of call.
func (r *Recorder[In, Out]) Operations() []models.Operation[In, Out] {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.operations)
}
