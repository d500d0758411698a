package shardkv

import (
	"context"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/shardctrler"
)

// retryPause is how long a clerk gives an election or a move before it tries again.
const retryPause = 50 * time.Millisecond

// A Clerk is a client of the store. Its methods keep trying until they succeed. It
// is for one call at a time, so give each goroutine its own.
//
//raftlab:todo TestFixedShards Add a clerk of the controller, the last configuration it gave, and an rsm.Session for each shard.
type Clerk struct {
	controller *shardctrler.Clerk
	makeEnd    func(string) *labrpc.ClientEnd
	config     shardctrler.Config // may be out of date
	groups     map[int]*rsm.Group // those of config that were dialled
	sessions   [shardctrler.NShards]rsm.Session
}

// MakeClerk returns a client of the store whose controller has the servers ctrlers.
// makeEnd turns a name in a configuration into the way to that server.
//
//raftlab:todo TestFixedShards Set up the clerk.
//raftlab:stub return &Clerk{}
func MakeClerk(ctrlers []*labrpc.ClientEnd, makeEnd func(string) *labrpc.ClientEnd) *Clerk {
	return &Clerk{controller: shardctrler.MakeClerk(ctrlers), makeEnd: makeEnd}
}

// Get returns the value of key, or "" if it is absent.
//
//raftlab:todo TestFixedShards Try each server of the key's group once. If none serves it, ask the controller and start over.
func (ck *Clerk) Get(key string) string { return ck.call(key2shard(key), "ShardKV.Get", key).Value }

// Put sets the value of key.
//
//raftlab:todo TestFixedShards As Get. All attempts carry the same id, whichever group they go to.
func (ck *Clerk) Put(key, value string) { ck.write(Write{Key: key, Value: value}) }

// Append adds value to the end of the value of key.
//
//raftlab:todo TestFixedShards As Put.
func (ck *Clerk) Append(key, value string) { ck.write(Write{Key: key, Value: value, Appends: true}) }

func (ck *Clerk) write(write Write) {
	n := key2shard(write.Key)
	if ck.sessions[n].Stale() {
		ck.Get(write.Key) // for the clock
	}
	write.ID = ck.sessions[n].Next()
	if ck.call(n, "ShardKV.Write", &write).Forgotten {
		// To return would claim that it happened, and to send it anew might do it twice.
		panic("shardkv: so many other clerks wrote meanwhile that this one's outcome is forgotten")
	}
}

// call follows shard n until its group answers. A group that is silent may have
// left for good, so that is a reason to ask the controller too.
func (ck *Clerk) call(n int, method string, args any) Result {
	for {
		if gid := ck.config.Shards[n]; gid != noGroup {
			result, err := rsm.Try[Result](context.Background(), ck.group(gid), method, args)
			if err == nil && !result.WrongGroup {
				ck.sessions[n].Observe(result.Clock)
				return result
			}
		}
		if latest := ck.controller.Query(-1); latest.Num > ck.config.Num {
			ck.config, ck.groups = latest, map[int]*rsm.Group{}
		} else {
			time.Sleep(retryPause)
		}
	}
}

func (ck *Clerk) group(gid int) *rsm.Group {
	if ck.groups[gid] == nil {
		ck.groups[gid] = dial(ck.config, gid, ck.makeEnd)
	}
	return ck.groups[gid]
}
