package hashicorp

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

// The library leaves out steps 6 and 7 of the paper's Figure 13, and TestSnapshots
// catches both. It installs a late snapshot over newer state, and then panics for
// want of the entries between. It also keeps a log that conflicts with the
// snapshot, and then refuses every append. This file adds the two steps.

var errHeld = errors.New("this server has all that the snapshot holds")

// installWithCare stands in for Install.
func (rf *Raft) installWithCare(request *Request[raft.InstallSnapshotRequest], reply *Reply[raft.InstallSnapshotResponse]) {
	args := &request.Args
	handle(rf, args, unlessHeld{request.reader(), rf.store, args}, reply)
	if reply.Err == errHeld.Error() {
		*reply = Reply[raft.InstallSnapshotResponse]{Response: raft.InstallSnapshotResponse{Term: args.Term, Success: true}}
	}
	if !reply.Response.Success {
		return
	}
	// Appending the snapshot's last entry makes the library drop what conflicts with it.
	handle(rf, &raft.AppendEntriesRequest{
		RPCHeader: args.RPCHeader, Term: args.Term,
		Entries: []*raft.Log{{Index: args.LastLogIndex, Term: args.LastLogTerm, Type: raft.LogNoop}},
	}, nil, &Reply[raft.AppendEntriesResponse]{})
}

// unlessHeld fails to read a snapshot that is no news. The library reads on its
// main goroutine, so nothing can come between the check and the install.
type unlessHeld struct {
	data  io.Reader
	store *store
	args  *raft.InstallSnapshotRequest
}

func (u unlessHeld) Read(p []byte) (int, error) {
	var entry raft.Log
	snapshots, _ := u.store.List()
	if len(snapshots) > 0 && snapshots[0].Index >= u.args.LastLogIndex ||
		u.store.GetLog(u.args.LastLogIndex, &entry) == nil && entry.Term == u.args.LastLogTerm {
		return 0, errHeld
	}
	return u.data.Read(p)
}
