// Package shardkv is a linearizable key/value store whose keys are spread over
// several replica groups, each with a Raft log of its own. The shard controller
// says which group serves which shard, and the groups hand shards to each other
// while clients keep running.
//
// Each server calls [StartServer], and each client [MakeClerk].
package shardkv

import (
	"sync/atomic"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/shardctrler"
)

// A ShardKV is one replica of one group.
//
//raftlab:todo TestFixedShards Add your rsm.RSM and its state machine, and RPC handlers that use them.
type ShardKV struct {
	//raftlab:keep
	rf *raft.Raft

	rsm          *rsm.RSM[command, Result]
	state        *state // under the lock of rsm
	makeEnd      func(string) *labrpc.ClientEnd
	sessionLimit atomic.Int64 // 0 means rsm.DefaultCapacity
}

// StartServer starts server me of the group gid, from the state in persister if
// there is any, and returns at once. servers are the group's, and ctrlers the
// controller's. makeEnd turns a name in a configuration into the way to that server.
// The server takes a snapshot whenever Raft's saved state reaches maxraftstate
// bytes; -1 means never.
//
//raftlab:todo TestFixedShards Call rsm.Make and set rf to its Raft. Start the goroutine that asks the controller.
//raftlab:stub return &ShardKV{}
func StartServer(servers []*labrpc.ClientEnd, me int, persister *raft.Persister, maxraftstate, gid int,
	ctrlers []*labrpc.ClientEnd, makeEnd func(string) *labrpc.ClientEnd,
) *ShardKV {
	kv := &ShardKV{state: newState(gid), makeEnd: makeEnd}
	kv.rsm = rsm.Make(servers, me, persister, maxraftstate, kv.state)
	kv.rf = kv.rsm.Raft()
	go kv.steer(shardctrler.MakeClerk(ctrlers))
	return kv
}

// Raft returns this server's Raft, so that its handlers can be served too.
//
//raftlab:keep
func (kv *ShardKV) Raft() *raft.Raft { return kv.rf }

// Kill stops this server's goroutines. It does not wait for them.
//
//raftlab:todo TestFixedShards Kill the RSM.
func (kv *ShardKV) Kill() { kv.rsm.Kill() }

// LimitSessions sets the most clients that a shard remembers. Call it on every
// server, before the first group joins.
//
//raftlab:later TestSessionLimit Give each shard's rsm.Sessions this Capacity. All replicas must forget alike.
func (kv *ShardKV) LimitSessions(clients int) { kv.sessionLimit.Store(int64(clients)) }

// Write handles a Put or an Append. Whether the group serves the key is decided in
// the log: it could change between a check here and the write's turn.
func (kv *ShardKV) Write(write *Write, reply *rsm.Reply[Result]) {
	result, err := kv.rsm.Submit(*write)
	reply.Set(kv.rf, result, err)
}

// Get handles a Get. Doing one twice does no harm, so it needs no session.
func (kv *ShardKV) Get(key string, reply *rsm.Reply[Result]) {
	result := Result{WrongGroup: true}
	err := kv.rsm.Read(func() {
		if shard := kv.state.serving(key2shard(key)); shard != nil {
			result = Result{Value: shard.Values[key], Clock: shard.Sessions.Clock}
		}
	})
	reply.Set(kv.rf, result, err)
}
