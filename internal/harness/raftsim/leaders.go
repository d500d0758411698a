package raftsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

const (
	// longestTimeout outlasts the longest election timeout that the lab allows.
	longestTimeout = 2500 * time.Millisecond

	// A directed election on true clocks is given up after so long, or so many terms.
	electionTime  = 10 * time.Second
	electionTerms = 12
)

// newestLeader returns the server that claims to lead in the highest term, or nil.
func (c *Cluster) newestLeader(servers []Server) (leader Server) {
	for _, s := range servers {
		if c.Leads(s) && (leader == nil || c.Term(s) > c.Term(leader)) {
			leader = s
		}
	}
	return leader
}

func (c *Cluster) highestTerm(servers []Server) (term int) {
	for _, s := range servers {
		term = max(term, c.Term(s))
	}
	return term
}

// Leader waits, within the budget, until one of the servers leads and the rest
// are in its term. With none named it means all. Their clocks run true from now on.
func (c *Cluster) Leader(servers ...Server) (leader Server) {
	servers = c.orAll(servers)
	c.TrueClocks(servers...)
	c.Await("a leader among "+harness.Names(servers)+", and for all of them to be in its term", func() bool {
		leader = c.newestLeader(servers)
		return leader != nil && !slices.ContainsFunc(servers, func(s Server) bool { return c.Term(s) != c.Term(leader) })
	})
	return leader
}

// Elect tries to make candidate the leader of the voters. Afterwards every server
// is alone, no clock is slow, and nobody has heard from the new leader as such.
func (c *Cluster) Elect(candidate Server, voters ...Server) bool {
	won := func() bool { return c.Leads(candidate) && c.Term(candidate) >= c.highestTerm(voters) }
	campaign := func(limit time.Duration, terms int) (before int) {
		before = max(c.Term(candidate), c.highestTerm(voters))
		c.GiveFloor(candidate, voters, limit, func() bool { return won() || c.Term(candidate) > before+terms })
		return before
	}
	if !c.votersNeedClocks {
		c.Spotlight(candidate)
		before := campaign(3*longestTimeout, 2)
		// Voters that took up its terms and still refused did so for its log.
		refused := !slices.ContainsFunc(voters, func(s Server) bool { return c.Term(s) <= before })
		c.votersNeedClocks = !won() && !refused
	}
	c.TrueClocks(c.Servers...)
	if c.votersNeedClocks {
		campaign(electionTime, electionTerms)
	}
	return won()
}

// Crown is Elect for a script that goes on with only the new leader's clock true.
func (c *Cluster) Crown(candidate Server, voters ...Server) bool {
	defer c.Spotlight(candidate)
	return c.Elect(candidate, voters...)
}

// CommitWith gives leader a command, and lets only the listeners hear of it. At
// the instant that it is applied every server is alone, so the listeners hold it
// without knowing that it is committed. It reports whether that came about.
func (c *Cluster) CommitWith(leader Server, listeners ...Server) bool {
	defer c.OpenFloor(leader, listeners...)()
	command := c.Submit(leader)
	return command.Accepted && c.Wait(longestTimeout, command.Committed)
}

// watchSends asks s for its state whenever it sends, until stop. An election starts
// on a timer, with no message to make the test look.
func (c *Cluster) watchSends(s Server) (stop func()) {
	s.Host.OnSend = func(*simnet.Message) { c.replicas[s.ID].wake.NotifyAfter(watchDelay) }
	return func() { s.Host.OnSend = nil }
}

// Campaign is Nominate for one voter, and leaves the clocks as they are.
func (c *Cluster) Campaign(candidate, voter Server) (request *simnet.Rule, ok bool) {
	term := c.Term(candidate)
	defer c.watchSends(candidate)()
	started := c.GiveFloor(candidate, []Server{voter}, electionTime, func() bool { return c.Term(candidate) > term })
	c.Only(candidate, voter)
	request = c.HoldRequests(candidate, voter)
	return request, started && c.Keep(request, time.Second)
}

// A Candidacy is an election whose requests have not arrived yet.
type Candidacy struct {
	Candidate Server
	Term      int
	Requests  map[Server]*simnet.Rule // by the server that they are for
}

// Nominate waits until candidate starts an election, and holds its requests. A
// design that asks before it campaigns gets its answers from the voters. Afterwards
// every server is alone and every clock slow. ok reports whether all that worked.
func (c *Cluster) Nominate(candidate Server, voters ...Server) (candidacy Candidacy, ok bool) {
	requests := map[Server]*simnet.Rule{}
	hold := func(servers []Server) {
		for _, s := range servers {
			requests[s] = c.HoldRequests(candidate, s)
		}
	}
	defer c.watchSends(candidate)()
	term := c.Term(candidate)
	started := func() bool { return c.Term(candidate) > term }

	c.Spotlight(candidate)
	closeFloor := c.OpenFloor(candidate, c.Except(candidate)...)
	hold(c.Except(append([]Server{candidate}, voters...)...))
	if c.votersNeedClocks || !c.Wait(longestTimeout, started) {
		c.votersNeedClocks = true
		c.TrueClocks(voters...)
		c.Wait(electionTime, started)
	}
	hold(voters)
	ok = started() && c.Wait(time.Second, func() bool {
		return !slices.ContainsFunc(voters, func(s Server) bool { return requests[s].Held() == 0 })
	})
	c.SlowTimers(c.Servers...)
	sim.Sleep(c.Net.Conditions.MaxLatency) // for the requests to the others
	closeFloor()
	for _, s := range c.Except(candidate) {
		requests[s].Stop()
	}
	return Candidacy{candidate, c.Term(candidate), requests}, ok
}

// Canvass lets a candidacy's requests reach the voters, and their answers return.
// It reports whether the candidate won. Afterwards every server is alone and every
// clock slow, and nobody has heard from a winner as such.
func (c *Cluster) Canvass(candidacy Candidacy, voters ...Server) bool {
	candidate := candidacy.Candidate
	for _, voter := range voters {
		c.Answer(candidacy.Requests[voter], candidate, voter)
	}
	if !c.Leads(candidate) { // it may count its votes on a timer
		c.TrueClocks(candidate)
		c.Wait(watchInterval+10*time.Millisecond, func() bool { return c.Leads(candidate) })
	}
	c.SlowTimers(c.Servers...)
	return c.Leads(candidate) && c.Term(candidate) == candidacy.Term
}

// RestartForVote restarts the servers, with slow clocks. A design whose servers
// support nobody for a while after a restart gets that while first.
func (c *Cluster) RestartForVote(servers ...Server) {
	c.Restart(servers...)
	if c.votersNeedClocks {
		sim.Sleep(longestTimeout)
	}
	c.SlowTimers(c.Servers...)
}
