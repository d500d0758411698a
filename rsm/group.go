package rsm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raftapi"
)

// A Status says how a server dealt with a request.
//
//raftlab:keep
type Status int

// The zero value is none of them.
//
//raftlab:keep
const (
	OK             Status = iota + 1
	NotLeader             // as ErrNotLeader
	UnknownOutcome        // as ErrUnknownOutcome
)

// A Reply is what a service's RPC handler gives to a [Group].
//
//raftlab:keep
type Reply[R any] struct {
	Status Status
	Result R   // if Status is OK
	Leader int // if not: whom this server takes for the leader, or -1
}

// Set fills in the reply of the server that runs rf, from what Submit or Read returned.
//
//raftlab:keep
func (reply *Reply[R]) Set(rf any, result R, err error) {
	switch {
	case err == nil:
		*reply = Reply[R]{Status: OK, Result: result}
		return
	case errors.Is(err, ErrNotLeader):
		*reply = Reply[R]{Status: NotLeader, Leader: -1}
	default:
		*reply = Reply[R]{Status: UnknownOutcome, Leader: -1}
	}
	if hinter, ok := rf.(raftapi.LeaderHinter); ok {
		if leader, known := hinter.Leader(); known {
			reply.Leader = leader
		}
	}
}

// roundPause is the time between two rounds of a group that has no leader.
const roundPause = 50 * time.Millisecond

// A Group is a client's way to the servers of one RSM. It is for one call at a time.
//
//raftlab:todo TestClients Remember which server answered last.
type Group struct {
	//raftlab:keep
	servers []*labrpc.ClientEnd
	likely  int // the server to try first
}

// NewGroup returns the way to the servers. Hints help if they are in order of id.
//
//raftlab:keep
func NewGroup(servers []*labrpc.ClientEnd) *Group { return &Group{servers: servers} }

// Try calls a handler whose reply is a Reply[R] on one server after another, each
// at most once, until one says OK. It fails with ErrUnknownOutcome if some server
// said so, or may have got the call and did not answer. Otherwise it fails with
// ErrNotLeader.
//
//raftlab:todo TestClients Begin with the server that answered last, and follow hints. Give each call a new reply.
//raftlab:todo TestClients ClientEnd.CallContext is Call under a context.
//raftlab:stub var none R
//raftlab:stub return none, ErrNotLeader
func Try[R any](ctx context.Context, g *Group, method string, args any) (R, error) {
	var none R
	var tried raftapi.Set
	failure := ErrNotLeader
	for server := g.likely; tried.Len() < len(g.servers) && ctx.Err() == nil; server = g.likely {
		var reply Reply[R]
		err := g.servers[server].CallContext(ctx, method, args, &reply)
		answered := err == nil
		if answered && reply.Status == OK {
			return reply.Result, nil
		}
		if reply.Status != NotLeader && !errors.Is(err, labrpc.ErrNotSent) {
			failure = ErrUnknownOutcome
		}
		tried |= raftapi.SetOf(server)
		if answered && reply.Leader >= 0 && reply.Leader < len(g.servers) && !tried.Has(reply.Leader) {
			g.likely = reply.Leader
		} else {
			g.moveOn(tried)
		}
	}
	return none, failure
}

// moveOn picks the next server that was not tried, if there is one.
func (g *Group) moveOn(tried raftapi.Set) {
	for range g.servers {
		if g.likely = (g.likely + 1) % len(g.servers); !tried.Has(g.likely) {
			return
		}
	}
	g.likely = (g.likely + 1) % len(g.servers)
}

// Call is [Try] again and again, until a server says OK or ctx ends. Its error wraps
// ctx.Err(), and also ErrUnknownOutcome if any round failed with that.
//
//raftlab:todo TestClients Pause between rounds: an election takes a while.
//raftlab:stub return Try[R](ctx, g, method, args)
func Call[R any](ctx context.Context, g *Group, method string, args any) (R, error) {
	unknown := false
	for {
		result, err := Try[R](ctx, g, method, args)
		if err == nil {
			return result, nil
		}
		unknown = unknown || errors.Is(err, ErrUnknownOutcome)
		select {
		case <-time.After(roundPause):
		case <-ctx.Done():
			if unknown {
				return result, fmt.Errorf("%w: %w", ErrUnknownOutcome, ctx.Err())
			}
			return result, ctx.Err()
		}
	}
}
