package shardctrler_test

import (
	"testing"
	"time"

	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestRebalancing(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OneAtATime", Seeds: 3, Run: oneAtATime},
		{Name: "AfterMoves", Seeds: 10, Run: afterMoves},
		{Name: "MoreGroupsThanShards", Seeds: 3, Run: moreGroupsThanShards},
		{Name: "NoGroups", Seeds: 1, Run: noGroups},
		{Name: "ReplicasAgree", Seeds: 2, Run: replicasAgree},
	}...)
}

// Groups come and go in no order of their ids, so the odd shards are not with the
// lowest or the highest.
func oneAtATime() {
	c := newCluster()
	gids := span(1, 7)
	for _, gid := range sim.Shuffled(c.Random, gids) {
		c.Observer().Join(gid)
	}
	for _, gid := range sim.Shuffled(c.Random, gids)[1:] {
		c.Observer().Leave(gid)
	}
	c.Finish()
}

// Moves pile shards on one group. Then several groups join or leave at once, which
// takes fewer moves than one after another would.
func afterMoves() {
	c := newCluster()
	admin, gids := c.Observer(), sim.Shuffled(c.Random, span(1, 7))
	members, absent := gids[:3:3], gids[3:]
	admin.Join(members...)
	for round := range 6 {
		members = sim.Shuffled(c.Random, members)
		for range 3 {
			admin.Move(c.Random.IntN(models.NShards), members[len(members)-1])
		}
		if n := 1 + c.Random.IntN(2); round%2 == 0 {
			n = min(n, len(absent))
			admin.Join(absent[:n]...)
			members, absent = append(members, absent[:n]...), absent[n:]
		} else {
			n = min(n, len(members)-1)
			admin.Leave(members[:n]...)
			members, absent = members[n:], append(absent, members[:n]...)
		}
	}
	c.Finish()
}

// Some groups have no shard. They stay members, and get one when an owner leaves.
func moreGroupsThanShards() {
	c := newCluster()
	admin, gids := c.Observer(), sim.Shuffled(c.Random, span(1, 15))
	admin.Join(gids[:3]...)
	admin.Join(gids[3:12]...)
	for _, gid := range gids[12:] {
		admin.Join(gid)
	}
	for range 7 {
		admin.Leave(admin.Query(-1).Shards[c.Random.IntN(models.NShards)])
	}
	c.Finish()
}

// With no groups, every shard belongs to 0 again.
func noGroups() {
	c := newCluster()
	admin := c.Observer()
	admin.Join(1, 2)
	admin.Leave(1, 2)
	admin.Join(2)
	admin.Leave(2)
	admin.Join(1, 2, 3)
	c.Finish()
}

// These calls are full of ties. Each server leads in turn, and tells how it broke them.
func replicasAgree() {
	c := newCluster()
	admin := c.Observer()
	admin.Join(1, 2, 3)
	admin.Join(span(4, 7)...)
	admin.Leave(2, 5, 6)
	admin.Join(span(8, 15)...)
	admin.Leave(span(7, 14)...)
	admin.Join(2)
	for _, follower := range c.Rest(c.Leader()) {
		c.ReadHistory()
		sim.Sleep(500 * time.Millisecond) // it cannot win until it has the whole log
		c.Promote(follower)
	}
	c.Finish()
}
