package raftsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/raftapi"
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
	if c.options.Founders != 0 {
		return // which configuration the leader went by does not show
	}
	behind := slices.DeleteFunc(c.Except(leader), func(s Server) bool { return s.Crashes > 0 || c.Term(s) >= term })
	for _, s := range slices.Clone(behind) {
		if len(c.Servers)-len(behind) >= c.Majority() {
			return
		}
		r := c.replicas[s.ID] // what it last reported may be out of date
		if now, ok := harness.Call(r.Process, "GetState", r.getState); !ok || now.term >= term {
			behind = slices.DeleteFunc(behind, func(other Server) bool { return other == s })
		}
	}
	c.Expect(len(c.Servers)-len(behind) >= c.Majority(), "Election Needs a Majority",
		"%v became leader in term %d, but %s never reached that term, so no majority voted for it there.",
		leader, term, harness.Names(behind))
}

// checkCommitQuorum checks that enough servers could hold a command that has just
// been applied for the first time.
func (c *Cluster) checkCommitQuorum(applier Server, command *Command) {
	voters := c.configs.Current.Voters
	if c.configs.Current.Joint {
		// The leader may have left the joint step by the time this commits.
		voters = c.configs.Current.Next
	}
	c.expectMajority(applier, command.id, command.appliedAt, voters, c.reachedFrom(command.Server, command.startedAt))
}

func (c *Cluster) expectMajority(applier Server, entry fmt.Stringer, index int, voters, holders raftapi.Set) {
	if (voters & holders).Len() <= voters.Len()/2 {
		c.Expect(false, "Commit Needs a Majority",
			"%v applied %v at index %d. That takes a majority of %s, but no chain of messages can have brought it to %s.",
			applier, entry, index, harness.Names(c.serversIn(voters)), harness.Names(c.serversIn(voters&^holders)))
	}
}

// reachedFrom returns the servers that could know what origin learnt at a time.
func (c *Cluster) reachedFrom(origin Server, since time.Duration) raftapi.Set {
	reached, queue := raftapi.SetOf(origin.ID), []Server{origin}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, s := range c.Servers {
			if at, heard := c.heardAt[s.ID][queue[0].Host]; heard && at >= since && !reached.Has(s.ID) {
				reached |= raftapi.SetOf(s.ID)
				queue = append(queue, s)
			}
		}
	}
	return reached
}
