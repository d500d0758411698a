package raftsim

import (
	"errors"
	"fmt"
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

// A Step is one of the log entries that make up a change.
type Step int

// The steps, in order. Only a change with new servers has the first.
const (
	Learning Step = iota
	Joint
	Final
)

func (step Step) between(old, next raftapi.Set) raftapi.Configuration {
	if step == Final {
		return raftapi.Configuration{Voters: next}
	}
	return raftapi.Configuration{Voters: old, Next: next, Joint: step == Joint}
}

// Change calls ChangeMembership on s.
func (c *Cluster) Change(s Server, voters ...Server) error {
	return c.ChangeIDs(s, setOf(voters).IDs()...)
}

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

// BeginChange is Change where there is no reason to refuse.
func (c *Cluster) BeginChange(leader Server, voters ...Server) {
	call := fmt.Sprintf("ChangeMembership(%v) on the leader %v", setOf(voters), leader)
	c.ExpectError(call, c.Change(leader, voters...), nil)
}

// Reconfigure makes exactly these servers the voters, within the budget.
func (c *Cluster) Reconfigure(voters ...Server) {
	goal := raftapi.Configuration{Voters: setOf(voters)}
	c.pursue(voters, fmt.Sprintf("%q to arrive on some applyCh", goal), func() bool { return c.Config() == goal })
}

// ChangeUntil has a change to these voters made up to the moment that a leader
// appends step. Every server is alone afterwards, and only that leader has the step.
func (c *Cluster) ChangeUntil(step Step, voters ...Server) (leader Server) {
	want := step.between(c.Config().Voters, setOf(voters))
	for _, s := range c.Servers {
		defer c.watchSends(s)() // a step may be taken on a timer
	}
	c.pursue(voters, fmt.Sprintf("a leader's Configuration to return %q", want), func() bool {
		leader = c.newestLeader(c.Servers)
		return leader != nil && c.ConfigOf(leader) == want
	})
	sim.Logf("%v has appended %q", leader, want)
	c.Partition()
	return leader
}

// pursue asks for a change until done holds. As an operator would, it asks again
// when the change gets lost.
func (c *Cluster) pursue(voters []Server, what string, done func() bool) {
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; {
		if leader := c.newestLeader(c.Servers); leader != nil {
			_ = c.Change(leader, voters...) // it may well be under way
		}
		if c.Wait(watchInterval, done) {
			return
		}
	}
	c.FailProgress(what)
}

// AwaitChangeEnd waits, within the budget, until a leader has no change under way.
// It starts no command to help.
func (c *Cluster) AwaitChangeEnd() {
	c.Await("the change to be finished or given up, with no call of Start", func() bool {
		leader := c.newestLeader(c.Servers)
		return leader != nil && c.ConfigOf(leader) == c.Config() && !c.Config().Changing()
	})
}

// Settle gets a new command applied by all voters, with no change under way.
func (c *Cluster) Settle() *Command {
	const what = "any change to end, and for all voters to go by its outcome and apply a new command"
	return c.commit(c.Servers, what, func(command *Command) bool {
		differs := func(s Server) bool { return c.ConfigOf(s) != c.Config() }
		return !c.Config().Changing() && c.AppliedBy(command, c.Voters()...) && !slices.ContainsFunc(c.Voters(), differs)
	})
}

// Wipe gives s an empty disk, and starts it again.
func (c *Cluster) Wipe(s Server) {
	c.Crash(s)
	c.Fault("%v gets an empty disk", s)
	s.Disk = &sim.Disk{SyncTime: c.options.SyncTime}
	c.Start(s)
}

// ChangeAtRandom has whoever leads asked for a random set of voters, about n times
// over a span of time. It returns at once.
func (c *Cluster) ChangeAtRandom(n int, span time.Duration) {
	c.pester(n, span, c.changeAtRandom)
}

func (c *Cluster) changeAtRandom(leader Server, random sim.Rand) {
	voters := sim.Shuffled(random, c.Servers)[random.IntN(len(c.Servers)):]
	_ = c.Change(leader, voters...) // a refusal is as good as anything
}

// pester starts a goroutine that calls ask with a server that claims to lead, about
// n times over a span of time and one call after another.
func (c *Cluster) pester(n int, span time.Duration, ask func(Server, sim.Rand)) {
	steps, end := sim.NewSeries(sim.Operations), sim.Now()+span
	sim.Go(func() {
		for range n {
			if sim.Sleep(steps.Random.Between(0, 2*span/time.Duration(n))); sim.Now() > end {
				return
			}
			random, kept := steps.Next()
			if leader := c.anyLeader(random); kept && leader != nil {
				ask(leader, random)
			}
		}
	})
}

// ImproviseChanges plays random rounds. In each, a change is cut short just as a
// leader takes one of its steps. The cluster splits in two, and both sides try to
// elect, commit and change, before and after some servers restart.
func (c *Cluster) ImproviseChanges(rounds int) {
	for random := range sim.NewSeries(sim.Faults).Take(rounds) {
		c.Heal()
		if !c.Wait(AFewElections, func() bool { return c.newestLeader(c.Servers) != nil }) {
			continue
		}
		c.interruptChange(c.newestLeader(c.Servers), random)
		for range 2 {
			order, split := sim.Shuffled(random, c.Servers), 1+random.IntN(len(c.Servers)-1)
			c.Partition(order[:split], order[split:])
			for range 3 {
				c.tryEveryLeader(random)
				sim.Sleep(300 * time.Millisecond)
			}
			c.Restart(sim.Shuffled(random, c.Servers)[random.IntN(len(c.Servers)+1):]...)
		}
	}
}

func (c *Cluster) interruptChange(leader Server, random sim.Rand) {
	defer c.watchSends(leader)()
	c.Wait(watchInterval, c.Submit(leader).Committed)
	seen := c.ConfigOf(leader)
	c.changeAtRandom(leader, random)
	for range 1 + random.IntN(3) {
		c.Wait(3*watchInterval, func() bool { return c.ConfigOf(leader) != seen })
		seen = c.ConfigOf(leader)
	}
}

func (c *Cluster) tryEveryLeader(random sim.Rand) {
	for _, s := range c.Servers {
		if c.Leads(s) && c.Submit(s).Accepted && random.Chance(0.3) {
			c.changeAtRandom(s, random)
		}
	}
}
