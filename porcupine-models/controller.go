package models

import (
	"fmt"
	"maps"
	"slices"
)

// A ControllerCall names one of the shard controller's operations.
type ControllerCall string

// Only Query has an output.
const (
	Join  ControllerCall = "Join"  // adds Groups, and rebalances
	Leave ControllerCall = "Leave" // removes the groups Gids, and rebalances
	Move  ControllerCall = "Move"  // gives Shard to Gid, if that is a member
	Query ControllerCall = "Query" // returns configuration Num, or the latest if there is none such
)

// A ControllerInput is a call with its arguments.
type ControllerInput struct {
	Call       ControllerCall
	Groups     map[int][]string
	Gids       []int
	Shard, Gid int
	Num        int
}

// A ControllerOperation is an element of a controller's history.
type ControllerOperation = Operation[ControllerInput, Config]

// A ControllerState holds, in order, each number that the latest configuration may
// have. There can be several, as a request that changes nothing need not make one.
type ControllerState []int

// A Controller specifies the shard controller.
//
// A Join or a Leave has a great many legal results, and returns none. Knowing which
// were chosen leaves only the order of the calls to search for: each must account
// for the next configuration.
type Controller struct {
	// Configs are read back once the history is over, from number 0 to the latest.
	Configs []Config
	// AnySpread lets a Join or a Leave spread the shards unevenly, or move too many.
	AnySpread bool
}

// Model returns the specification. It reads c's fields only during a check.
func (c *Controller) Model() Model[ControllerState, ControllerInput, Config] {
	return Model[ControllerState, ControllerInput, Config]{
		Init: func() ControllerState { return ControllerState{0} },
		Step: func(state ControllerState, in ControllerInput, out *Config) (ControllerState, bool) {
			var next ControllerState
			for _, latest := range state {
				next = append(next, c.step(latest, in, out)...)
			}
			return slices.Compact(next), len(next) > 0
		},
		Equal:             slices.Equal[ControllerState],
		ReadOnly:          func(in ControllerInput) bool { return in.Call == Query },
		DescribeOperation: describeControllerOperation,
		DescribeState:     func(state ControllerState) string { return c.Configs[slices.Max(state)].String() },
	}
}

func (c *Controller) step(latest int, in ControllerInput, out *Config) (next []int) {
	if in.Call == Query {
		num := in.Num
		if num < 0 || num > latest {
			num = latest
		}
		if out == nil || out.Equal(c.Configs[num]) {
			return []int{latest}
		}
		return nil
	}
	// A call that never returned may have no configuration to account for.
	if out == nil || in.changesNothing(c.Configs[latest]) {
		next = append(next, latest)
	}
	if latest+1 < len(c.Configs) && c.Allows(in, c.Configs[latest], c.Configs[latest+1]) {
		next = append(next, latest+1)
	}
	return next
}

// Allows reports whether a Join, Leave or Move may turn one configuration into the other.
func (c *Controller) Allows(in ControllerInput, before, after Config) bool {
	if _, stray := after.Stray(); stray || after.Num != before.Num+1 || !sameGroups(after.Groups, in.groupsAfter(before)) {
		return false
	}
	if in.Call == Move {
		return after.Shards == in.shardsAfterMove(before)
	}
	return c.AnySpread || after.Even() && before.Moves(after) == before.FewestMoves(after.Groups)
}

func (in ControllerInput) changesNothing(c Config) bool {
	return sameGroups(c.Groups, in.groupsAfter(c)) && (in.Call != Move || c.Shards == in.shardsAfterMove(c))
}

func (in ControllerInput) groupsAfter(c Config) map[int][]string {
	groups := map[int][]string{}
	maps.Copy(groups, c.Groups)
	maps.Copy(groups, in.Groups)
	for _, gid := range in.Gids {
		delete(groups, gid)
	}
	return groups
}

func (in ControllerInput) shardsAfterMove(c Config) [NShards]int {
	if _, member := c.Groups[in.Gid]; member {
		c.Shards[in.Shard] = in.Gid
	}
	return c.Shards
}

func (in ControllerInput) String() string {
	switch in.Call {
	case Join:
		return fmt.Sprintf("Join(%v)", slices.Sorted(maps.Keys(in.Groups)))
	case Leave:
		return fmt.Sprintf("Leave(%v)", in.Gids)
	case Move:
		return fmt.Sprintf("Move(shard %d, group %d)", in.Shard, in.Gid)
	default:
		return fmt.Sprintf("Query(%d)", in.Num)
	}
}

func describeControllerOperation(in ControllerInput, out *Config) string {
	if in.Call != Query || out == nil {
		return in.String()
	}
	return fmt.Sprintf("%v -> %v", in, *out)
}
