package harness

import (
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// A Group is machines that can talk to each other.
type Group = []*Machine

// Partition sets the links among the servers and any clients named: two can talk
// if some group holds both. Groups may overlap; a server in none is alone.
func (c *Cluster) Partition(groups ...Group) {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = "{" + Names(group) + "}"
	}
	if len(groups) == 0 {
		c.Fault("every server is alone")
	} else {
		c.Fault("partition %s; any other server is alone", strings.Join(names, " "))
	}
	c.partition(groups...)
}

func (c *Cluster) partition(groups ...Group) {
	all, hostGroups := hosts(c.Servers), make([][]*simnet.Host, len(groups))
	for i, group := range groups {
		hostGroups[i] = hosts(group)
		for _, m := range group {
			if m.ID < 0 {
				all = append(all, m.Host)
			}
		}
	}
	simnet.Partition(all, hostGroups...)
}

func hosts(machines []*Machine) []*simnet.Host {
	all := make([]*simnet.Host, len(machines))
	for i, m := range machines {
		all[i] = m.Host
	}
	return all
}

// Only lets the given servers talk to each other, and leaves the rest alone.
func (c *Cluster) Only(group ...*Machine) { c.Partition(group) }

// Isolate cuts each of the machines off from all servers. Other links stay as they are.
func (c *Cluster) Isolate(machines ...*Machine) {
	c.Fault("isolate %s", Names(machines))
	for _, m := range machines {
		for _, other := range c.Except(m) {
			m.Host.SetLink(other.Host, false)
			other.Host.SetLink(m.Host, false)
		}
	}
}

// Cut loses the requests and replies that travel in one direction.
func (c *Cluster) Cut(from, to *Machine) {
	c.Fault("cut the link from %v to %v", from, to)
	from.Host.SetLink(to.Host, false)
}

// Heal mends every link.
func (c *Cluster) Heal() {
	sim.Logf("heal all links")
	c.Net.Heal()
}

// HoldRequests keeps the calls from one machine to another until Release. It
// catches those on their way, too.
func (c *Cluster) HoldRequests(from, to *Machine) *simnet.Rule {
	c.Fault("hold requests from %v to %v", from, to)
	return c.hold(requests(from, to))
}

// HoldRequestsAfter is HoldRequests once so many have passed.
func (c *Cluster) HoldRequestsAfter(from, to *Machine, passed int) *simnet.Rule {
	c.Fault("let %d requests from %v to %v pass, and hold the rest", passed, from, to)
	return c.hold(func(m *simnet.Message) bool {
		if requests(from, to)(m) {
			passed--
			return passed < 0
		}
		return false
	})
}

// HoldMessages is HoldRequests for replies as well. Use it to keep answers, which
// some designs send as calls of their own.
func (c *Cluster) HoldMessages(from, to *Machine) *simnet.Rule {
	c.Fault("hold messages from %v to %v", from, to)
	return c.hold(func(m *simnet.Message) bool { return m.From == from.Host && m.To == to.Host })
}

// CopyRequests lets the calls from one machine to another through, and holds a
// duplicate of each.
func (c *Cluster) CopyRequests(from, to *Machine) *simnet.Rule {
	c.Fault("keep copies of requests from %v to %v", from, to)
	rule := c.Net.Copy(requests(from, to))
	c.rules = append(c.rules, rule)
	return rule
}

func requests(from, to *Machine) func(*simnet.Message) bool {
	return func(m *simnet.Message) bool { return m.From == from.Host && m.To == to.Host && !m.IsReply }
}

func (c *Cluster) hold(matches func(*simnet.Message) bool) *simnet.Rule {
	rule := c.Net.Hold(func(m *simnet.Message) bool {
		if !matches(m) {
			return false
		}
		c.Changed()
		return true
	})
	c.rules = append(c.rules, rule)
	return rule
}

// Keep waits until the rule holds a message, for at most limit, and lets later
// ones pass. It reports whether the rule holds any.
func (c *Cluster) Keep(rule *simnet.Rule, limit time.Duration) bool {
	defer rule.Stop()
	return c.Wait(limit, func() bool { return rule.Held() > 0 })
}

// Release lets held messages arrive, even over links that have been cut since.
func (c *Cluster) Release(rule *simnet.Rule) {
	if rule.Held() > 0 {
		sim.Logf("release %d held messages", rule.Held())
	}
	rule.Release()
	c.rules = slices.DeleteFunc(c.rules, func(other *simnet.Rule) bool { return other == rule })
}

// ReleaseAll releases everything that is held.
func (c *Cluster) ReleaseAll() {
	for len(c.rules) > 0 {
		c.Release(c.rules[0])
	}
}
