package raftsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// Transfer calls TransferLeadership on s. The target need not be a server's id.
func (c *Cluster) Transfer(s Server, target int) error {
	err := request(c, s, "TransferLeadership", func(rf raftapi.Transferrer) error { return rf.TransferLeadership(target) })
	if err == nil {
		sim.Logf("%v begins to hand over to S%d", s, target)
		c.Count("transfers")
	}
	return err
}

// TransferAtRandom asks whoever leads to hand over to a random server, n times
// over a span of time.
func (c *Cluster) TransferAtRandom(n int, span time.Duration) {
	c.pester("transfers", n, span, func(leader Server, random sim.Rand) {
		_ = c.Transfer(leader, random.IntN(len(c.Servers))) // a refusal is as good as anything
	})
}

// Hint returns the id that Leader gives on s, or -1 if it knows none.
func (c *Cluster) Hint(s Server) int {
	rf := c.Raft(s).(raftapi.LeaderHinter)
	hint, _ := harness.Call(s.Process, "Leader", func() int {
		if id, ok := rf.Leader(); ok {
			return id
		}
		return -1
	})
	return hint
}

// ExpectUndisturbed lets a span of time pass, and fails the run if the leader
// loses its office meanwhile. why says why it should not.
func (c *Cluster) ExpectUndisturbed(leader Server, span time.Duration, why string) {
	term := c.Term(leader)
	deposed := c.Wait(span, func() bool { return !c.Leads(leader) || c.Term(leader) != term })
	c.Expect(!deposed, "Stable Leader", "%v stopped leading term %d, although %s.", leader, term, why)
}

// ExpectNoElection lets a span of time pass, and fails the run if one of the
// servers wins a new term meanwhile. why says why none can.
func (c *Cluster) ExpectNoElection(servers []Server, span time.Duration, why string) {
	term := c.highestTerm(servers)
	elected := func(s Server) bool { return c.Leads(s) && c.Term(s) > term }
	if c.Wait(span, func() bool { return slices.ContainsFunc(servers, elected) }) {
		c.Expect(false, "Election Needs a Majority", "%v became leader, although %s.", c.newestLeader(servers), why)
	}
}
