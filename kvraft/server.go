// Package kvraft is a linearizable key/value store on several servers. It works
// for as long as a majority of them do.
//
// Each server calls [StartKVServer], and each client [MakeClerk].
package kvraft

import (
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/rsm"
)

// A KVServer is one replica of the store.
//
//raftlab:todo TestBasics Add your rsm.RSM and its state machine, and RPC handlers that use them.
type KVServer struct {
	//raftlab:keep
	rf *raft.Raft

	me     int
	rsm    *rsm.RSM[Command, rsm.Outcome[effect]]
	store  *store // under the lock of rsm
	orders orders
}

// StartKVServer starts server me of servers, from the state in persister if there
// is any, and returns at once. The server takes a snapshot whenever Raft's saved
// state reaches maxraftstate bytes; -1 means never.
//
//raftlab:todo TestBasics Call rsm.Make with a new store, and set rf to its Raft.
//raftlab:stub return &KVServer{}
func StartKVServer(servers []*labrpc.ClientEnd, me int, persister *raft.Persister, maxraftstate int) *KVServer {
	kv := &KVServer{me: me, store: newStore()}
	kv.rsm = rsm.Make(servers, me, persister, maxraftstate, kv.store)
	kv.rf = kv.rsm.Raft()
	return kv
}

// Raft returns this server's Raft, so that its handlers can be served too.
//
//raftlab:keep
func (kv *KVServer) Raft() *raft.Raft { return kv.rf }

// Kill stops this server's goroutines. It does not wait for them.
//
//raftlab:todo TestBasics Kill the RSM.
func (kv *KVServer) Kill() { kv.rsm.Kill() }

// Write handles a command, through the log.
func (kv *KVServer) Write(c *Command, reply *rsm.Reply[rsm.Outcome[effect]]) {
	if len(c.Key) > kvapi.MaxKeySize || max(len(c.Old), len(c.Value)) > kvapi.MaxValueSize {
		reply.Set(kv.rf, rsm.Outcome[effect]{Result: tooLarge}, nil)
		return
	}
	outcome, err := kv.rsm.Submit(*c)
	reply.Set(kv.rf, outcome, err)
}

// Read handles a Get or a List. Doing one twice does no harm, so it needs no session.
func (kv *KVServer) Read(op *kvapi.Op, reply *rsm.Reply[kvapi.Result]) {
	var result kvapi.Result
	var frozen *kvapi.Table
	err := kv.rsm.Read(func() {
		if op.Kind == kvapi.List {
			frozen = kv.store.values.Copy()
		} else {
			result.Value, result.OK = kv.store.values.Get(op.Key)
		}
	})
	if frozen != nil {
		result = list(frozen, *op)
	}
	reply.Set(kv.rf, result, err)
}

// Clock handles a stale session's request for the sessions' clock. Any reading is
// safe, and a leader's is recent.
func (kv *KVServer) Clock(_ bool, reply *rsm.Reply[uint64]) {
	if !kv.rsm.Leads() {
		reply.Set(kv.rf, 0, rsm.ErrNotLeader)
		return
	}
	var clock uint64
	kv.rsm.Inspect(func() { clock = kv.store.sessions.Clock })
	reply.Set(kv.rf, clock, nil)
}
