package shardkv

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/shardctrler"
)

//raftlab:todo TestFixedShards On the leader, ask the controller for the next configuration every 100 ms, and submit it.
//raftlab:todo TestMigration Hand over the shards that a configuration moves. Take the next one only when that is done.
//raftlab:todo TestRecovery Work from the applied state alone, so that any new leader can carry on.
//raftlab:todo TestCleanup Delete a shard once its new group has committed it.
//raftlab:todo TestAvailability Let each shard move, and start serving, without waiting for the others.

// A move takes four entries, in this order:
//
//	old group: advance (freezes)                       drop
//	                    \ Receive                     / its reply
//	new group: advance   Parcel (serves from here on)

const (
	// pollInterval is the pause between two questions to the controller.
	pollInterval = 100 * time.Millisecond
	// retryInterval is the pause while a move waits for the other group.
	retryInterval = 40 * time.Millisecond
)

// steer takes the group through the configurations whenever this server leads. It
// keeps nothing that the next leader would need.
func (kv *ShardKV) steer(controller *shardctrler.Clerk) {
	caughtUpIn := 0 // a term
	for {
		pause := pollInterval
		term, leads := kv.rf.GetState()
		// Raft shows a new leader the end of its log only once it commits something.
		// In a group without clients, nothing else would make it.
		if leads && term != caughtUpIn && kv.rsm.Read(func() {}) == nil {
			caughtUpIn = term
		}
		if leads && term == caughtUpIn {
			pause = kv.step(controller)
		}
		select {
		case <-time.After(pause):
		case <-kv.rsm.Killed():
			return
		}
	}
}

// step does what is due next, and returns how long to wait before another.
func (kv *ShardKV) step(controller *shardctrler.Clerk) (pause time.Duration) {
	var config shardctrler.Config
	var settled bool
	var parcels []Parcel
	kv.rsm.Inspect(func() { config, settled, parcels = kv.state.Config, kv.state.settled(), kv.state.parcels() })

	if !settled {
		if kv.sendAll(config, parcels) {
			return 0
		}
		return retryInterval
	}
	next := controller.Query(config.Num + 1)
	if next.Num == config.Num+1 && kv.commit(advance{next, int(kv.sessionLimit.Load())}) {
		return 0
	}
	return pollInterval
}

// sendAll makes one attempt at each parcel, all at once so that a group that is
// down holds up only its own. It reports whether any was delivered.
func (kv *ShardKV) sendAll(config shardctrler.Config, parcels []Parcel) bool {
	var delivered atomic.Bool
	var attempts sync.WaitGroup
	for _, parcel := range parcels {
		receiver := dial(config, config.Shards[parcel.Move.Shard], kv.makeEnd)
		attempts.Go(func() {
			_, err := rsm.Try[bool](context.Background(), receiver, "ShardKV.Receive", &parcel)
			if err == nil && kv.commit(drop{parcel.Move}) {
				delivered.Store(true)
			}
		})
	}
	attempts.Wait()
	return delivered.Load()
}

// Receive handles a parcel from another group. The sender takes OK as leave to
// delete its copy, so that is said only of a shard that is committed here.
func (kv *ShardKV) Receive(parcel *Parcel, reply *rsm.Reply[bool]) {
	var due, received bool
	look := func() { due, received = parcel.Move.Num == kv.state.Config.Num, kv.state.received(parcel.Move) }
	kv.rsm.Inspect(look)
	if due && !received && kv.commit(*parcel) {
		kv.rsm.Inspect(look)
	}
	if received {
		reply.Set(kv.rf, true, nil)
	} else {
		// This server may only be lagging, so the sender should try the others.
		reply.Set(kv.rf, false, rsm.ErrNotLeader)
	}
}

// commit reports whether c is known to have been applied.
func (kv *ShardKV) commit(c command) bool {
	_, err := kv.rsm.Submit(c)
	return err == nil
}

// dial returns the way to one of a configuration's groups.
func dial(config shardctrler.Config, gid int, makeEnd func(string) *labrpc.ClientEnd) *rsm.Group {
	var servers []*labrpc.ClientEnd
	for _, name := range config.Groups[gid] {
		servers = append(servers, makeEnd(name))
	}
	return rsm.NewGroup(servers)
}
