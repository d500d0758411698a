package kvraft_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestMembership(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ReplaceAllServers", Seeds: 2, Run: replaceAllServers},
		{Name: "MembershipStorm", Seeds: 4, Run: membershipStorm},
	}...)
}

// newGrowingCluster starts six servers, of which the first three vote.
func newGrowingCluster() *cluster {
	servicesim.Need[raftapi.Membership](new(raft.Raft), "this needs a Raft with ChangeMembership")
	return newClusterWith(6, smallLog, raftapi.Options{Founders: raftapi.FirstN(3)})
}

// settledVoters returns the voters that the leader has committed, or none if there is
// no leader or a change is under way. If they are not want, it asks for those.
func (c *cluster) settledVoters(want ...int) raftapi.Set {
	leader := c.group.NewestLeader()
	if leader == nil {
		return 0
	}
	membership := c.group.Server(leader).Raft.(raftapi.Membership)
	voters, _ := harness.Call(leader.Process, "ChangeMembership", func() raftapi.Set {
		config, committed := membership.Configuration()
		if !committed || config.Changing() {
			return 0
		}
		if len(want) > 0 {
			_ = membership.ChangeMembership(want) // if it is refused, the caller asks again
		}
		return config.Voters
	})
	return voters
}

func (c *cluster) changeVoters(want ...int) {
	sim.Logf("change the voters to %v", want)
	for deadline := sim.Now() + harness.Budget; c.settledVoters(want...) != raftapi.SetOf(want...); sim.Sleep(100 * time.Millisecond) {
		if sim.Now() > deadline {
			c.FailProgress(fmt.Sprintf("the voters to become %v", want))
		}
	}
}

// While clients work, the store moves to servers that started empty. The retries of
// writes that the founders took reach only the newcomers.
func replaceAllServers() {
	c := newGrowingCluster()
	c.retryAround(func() {
		c.fillLog()
		c.StartWork(3, 15, 2*time.Second)
		c.changeVoters(1, 2, 3, 4)
		sim.Sleep(500 * time.Millisecond)
		c.changeVoters(3, 4, 5)
		sim.Sleep(500 * time.Millisecond)
		c.Crash(c.Servers[:3]...)
	})
	c.Finish()
}

func membershipStorm() {
	c := newGrowingCluster()
	c.Observer().Put("a")
	changes := sim.NewSeries(sim.Faults)
	sim.Go(func() {
		for range 6 {
			sim.Sleep(changes.Random.Between(0, time.Second))
			if random, kept := changes.Next(); kept {
				want := random.Perm(len(c.Servers))[:3+random.IntN(2)]
				sim.Logf("ask for the voters %v", want)
				c.settledVoters(want...)
			}
		}
	})
	c.weather(harness.AllFaults, 0)
}
