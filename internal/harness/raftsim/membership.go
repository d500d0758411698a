package raftsim

import (
	"errors"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// A change is one call of ChangeMembership.
type change struct {
	server  Server
	voters  raftapi.Set
	at      time.Duration
	refused bool
}

// IDs returns the servers' ids.
func IDs(servers ...Server) []int {
	ids := make([]int, len(servers))
	for i, s := range servers {
		ids[i] = s.ID
	}
	return ids
}

// VotersOnly returns the configuration in which just these servers vote.
func VotersOnly(servers ...Server) raftapi.Configuration {
	return raftapi.Configuration{Voters: raftapi.SetOf(IDs(servers...)...)}
}

func (c *Cluster) serversIn(set raftapi.Set) []Server {
	return slices.DeleteFunc(slices.Clone(c.Servers), func(s Server) bool { return !set.Has(s.ID) })
}

// Config returns the last configuration that any server has applied.
func (c *Cluster) Config() raftapi.Configuration { return c.configs.Current }

// Voters returns the Voters of Config.
func (c *Cluster) Voters() []Server { return c.serversIn(c.Config().Voters) }

// ConfigOf returns the configuration that s last said it goes by. The test learns
// of a new one before any other server can.
func (c *Cluster) ConfigOf(s Server) raftapi.Configuration { return c.replicas[s.ID].config }

// Change calls ChangeMembership on s.
func (c *Cluster) Change(s Server, voters ...Server) error { return c.ChangeIDs(s, IDs(voters...)...) }

// ChangeIDs is Change for ids that need not be those of servers.
func (c *Cluster) ChangeIDs(s Server, ids ...int) error {
	asked := &change{server: s, at: sim.Now()}
	if !slices.ContainsFunc(ids, func(id int) bool { return id < 0 || id >= len(c.Servers) }) {
		asked.voters = raftapi.SetOf(ids...)
	}
	c.changes = append(c.changes, asked)
	err := request(c, s, "ChangeMembership", func(rf raftapi.Membership) error { return rf.ChangeMembership(ids) })
	asked.refused = err != nil && !errors.Is(err, errDown)
	if err == nil {
		sim.Logf("%v begins a change to the voters %v", s, asked.voters)
	}
	return err
}

// Reconfigure makes exactly these servers the voters, within the budget. As an
// operator would, it asks again when a change gets lost.
func (c *Cluster) Reconfigure(voters ...Server) {
	done := func() bool { return c.Config() == VotersOnly(voters...) }
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; {
		wait := watchInterval
		if leader := c.newestLeader(c.Servers); leader != nil && c.Change(leader, voters...) == nil {
			wait = retryAfter
		}
		if c.Wait(wait, done) {
			return
		}
	}
	c.FailProgress("the voters to become " + harness.Names(voters))
}

// Settle gets a new command applied by all voters, with no change under way.
func (c *Cluster) Settle() {
	c.commit(c.Servers, "any change to end, and a new command to be applied by all voters", func(command *Command) bool {
		return !c.Config().Changing() && c.AppliedBy(command, c.Voters()...)
	})
}

// ChangeAtRandom asks whoever leads for a random set of voters, n times over a
// span of time. It waits for no change to end.
func (c *Cluster) ChangeAtRandom(n int, span time.Duration) {
	c.pester("changes", n, span, func(leader Server, random sim.Rand) {
		voters := sim.Shuffled(random, c.Servers)[random.IntN(len(c.Servers)):]
		_ = c.Change(leader, voters...) // a refusal is as good as anything
	})
}

// pester calls ask with a server that claims to lead, about n times over a span
// of time and one call after another.
func (c *Cluster) pester(name string, n int, span time.Duration, ask func(Server, sim.Rand)) {
	random, end := sim.NewRand(name, sim.Now().String()), sim.Now()+span
	for range n {
		if sim.Sleep(random.Between(0, 2*span/time.Duration(n))); sim.Now() > end {
			return
		}
		if leader := c.anyLeader(random); leader != nil {
			ask(leader, random)
		}
	}
}

// watchConfig follows the configuration that the replica goes by.
func (r *replica) watchConfig() {
	rf, ok := r.raft.(raftapi.Membership)
	if !ok || r.cluster.options.Founders == 0 {
		return
	}
	var config raftapi.Configuration
	sim.Student(func() { config, _ = rf.Configuration() })
	if config != r.config {
		r.config = config
		r.cluster.Changed()
	}
}

// checkConfig checks an applied entry, in case it is a step of a change.
func (r *replica) checkConfig(msg ApplyMsg) {
	c, before := r.cluster, r.cluster.Config()
	if c.options.Founders == 0 {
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
