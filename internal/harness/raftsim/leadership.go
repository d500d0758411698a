package raftsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// AFewElections is long enough for two of the longest election timeouts.
const AFewElections = 2 * longestTimeout

// Roles are the parts that the servers play in a cluster at rest.
type Roles struct {
	Leader    Server
	Followers []Server // the other voters, in a random order
	Spares    []Server // the servers that do not vote
}

// AtRest waits until all voters follow a leader that has committed in its term and
// has no change under way.
func (c *Cluster) AtRest() Roles {
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; {
		command := c.Settle()
		if leader := command.Server; c.Leads(leader) && c.Term(leader) == command.Term && c.Config().Voters.Has(leader.ID) {
			spares := c.Except(c.Voters()...)
			return Roles{leader, c.Others(append(slices.Clone(spares), leader)...), spares}
		}
	}
	c.FailProgress("a voter to commit a command and stay in office")
	return Roles{}
}

// Transfer calls TransferLeadership on s. The target need not be a server's id.
func (c *Cluster) Transfer(s Server, target int) error {
	err := request(c, s, "TransferLeadership", func(rf raftapi.Transferrer) error { return rf.TransferLeadership(target) })
	if err == nil {
		sim.Logf("%v begins to hand over to S%d", s, target)
		c.Count("transfers")
	}
	return err
}

// BeginTransfer is Transfer where there is no reason to refuse.
func (c *Cluster) BeginTransfer(leader, target Server) {
	call := fmt.Sprintf("TransferLeadership(%d) on the leader %v", target.ID, leader)
	c.ExpectError(call, c.Transfer(leader, target.ID), nil)
}

// HandOver makes target the next leader, within the budget, on a healthy network.
// It asks again if the leader gives up.
func (c *Cluster) HandOver(leader, target Server) {
	term := c.Term(leader)
	succeeded := func() bool {
		next := c.newestLeader(c.Servers)
		return next != nil && c.Term(next) > term
	}
	for deadline := sim.Now() + harness.Budget; !succeeded(); c.Wait(watchInterval, succeeded) {
		if sim.Now() >= deadline {
			c.FailProgress(fmt.Sprintf("%v to take over from %v", target, leader))
		}
		_ = c.Transfer(leader, target.ID) // it may well be under way
	}
	next := c.newestLeader(c.Servers)
	c.Expect(next == target, "Leadership Transfer",
		"%v was to hand over to %v in term %d, with every link up, but the next leader is %v, in term %d.",
		leader, target, term, next, c.Term(next))
}

// TransferAtRandom has whoever leads asked to hand over to a random member, about n
// times over a span of time. It returns at once.
func (c *Cluster) TransferAtRandom(n int, span time.Duration) {
	c.pester(n, span, func(leader Server, random sim.Rand) {
		members := c.ConfigOf(leader).Members() | raftapi.SetOf(leader.ID)
		_ = c.Transfer(leader, sim.Pick(random, members.IDs()...)) // a refusal is as good as anything
	})
}

// ExpectHint fails the run unless Leader on s returns want, or no id if that is nil.
func (c *Cluster) ExpectHint(s, want Server) {
	rf, wanted := c.Raft(s).(raftapi.LeaderHinter), "nobody"
	if want != nil {
		wanted = want.Name
	}
	hint, _ := harness.Call(s.Process, "Leader", func() string {
		if id, ok := rf.Leader(); ok {
			return fmt.Sprintf("S%d", id)
		}
		return "nobody"
	})
	c.Expect(hint == wanted, "Leader Hint", "Leader on %v names %s, but %s leads its term, %d.", s, hint, wanted, c.Term(s))
}

// ExpectUndisturbed gives rivals time for a few elections, and fails the run if the
// leader loses its office meanwhile. why says why it should not.
func (c *Cluster) ExpectUndisturbed(leader Server, why string) {
	term := c.Term(leader)
	deposed := c.Wait(AFewElections, func() bool { return !c.Leads(leader) || c.Term(leader) != term })
	c.Expect(!deposed, "Stable Leader", "%v stopped leading term %d, although %s.", leader, term, why)
}

// ExpectStepDown fails the run unless a leader that no majority answers gives up its
// term within a few election timeouts.
func (c *Cluster) ExpectStepDown(leader Server) {
	term := c.Term(leader)
	yields := c.Wait(AFewElections, func() bool { return !c.Leads(leader) || c.Term(leader) > term })
	c.Expect(yields, "Check-Quorum", "%v still leads after %v without replies from a majority.", leader, AFewElections)
}

// ExpectTermsUpTo fails the run if a server has gone beyond term. why says why no
// election can have been won.
func (c *Cluster) ExpectTermsUpTo(term int, why string) {
	for _, s := range c.Servers {
		c.Expect(c.Term(s) <= term, "Pre-Vote", "%v went from term %d to term %d, although %s.", s, term, c.Term(s), why)
	}
}
