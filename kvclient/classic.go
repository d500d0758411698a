package kvclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
)

// adapt returns a new clerk that takes contexts, whether or not the lab's does.
func adapt[Clerk kvapi.Classic](book *roster.Book, makeClerk func([]*labrpc.ClientEnd) Clerk) kvapi.Doer {
	var none Clerk
	_, takesContexts := any(none).(kvapi.Doer)
	_, expectsGaps := any(none).(kvapi.Admin)
	members := book.Roster().Members
	slots := members[len(members)-1].ID
	if expectsGaps {
		slots = roster.MaxID
	}
	if takesContexts {
		return any(makeClerk(book.Ends(slots))).(kvapi.Doer)
	}
	return &classicClerk{book: book, slots: slots, makeClerk: func(ends []*labrpc.ClientEnd) kvapi.Classic { return makeClerk(ends) }}
}

// A classicClerk runs a clerk whose methods never give up. When a context ends
// first, that clerk is abandoned, and the next operation gets a new one.
type classicClerk struct {
	book      *roster.Book
	slots     int
	makeClerk func([]*labrpc.ClientEnd) kvapi.Classic

	clerk     kvapi.Classic
	abandoned *atomic.Bool
}

// classicPatience frees a clerk from a leader that is cut off and never says so.
const classicPatience = 3 * time.Second

// A leash ends any goroutine of an abandoned clerk at its next call.
type leash struct {
	route     roster.Route
	abandoned *atomic.Bool
}

func (l leash) CallContext(ctx context.Context, method string, args, reply any) error {
	if l.abandoned.Load() {
		runtime.Goexit()
	}
	ctx, cancel := context.WithTimeout(ctx, classicPatience)
	defer cancel()
	return l.route.CallContext(ctx, method, args, reply)
}

func (c *classicClerk) renew() {
	c.abandoned = new(atomic.Bool)
	ends := make([]*labrpc.ClientEnd, c.slots)
	for i := range ends {
		ends[i] = labrpc.EndOf(leash{c.book.Route(i + 1), c.abandoned})
	}
	c.clerk = c.makeClerk(ends)
}

func (c *classicClerk) Do(ctx context.Context, op kvapi.Op) (kvapi.Result, error) {
	if err := ctx.Err(); err != nil {
		return kvapi.Result{}, err
	}
	if c.clerk == nil {
		c.renew()
	}
	clerk := c.clerk
	if _, extended := clerk.(kvapi.Extended); !extended && !slices.Contains([]kvapi.Kind{kvapi.Get, kvapi.Put, kvapi.Append}, op.Kind) {
		return kvapi.Result{}, fmt.Errorf("%w: this tree's clerk has only Get, Put and Append", errors.ErrUnsupported)
	}

	done := make(chan kvapi.Result, 1)
	go func() { done <- perform(clerk, op) }()
	select {
	case result := <-done:
		return result, nil
	case <-ctx.Done():
	}
	c.abandoned.Store(true)
	c.clerk = nil
	if op.Kind.Reads() {
		return kvapi.Result{}, ctx.Err()
	}
	return kvapi.Result{}, fmt.Errorf("%w: %w", kvapi.ErrMaybe, ctx.Err())
}

func perform(clerk kvapi.Classic, op kvapi.Op) (result kvapi.Result) {
	switch extended, _ := clerk.(kvapi.Extended); op.Kind {
	case kvapi.Get:
		result.Value = clerk.Get(op.Key)
		result.OK = result.Value != "" // it cannot tell an empty value from none
	case kvapi.Put:
		clerk.Put(op.Key, op.Value)
	case kvapi.Append:
		clerk.Append(op.Key, op.Value)
	case kvapi.Delete:
		result.OK = extended.Delete(op.Key)
	case kvapi.CompareAndSwap:
		result.OK = extended.CompareAndSwap(op.Key, op.Old, op.Value)
	case kvapi.List:
		all := extended.GetAll()
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if strings.HasPrefix(key, op.Key) && key >= op.Start {
				result.Pairs = append(result.Pairs, kvapi.Pair{Key: key, Value: all[key]})
			}
		}
	}
	return result
}
