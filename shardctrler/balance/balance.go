// Package balance decides which group serves which shard.
package balance

import "slices"

// NoGroup owns every shard while there are no groups.
const NoGroup = 0

// Spread changes as few of owners as it can, so that each shard belongs to one of
// groups and no group has two shards more than another. The order of groups does
// not matter, so every replica reaches the same result from the keys of a map.
func Spread(owners, groups []int) {
	ranked := busiestFirst(owners, groups)
	room := map[int]int{}
	for rank, gid := range ranked {
		room[gid] = len(owners) / len(ranked)
		// An odd shard saves a move only with a group that has it already.
		if rank < len(owners)%len(ranked) {
			room[gid]++
		}
	}

	var homeless []int
	for shard, gid := range owners {
		if room[gid] > 0 {
			room[gid]--
		} else {
			owners[shard] = NoGroup
			homeless = append(homeless, shard)
		}
	}

	for _, gid := range ranked {
		for _, shard := range homeless[:room[gid]] {
			owners[shard] = gid
		}
		homeless = homeless[room[gid]:]
	}
}

// busiestFirst orders the groups by their number of shards, and then by id.
func busiestFirst(owners, groups []int) []int {
	load := map[int]int{}
	for _, gid := range owners {
		load[gid]++
	}
	ranked := slices.Sorted(slices.Values(groups))
	slices.SortStableFunc(ranked, func(a, b int) int { return load[b] - load[a] })
	return ranked
}
