// Package shardctrler is the shard controller: a replicated, numbered history of
// which replica group serves which shard.
//
// Each server calls [StartServer]. Administrators, and the servers and clients of
// package shardkv, call [MakeClerk].
package shardctrler

import (
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/rsm"
)

// maxRaftState bounds the log. Changes are few, but on a Raft that reads through
// its log, every group adds several entries a second by asking for news.
const maxRaftState = 8 << 10

// A ShardCtrler is one replica of the controller.
//
//raftlab:todo TestConfigs Add your rsm.RSM and its state machine, and RPC handlers that use them.
type ShardCtrler struct {
	//raftlab:keep
	rf *raft.Raft

	rsm     *rsm.RSM[Change, rsm.Outcome[int]]
	history *history // under the lock of rsm
}

// StartServer starts server me of servers, from the state in persister if there is
// any, and returns at once.
//
//raftlab:todo TestConfigs Call rsm.Make with a history that holds Config 0, and set rf to its Raft.
//raftlab:stub return &ShardCtrler{}
func StartServer(servers []*labrpc.ClientEnd, me int, persister *raft.Persister) *ShardCtrler {
	sc := &ShardCtrler{history: &history{Configs: []Config{{}}}}
	sc.rsm = rsm.Make(servers, me, persister, maxRaftState, sc.history)
	sc.rf = sc.rsm.Raft()
	return sc
}

// Raft returns this server's Raft, so that its handlers can be served too.
//
//raftlab:keep
func (sc *ShardCtrler) Raft() *raft.Raft { return sc.rf }

// Kill stops this server's goroutines. It does not wait for them.
//
//raftlab:todo TestConfigs Kill the RSM.
func (sc *ShardCtrler) Kill() { sc.rsm.Kill() }

// Change handles a Join, a Leave or a Move, through the log.
func (sc *ShardCtrler) Change(change *Change, reply *rsm.Reply[rsm.Outcome[int]]) {
	outcome, err := sc.rsm.Submit(*change)
	reply.Set(sc.rf, outcome, err)
}

// An Answer is what a query returns.
type Answer struct {
	Config Config
	Clock  uint64 // of the sessions, for the clerk's next change
}

// Query handles a query. Doing one twice does no harm, so it needs no session.
func (sc *ShardCtrler) Query(num int, reply *rsm.Reply[Answer]) {
	var answer Answer
	err := sc.rsm.Read(func() { answer = Answer{sc.history.query(num), sc.history.Sessions.Clock} })
	reply.Set(sc.rf, answer, err)
}
