package shardkv

import (
	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/shardctrler"
)

// A command is an entry of a group's log. Any of them can be in it twice, or long
// after it was made, so each checks that it still fits when it is applied.
type command interface {
	applyTo(*state) Result
}

func init() {
	for _, c := range []command{Write{}, advance{}, Parcel{}, drop{}} {
		labgob.Register(c)
	}
}

// A Result is a group's answer to a client.
type Result struct {
	WrongGroup bool   // nothing was done, and the other fields are zero
	Value      string // of a Get
	Forgotten  bool   // of a Write: as in rsm.Outcome
	Clock      uint64 // of the shard's sessions
}

// A Write is a Put or an Append.
type Write struct {
	ID         rsm.RequestID
	Key, Value string
	Appends    bool
}

// A refusal stays out of the sessions: the client will send the same id again.
func (w Write) applyTo(s *state) Result {
	shard := s.serving(key2shard(w.Key))
	if shard == nil {
		return Result{WrongGroup: true}
	}
	outcome := shard.Sessions.Once(w.ID, func() bool {
		if w.Appends {
			shard.Values[w.Key] += w.Value
		} else {
			shard.Values[w.Key] = w.Value
		}
		return true
	})
	return Result{Forgotten: outcome.Forgotten, Clock: outcome.Clock}
}

// An advance takes the group to the next configuration.
type advance struct {
	Config shardctrler.Config
	// SessionLimit is for the shards that this configuration is the first to assign.
	// It is in the log so that all replicas go by the same.
	SessionLimit int
}

func (a advance) applyTo(s *state) Result {
	if a.Config.Num != s.Config.Num+1 || !s.settled() {
		return Result{}
	}
	s.Config = a.Config
	for n, owner := range a.Config.Shards {
		if owner == s.Gid && s.Homes[n] == noGroup {
			s.Shards[n] = &shard{map[string]string{}, rsm.Sessions[bool]{Capacity: a.SessionLimit}}
		}
		if owner != noGroup {
			s.Homes[n] = owner
		}
	}
	return Result{}
}

// A Move names one journey of a shard. The shard alone would not: it may come back,
// and leave again.
type Move struct {
	Num   int // of the configuration that began it
	Shard int
}

// A Parcel is a shard on its way, to the new group and then into that group's log.
type Parcel struct {
	Move     Move
	Contents shard
}

func (p Parcel) applyTo(s *state) Result {
	if p.Move.Num == s.Config.Num && s.arriving(p.Move.Shard) {
		s.Shards[p.Move.Shard] = p.Contents.clone() // Raft still has the entry, and may send it
	}
	return Result{}
}

// A drop deletes the old copy of a shard, once the new group has committed its own.
type drop struct{ Move Move }

func (d drop) applyTo(s *state) Result {
	if d.Move.Num == s.Config.Num {
		delete(s.Shards, d.Move.Shard)
	}
	return Result{}
}
