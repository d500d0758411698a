package kvraft

import (
	"context"
	"errors"
	"fmt"

	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/rsm"
)

// A Clerk is a client of the store. It runs one operation at a time, so give each
// goroutine its own.
//
//raftlab:todo TestBasics Add an rsm.Group.
//raftlab:todo TestExactlyOnce Add an rsm.Session. All attempts at one write carry the same id.
type Clerk struct {
	turn    chan struct{} // full during an operation; a lock that a context can give up on
	group   *rsm.Group
	session rsm.Session
}

// MakeClerk returns a client of the servers, which are in order of id.
//
//raftlab:todo TestBasics Set up the clerk.
//raftlab:stub return &Clerk{}
func MakeClerk(servers []*labrpc.ClientEnd) *Clerk {
	return &Clerk{turn: make(chan struct{}, 1), group: rsm.NewGroup(servers)}
}

// Get returns the value of key, or "" if it is absent.
//
//raftlab:todo TestBasics Ask the leader, and keep trying until it answers.
func (ck *Clerk) Get(key string) string {
	return ck.mustDo(kvapi.Op{Kind: kvapi.Get, Key: key}).Value
}

// Put sets the value of key.
//
//raftlab:todo TestBasics Tell the leader, and keep trying until it answers.
func (ck *Clerk) Put(key, value string) {
	ck.mustDo(kvapi.Op{Kind: kvapi.Put, Key: key, Value: value})
}

// Append adds value to the end of the value of key.
//
//raftlab:todo TestBasics As Put.
func (ck *Clerk) Append(key, value string) {
	ck.mustDo(kvapi.Op{Kind: kvapi.Append, Key: key, Value: value})
}

// Delete removes key, and reports whether it was present.
//
//raftlab:later TestOperations A retry must get the answer of the attempt that took effect.
func (ck *Clerk) Delete(key string) bool {
	return ck.mustDo(kvapi.Op{Kind: kvapi.Delete, Key: key}).OK
}

// CompareAndSwap sets key to value if it reads as old, and reports whether it did.
//
//raftlab:later TestOperations Compare and swap in one command.
func (ck *Clerk) CompareAndSwap(key, old, value string) bool {
	return ck.mustDo(kvapi.Op{Kind: kvapi.CompareAndSwap, Key: key, Old: old, Value: value}).OK
}

// GetAll returns every key that is present, as they all were at one instant.
//
//raftlab:later TestOperations The reply is encoded after the handler returns, so it needs a copy.
func (ck *Clerk) GetAll() map[string]string {
	all := map[string]string{}
	for _, pair := range ck.mustDo(kvapi.Op{Kind: kvapi.List}).Pairs {
		all[pair.Key] = pair.Value
	}
	return all
}

// mustDo is for the methods that have no way to return an error. Under a context
// that never ends, one comes only of a limit that was exceeded.
func (ck *Clerk) mustDo(op kvapi.Op) kvapi.Result {
	result, err := ck.Do(context.Background(), op)
	if err != nil {
		panic(fmt.Sprintf("kvraft: %v: %v", op.Kind, err))
	}
	return result
}

// Do runs any operation until it is done or ctx ends. See kvapi.Doer.
//
//raftlab:later TestContexts Wrap kvapi.ErrMaybe if any attempt at a write may have reached a log.
func (ck *Clerk) Do(ctx context.Context, op kvapi.Op) (kvapi.Result, error) {
	if err := op.Validate(); err != nil {
		return kvapi.Result{}, err
	}
	if err := ck.takeTurn(ctx); err != nil {
		return kvapi.Result{}, err
	}
	defer ck.endTurn()
	if op.Kind.Reads() {
		return ask[kvapi.Result](ctx, ck, "KVServer.Read", &op)
	}
	ok, err := ck.write(ctx, op)
	return kvapi.Result{OK: ok}, err
}

func (ck *Clerk) write(ctx context.Context, op kvapi.Op) (ok bool, err error) {
	if ck.session.Stale() {
		clock, err := ask[uint64](ctx, ck, "KVServer.Clock", true)
		if err != nil {
			return false, err
		}
		ck.session.Observe(clock)
	}

	command := &Command{ID: ck.session.Next(), Kind: op.Kind, Key: op.Key, Old: op.Old, Value: op.Value}
	outcome, err := rsm.Call[rsm.Outcome[effect]](ctx, ck.group, "KVServer.Write", command)
	if errors.Is(err, rsm.ErrUnknownOutcome) {
		return false, fmt.Errorf("%w: %w", kvapi.ErrMaybe, ctx.Err())
	} else if err != nil {
		return false, err
	}
	ck.session.Observe(outcome.Clock)
	switch {
	case outcome.Forgotten:
		return false, fmt.Errorf("%w: over %d other clerks wrote meanwhile, and the servers forgot this one",
			kvapi.ErrMaybe, rsm.DefaultCapacity/2)
	case outcome.Result == tooLarge:
		return false, kvapi.ErrTooLarge
	case outcome.Result == storeFull:
		return false, kvapi.ErrStoreFull
	}
	return outcome.Result == doneOK, nil
}

// ask makes a call that changes nothing, so there is no outcome to be unsure of.
func ask[R any](ctx context.Context, ck *Clerk, method string, args any) (R, error) {
	result, err := rsm.Call[R](ctx, ck.group, method, args)
	if err != nil {
		err = ctx.Err()
	}
	return result, err
}

func (ck *Clerk) takeTurn(ctx context.Context) error {
	select {
	case ck.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (ck *Clerk) endTurn() { <-ck.turn }
