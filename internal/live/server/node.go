package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/storage"
)

// StatusMethod is the handler that gives a [Status].
const StatusMethod = "Node.Status"

const narrationInterval = 100 * time.Millisecond

// A Status is one server's own view, which may be out of date.
type Status struct {
	Term  int
	Leads bool
	// Configuration is zero if the Raft has no membership changes.
	Configuration           raftapi.Configuration
	LogBytes, SnapshotBytes int
}

// A Node has the handlers that every solution gets for free.
type Node struct {
	rf   Raft
	disk storage.Disk
}

// Status handles a client's question.
func (n *Node) Status(_ bool, status *Status) {
	status.Term, status.Leads = n.rf.GetState()
	if membership, ok := n.rf.(raftapi.Membership); ok {
		status.Configuration, _ = membership.Configuration()
	}
	status.LogBytes, status.SnapshotBytes = n.disk.StateSize(), n.disk.SnapshotSize()
}

// idsOf returns the servers' ids for a set of Raft's.
func idsOf(set raftapi.Set) []int {
	ids := set.IDs()
	for i := range ids {
		ids[i]++
	}
	return ids
}

// narrate logs what changes. It polls, since a Raft announces nothing.
func (n *Node) narrate(ctx context.Context, log *slog.Logger) {
	var last Status
	n.Status(true, &last)
	for ticks := time.Tick(narrationInterval); ctx.Err() == nil; <-ticks {
		var now Status
		n.Status(true, &now)
		switch {
		case now.Leads && (!last.Leads || now.Term != last.Term):
			log.Info("leading", "term", now.Term)
		case last.Leads && !now.Leads:
			log.Info("no longer leading", "term", now.Term)
		}
		if now.Configuration.Voters != last.Configuration.Voters {
			log.Info("the voters changed", "voters", idsOf(now.Configuration.Voters))
		}
		last = now
	}
}
