package raftsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// changing reports whether the scenario may change the membership.
func (c *Cluster) changing() bool { return c.options.Founders != 0 }

func setOf(servers []Server) (set raftapi.Set) {
	for _, s := range servers {
		set |= raftapi.SetOf(s.ID)
	}
	return set
}

func (c *Cluster) serversIn(set raftapi.Set) []Server {
	return slices.DeleteFunc(slices.Clone(c.Servers), func(s Server) bool { return !set.Has(s.ID) })
}

func (c *Cluster) names(set raftapi.Set) string { return harness.Names(c.serversIn(set)) }

// Config returns the last configuration that any server has applied.
func (c *Cluster) Config() raftapi.Configuration { return c.configs.Current }

// Voters returns the Voters of Config.
func (c *Cluster) Voters() []Server { return c.serversIn(c.Config().Voters) }

// ConfigOf returns the configuration that s last said it goes by.
func (c *Cluster) ConfigOf(s Server) raftapi.Configuration {
	if !c.changing() {
		return c.Config()
	}
	return c.replicas[s.ID].config
}

// AskConfig calls Configuration on s. It returns zeros if s is not running.
func (c *Cluster) AskConfig(s Server) (config raftapi.Configuration, committed bool) {
	type answer struct {
		config    raftapi.Configuration
		committed bool
	}
	if !s.Running() {
		return config, false
	}
	rf := c.Raft(s).(raftapi.Membership)
	got, _ := harness.Call(s.Process, "Configuration", func() (a answer) {
		a.config, a.committed = rf.Configuration()
		return a
	})
	return got.config, got.committed
}

// ExpectConfig fails the run unless the servers go by want within a second. why
// says why they should.
func (c *Cluster) ExpectConfig(servers []Server, want raftapi.Configuration, why string) {
	for _, s := range servers {
		agrees := c.Wait(time.Second, func() bool { return c.ConfigOf(s) == want })
		c.Expect(agrees, "Latest Configuration", "%v goes by %q, want %q: %s.", s, c.ConfigOf(s), want, why)
	}
}

// watchConfig follows the configuration that the replica goes by.
func (r *replica) watchConfig() {
	if !r.cluster.changing() {
		return
	}
	var config raftapi.Configuration
	sim.Student(func() { config, _ = r.raft.(raftapi.Membership).Configuration() })
	if config != r.config {
		r.config = config
		r.cluster.Changed()
	}
}

// checkConfig checks an applied entry, in case it is a step of a change.
func (r *replica) checkConfig(msg ApplyMsg) {
	c, before := r.cluster, r.cluster.Config()
	if !c.changing() {
		return
	}
	config, _ := msg.Command.(raftapi.Configuration)
	news, violation := c.configs.Applied(r.Machine.Name, msg.CommandIndex, config)
	c.check(violation)
	if !news {
		return
	}
	sim.Logf("%v applies %q at index %d", r, config, msg.CommandIndex)
	c.Count("configurations")

	goal := config.Next | before.Next
	var holders raftapi.Set
	for _, asked := range c.changes {
		if asked.voters == goal && !asked.refused {
			holders |= c.reachedFrom(asked.server, asked.at)
		}
	}
	c.Expect(holders != 0, "Joint Consensus",
		"%v applied %q, but no call of ChangeMembership for the voters %v was accepted.", r, config, goal)
	c.expectMajority(r.Machine, config, msg.CommandIndex, config.Voters, holders)
	if config.Joint {
		c.expectMajority(r.Machine, config, msg.CommandIndex, config.Next, holders)
	}
}
