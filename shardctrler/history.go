package shardctrler

import (
	"fmt"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/rsm"
)

//raftlab:todo TestConfigs Write an rsm.StateMachine that holds every Config so far, and a command type for the changes.
//raftlab:todo TestFaults Keep rsm.Sessions in it, so that a change that is sent twice makes one Config.

// A Change is a Join, a Leave or a Move, as it goes to the leader and into the log.
type Change struct {
	ID   rsm.RequestID
	Kind changeKind

	Groups     map[int][]string // of a join
	Gids       []int            // of a leave
	Shard, Gid int              // of a move
}

type changeKind int

const (
	join changeKind = iota
	leave
	move
)

// A history is the state machine. A change's result is the number of its Config.
type history struct {
	Configs  []Config // by number; never empty, and an element is never modified
	Sessions rsm.Sessions[int]
}

func (h *history) latest() Config { return h.Configs[len(h.Configs)-1] }

func (h *history) query(num int) Config {
	if num < 0 || num >= len(h.Configs) {
		return h.latest()
	}
	return h.Configs[num]
}

func (h *history) Apply(change Change) rsm.Outcome[int] {
	return h.Sessions.Once(change.ID, func() int {
		h.Configs = append(h.Configs, change.of(h.latest()))
		return h.latest().Num
	})
}

func (change Change) of(c Config) Config {
	switch change.Kind {
	case join:
		return c.afterJoin(change.Groups)
	case leave:
		return c.afterLeave(change.Gids)
	default:
		return c.afterMove(change.Shard, change.Gid)
	}
}

func (h *history) Snapshot() (encode func() []byte) {
	captured := history{h.Configs, h.Sessions.Clone()}
	return func() []byte {
		snapshot, err := labgob.Append(nil, captured)
		if err != nil {
			panic(fmt.Sprintf("shardctrler: encoding a snapshot: %v", err))
		}
		return snapshot
	}
}

func (h *history) Restore(snapshot []byte) {
	*h = history{} // decoding merges into what is there
	if err := labgob.Unmarshal(snapshot, h); err != nil {
		panic(fmt.Sprintf("shardctrler: decoding a snapshot: %v", err))
	}
}
