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
	voters, known := c.electorate(leader, term)
	if !known {
		return
	}
	var behind raftapi.Set
	for _, s := range c.serversIn(voters) {
		if s != leader && s.Crashes == 0 && c.Term(s) < term {
			behind |= raftapi.SetOf(s.ID)
		}
	}
	for _, s := range c.serversIn(behind) {
		if isMajority(voters&^behind, voters) {
			return
		}
		r := c.replicas[s.ID] // what it last reported may be out of date
		if now, ok := harness.Call(r.Process, "GetState", r.getState); !ok || now.term >= term {
			behind &^= raftapi.SetOf(s.ID)
		}
	}
	c.Expect(isMajority(voters&^behind, voters), "Election Needs a Majority",
		"%v became leader in term %d, but %s never reached that term, so no majority of %s voted for it there.",
		leader, term, c.names(behind), c.names(voters))
}

// electorate returns voters of whom a majority must have reached term, for leader
// to lead in it. A leader's Voters will do even if it has taken further steps
// since its election, as a step that changes them follows one that they committed.
func (c *Cluster) electorate(leader Server, term int) (voters raftapi.Set, known bool) {
	if !c.changing() {
		return c.Config().Voters, true
	}
	r := c.replicas[leader.ID]
	config, _ := c.AskConfig(leader)
	now, alive := harness.Call(r.Process, "GetState", r.getState)
	return config.Voters, alive && now == state{term, true} && config.Voters != 0
}

func isMajority(servers, voters raftapi.Set) bool { return (servers & voters).Len() > voters.Len()/2 }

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
	if !isMajority(holders, voters) {
		c.Expect(false, "Commit Needs a Majority",
			"%v applied %v at index %d. That takes a majority of %s, but no chain of messages can have brought it to %s.",
			applier, entry, index, c.names(voters), c.names(voters&^holders))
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

// ExpectNoCommit gives leader a command, and fails the run if that, or a step of a
// change that leader has just taken, is applied within a second. why says why
// neither can be.
func (c *Cluster) ExpectNoCommit(leader Server, why string) {
	step := c.ConfigOf(leader)
	pending := step != c.Config()
	command := c.Submit(leader)
	c.Wait(time.Second, func() bool { return command.Committed() || pending && c.Config() == step })
	c.Expect(!pending || c.Config() != step, "Commit Needs a Majority", "%v committed %q, although %s.", leader, step, why)
	c.Expect(!command.Committed(), "Commit Needs a Majority", "%v committed %v, although %s.", leader, command, why)
}

// ExpectNoElection gives the servers time for a few elections, and fails the run if
// one of them wins a new term. why says why none can.
func (c *Cluster) ExpectNoElection(servers []Server, why string) {
	term := c.highestTerm(servers)
	elected := func(s Server) bool { return c.Leads(s) && c.Term(s) > term }
	if c.Wait(AFewElections, func() bool { return slices.ContainsFunc(servers, elected) }) {
		c.Expect(false, "Election Needs a Majority", "%v became leader, although %s.", c.newestLeader(servers), why)
	}
}
