package models

import (
	"fmt"
	"maps"
	"slices"
)

// NShards is the number of shards.
const NShards = 10

// A Config is one of the shard controller's configurations. Group 0 is no group.
type Config struct {
	Num    int
	Shards [NShards]int     // by shard, the id of the group that serves it
	Groups map[int][]string // by id, the names of a group's servers
}

// Equal takes a nil map of groups for an empty one.
func (c Config) Equal(other Config) bool {
	return c.Num == other.Num && c.Shards == other.Shards && sameGroups(c.Groups, other.Groups)
}

func sameGroups(a, b map[int][]string) bool { return maps.EqualFunc(a, b, slices.Equal) }

func (c Config) String() string {
	return fmt.Sprintf("#%d shards %v groups %v", c.Num, c.Shards, slices.Sorted(maps.Keys(c.Groups)))
}

// Stray returns a shard whose owner is not one of the groups. While there are no
// groups, the owner has to be 0.
func (c Config) Stray() (shard int, found bool) {
	shard = slices.IndexFunc(c.Shards[:], func(gid int) bool {
		_, member := c.Groups[gid]
		return !member && (gid != 0 || len(c.Groups) > 0)
	})
	return shard, shard >= 0
}

// Even reports whether no group has two shards more than another.
func (c Config) Even() bool {
	loads := c.loads(c.Groups)
	return len(loads) == 0 || slices.Max(loads)-slices.Min(loads) <= 1
}

// Moves returns how many shards have another owner in next.
func (c Config) Moves(next Config) (moves int) {
	for shard, gid := range c.Shards {
		if next.Shards[shard] != gid {
			moves++
		}
	}
	return moves
}

// FewestMoves returns how many shards have to move for an even spread over groups.
func (c Config) FewestMoves(groups map[int][]string) int {
	if len(groups) == 0 {
		return c.Moves(Config{})
	}
	// Each group can keep its share, and some can keep one of the odd shards too.
	share, odd := NShards/len(groups), NShards%len(groups)
	kept := 0
	for _, load := range c.loads(groups) {
		kept += min(load, share)
		if load > share && odd > 0 {
			kept++
			odd--
		}
	}
	return NShards - kept
}

// loads returns how many shards each of groups has in c, by rising id.
func (c Config) loads(groups map[int][]string) []int {
	gids := slices.Sorted(maps.Keys(groups))
	loads := make([]int, len(gids))
	for _, gid := range c.Shards {
		if i, found := slices.BinarySearch(gids, gid); found {
			loads[i]++
		}
	}
	return loads
}
