package shardctrler

import (
	"maps"
	"slices"

	"github.com/raftlab/raftlab/shardctrler/balance"
)

// NShards is the number of shards.
//
//raftlab:keep
const NShards = 10

// A Config says which replica group serves each shard. Group ids are positive,
// and 0 stands for no group. The first configuration is the zero value.
//
//raftlab:keep
type Config struct {
	Num    int              // its place in the history, counted from 0
	Shards [NShards]int     // by shard, the id of the group that serves it
	Groups map[int][]string // by id, the names of a group's servers
}

//raftlab:todo TestConfigs Write Join, Leave and Move as functions from one Config to the next. Copy the map of groups.
//raftlab:todo TestRebalancing Spread the shards evenly, with the fewest moves. Sort the group ids: a map has no order.

// successor returns the next configuration, as yet unchanged. It has a map of
// its own. The lists of servers are shared, and are never modified.
func (c Config) successor() Config {
	next := Config{Num: c.Num + 1, Shards: c.Shards, Groups: map[int][]string{}}
	maps.Copy(next.Groups, c.Groups)
	return next
}

// afterJoin passes over ids that are not positive.
func (c Config) afterJoin(groups map[int][]string) Config {
	next := c.successor()
	for gid, servers := range groups {
		if gid > balance.NoGroup {
			next.Groups[gid] = servers
		}
	}
	next.rebalance()
	return next
}

func (c Config) afterLeave(gids []int) Config {
	next := c.successor()
	for _, gid := range gids {
		delete(next.Groups, gid)
	}
	next.rebalance()
	return next
}

// afterMove moves nothing if there is no such shard or group. That is no mistake of
// the caller's: a Leave can always overtake a Move.
func (c Config) afterMove(shard, gid int) Config {
	next := c.successor()
	if _, member := next.Groups[gid]; member && shard >= 0 && shard < NShards {
		next.Shards[shard] = gid
	}
	return next
}

func (c *Config) rebalance() {
	balance.Spread(c.Shards[:], slices.Collect(maps.Keys(c.Groups)))
}
