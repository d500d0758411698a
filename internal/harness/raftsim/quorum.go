package raftsim

import (
	"slices"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
)

// sawLeader checks a claim to lead, from GetState or from Start.
func (c *Cluster) sawLeader(leader Server, term int) {
	news, violation := c.elections.Leads(leader.Name, term)
	c.check(violation)
	if news {
		sim.Logf("%v leads in term %d", leader, term)
		sim.Go(func() { c.checkElectionQuorum(leader, term) })
	}
}

// checkElectionQuorum checks that enough servers could have voted in term: a
// voter adopts the term, and terms only rise. One that has crashed gets the
// benefit of the doubt, as losing a term is another property's business.
func (c *Cluster) checkElectionQuorum(leader Server, term int) {
	behind := slices.DeleteFunc(c.Except(leader), func(s Server) bool { return s.Crashes > 0 || c.Term(s) >= term })
	for _, s := range slices.Clone(behind) {
		if len(c.Servers)-len(behind) >= c.options.Quorum {
			return
		}
		r := c.replicas[s.ID] // what it last reported may be out of date
		if now, ok := harness.Call(r.Process, "GetState", r.getState); !ok || now.term >= term {
			behind = slices.DeleteFunc(behind, func(other Server) bool { return other == s })
		}
	}
	c.Expect(len(c.Servers)-len(behind) >= c.options.Quorum, "Election Needs a Majority",
		"%v became leader in term %d, but %s never reached that term, so no majority voted for it there.",
		leader, term, harness.Names(behind))
}

// checkCommitQuorum checks that enough servers could hold a command that has just
// been applied for the first time: they have heard something since its Start.
func (c *Cluster) checkCommitQuorum(applier Server, command *Command) {
	holders := 0
	for _, s := range c.Servers {
		if s == command.Server || c.heardAt[s.ID] >= command.startedAt {
			holders++
		}
	}
	if holders < c.options.Quorum {
		c.Expect(false, "Commit Needs a Majority",
			"%v applied %v at index %d, which at most %d of %d servers can hold: no message has reached the others since its Start on %v.",
			applier, command.id, command.appliedAt, holders, len(c.Servers), command.Server)
	}
}
