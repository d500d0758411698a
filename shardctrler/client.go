package shardctrler

import (
	"context"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/rsm"
)

// A Clerk is a client of the controller. Its methods keep trying until they
// succeed. It is for one call at a time, so give each goroutine its own.
//
//raftlab:todo TestConfigs Add an rsm.Group.
//raftlab:todo TestFaults Add an rsm.Session. All attempts at one change carry the same id.
type Clerk struct {
	group   *rsm.Group
	session rsm.Session
}

// MakeClerk returns a client of the servers, which are in order of id.
//
//raftlab:todo TestConfigs Set up the clerk. Make no call yet.
//raftlab:stub return &Clerk{}
func MakeClerk(servers []*labrpc.ClientEnd) *Clerk {
	return &Clerk{group: rsm.NewGroup(servers)}
}

// Query returns configuration num, or the latest if num is -1 or there is none
// such yet.
//
//raftlab:todo TestConfigs The answer must reflect every change that has returned, so read it with RSM.Read.
//raftlab:stub return Config{}
func (ck *Clerk) Query(num int) Config {
	answer := call[Answer](ck, "ShardCtrler.Query", num)
	ck.session.Observe(answer.Clock)
	return answer.Config
}

// Join adds groups, each with the names of its servers, and rebalances.
//
//raftlab:todo TestConfigs Tell the leader, and keep trying until it answers.
func (ck *Clerk) Join(groups map[int][]string) { ck.change(Change{Kind: join, Groups: groups}) }

// Leave removes groups and rebalances.
//
//raftlab:todo TestConfigs As Join.
func (ck *Clerk) Leave(gids []int) { ck.change(Change{Kind: leave, Gids: gids}) }

// Move gives a shard to a group, and changes nothing else.
//
//raftlab:todo TestConfigs As Join.
func (ck *Clerk) Move(shard, gid int) { ck.change(Change{Kind: move, Shard: shard, Gid: gid}) }

func (ck *Clerk) change(change Change) {
	if ck.session.Stale() {
		ck.Query(0) // for the clock
	}
	change.ID = ck.session.Next()
	outcome := call[rsm.Outcome[int]](ck, "ShardCtrler.Change", &change)
	if outcome.Forgotten {
		// To return would claim that it happened, and to send it anew might do it twice.
		panic("shardctrler: so many other clerks made changes meanwhile that this one's outcome is forgotten")
	}
	ck.session.Observe(outcome.Clock)
}

func call[R any](ck *Clerk, method string, args any) R {
	result, _ := rsm.Call[R](context.Background(), ck.group, method, args) // fails only when its context ends
	return result
}
