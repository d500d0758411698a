// Package raftapi is what a Raft may offer beyond the classic lab: membership
// changes, leadership transfer, and reads that skip the log.
//
// Each feature is a small interface that *raft.Raft may or may not satisfy.
// Tests and services find it by type assertion, so they also compile against a
// Raft that has only the classic methods:
//
//	if reader, ok := any(rf).(raftapi.Reader); ok {
//		index, err := reader.ReadIndex(ctx)
//		...
//	}
//
// A server's id is its index in the peers given to Make. Peers is an address
// book: it lists every server that may ever be a member, in the same order on
// all of them.
//
// # Raft's own entries
//
// An entry that Raft adds by itself takes an index and is applied like any
// other, with CommandValid set. Its Command is a [NoOp] or a [Configuration].
// A service counts the index as applied and may otherwise ignore it, and never
// passes either type to Start.
package raftapi

import (
	"context"
	"errors"
)

// Options are set on a server's Persister before Make, which reads them with
// Persister.Options. They are the same on all servers and at every restart.
// The zero value is a cluster of all the peers, with every safeguard on.
type Options struct {
	// Founders are the voters of the first configuration; none means all the
	// peers. Any other server starts empty and waits to be added.
	Founders Set

	// PlainElections allows the elections of the Raft paper: no pre-vote, no
	// check-quorum, no loyalty to a live leader, and therefore no leases.
	// A Raft is free to ignore it.
	PlainElections bool
}

// NoOp is the Command of an entry that a leader adds only to commit something
// in its own term.
type NoOp struct{}

// Membership changes the set of voters by joint consensus.
type Membership interface {
	// ChangeMembership begins a change after which exactly the given servers
	// vote, and returns without waiting for it. The change is over when a
	// Configuration that is not Changing is applied. That one holds the old
	// voters if the leader gave up on a new server that did not catch up. Like
	// a command, a change can also vanish when its leader is deposed.
	//
	// The errors are ErrNotLeader, ErrNoVoters, ErrUnknownServer, ErrNoChange,
	// ErrChangeInProgress and ErrTransferInProgress. Each alters nothing.
	ChangeMembership(voters []int) error

	// Configuration returns the configuration that this server goes by, which
	// is the last in its log, and whether it knows that one to be committed.
	Configuration() (config Configuration, committed bool)
}

// Transferrer hands leadership to a chosen server.
type Transferrer interface {
	// TransferLeadership begins a handover to target and returns without
	// waiting for it. Meanwhile Start refuses commands. If the target does not
	// take over soon, the leader carries on.
	//
	// The errors are ErrNotLeader, ErrUnknownServer, ErrNotVoter, ErrNoChange
	// and ErrTransferInProgress. Each alters nothing.
	TransferLeadership(target int) error
}

// LeaderHinter tells a client where to try next.
type LeaderHinter interface {
	// Leader returns the leader of this server's current term, if it knows one.
	Leader() (id int, ok bool)
}

// Reader serves linearizable reads without a log entry each. It assumes nothing
// about clocks, which makes it the default way to read.
type Reader interface {
	// ReadIndex returns a committed index that is no lower than any that was
	// applied, on any server, before the call. Once the service has applied it,
	// it may answer from its own state.
	//
	// It blocks until a quorum has confirmed the leader. It fails with
	// ErrNotLeader, or with ctx.Err() when ctx ends first.
	ReadIndex(ctx context.Context) (index int, err error)
}

// LeaseReader serves reads without any message, by trusting clocks.
type LeaseReader interface {
	// LeaseRead is ReadIndex, except that it answers at once while the leader
	// holds a lease. It is safe only while every clock stays within
	// MaxClockDrift.
	LeaseRead(ctx context.Context) (index int, err error)
}

// MaxClockDrift is how much faster or slower than true time a server's clock
// may run, as a fraction, without making a lease unsafe.
const MaxClockDrift = 0.1

// The reasons for a refusal. They may be wrapped: test with [errors.Is].
var (
	ErrNotLeader          = errors.New("this server is not the leader")
	ErrNoVoters           = errors.New("a configuration needs at least one voter")
	ErrUnknownServer      = errors.New("no such server among the peers")
	ErrNotVoter           = errors.New("the server is not a voter")
	ErrNoChange           = errors.New("the request would change nothing")
	ErrChangeInProgress   = errors.New("a membership change is in progress")
	ErrTransferInProgress = errors.New("a leadership transfer is in progress")
)
