package shardkv

import (
	"fmt"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/shardctrler"
)

//raftlab:todo TestFixedShards Write a group's rsm.StateMachine: its configuration, and each shard's keys and sessions.
//raftlab:todo TestMigration Record in it which shards are yet to arrive, and which are yet to be handed over.
//raftlab:todo TestRecovery Put all of that in the snapshot.

// A state is the state machine of one group. It follows the configurations one by
// one, and takes the next only when all the moves of this one are done.
//
// Whether it holds a shard, and whether it should, say all there is to know:
//
//	                 Homes[n] is this group    is another
//	Shards[n] held   serving                   leaving: frozen until the other has it
//	not held         arriving                  no business of this group's
//
// At most one group serves a shard, since one gets it only from the last, which
// froze it first.
type state struct {
	Gid    int // this group
	Config shardctrler.Config
	// Homes is Config.Shards, except that a shard stays where it was while there
	// are no groups. So its keys outlast a Leave of the last group.
	Homes  [shardctrler.NShards]int
	Shards map[int]*shard
}

// noGroup is the home of a shard that was never assigned.
const noGroup = 0

func newState(gid int) *state { return &state{Gid: gid, Shards: map[int]*shard{}} }

// serving returns shard n, or nil if clients have to look elsewhere for now.
func (s *state) serving(n int) *shard {
	if s.Config.Shards[n] != s.Gid {
		return nil
	}
	return s.Shards[n]
}

func (s *state) arriving(n int) bool { return s.Homes[n] == s.Gid && s.Shards[n] == nil }

func (s *state) leaving(n int) bool { return s.Homes[n] != s.Gid && s.Shards[n] != nil }

// settled reports whether the group has done its part in the moves of Config.
func (s *state) settled() bool {
	for n := range shardctrler.NShards {
		if s.arriving(n) || s.leaving(n) {
			return false
		}
	}
	return true
}

// received reports whether the group has ever installed the shard of this move.
func (s *state) received(m Move) bool {
	return m.Num < s.Config.Num || m.Num == s.Config.Num && !s.arriving(m.Shard)
}

// parcels returns the shards that are leaving. They need no copy, being frozen.
func (s *state) parcels() (parcels []Parcel) {
	for n := range shardctrler.NShards {
		if s.leaving(n) {
			parcels = append(parcels, Parcel{Move{s.Config.Num, n}, *s.Shards[n]})
		}
	}
	return parcels
}

func (s *state) Apply(c command) Result { return c.applyTo(s) }

// Snapshot encodes at once: copying the shards first would take as long.
func (s *state) Snapshot() (encode func() []byte) {
	snapshot, err := labgob.Append(nil, s)
	if err != nil {
		panic(fmt.Sprintf("shardkv: encoding a snapshot: %v", err))
	}
	return func() []byte { return snapshot }
}

func (s *state) Restore(snapshot []byte) {
	*s = *newState(noGroup) // decoding merges into what is there
	if err := labgob.Unmarshal(snapshot, s); err != nil {
		panic(fmt.Sprintf("shardkv: decoding a snapshot: %v", err))
	}
}
