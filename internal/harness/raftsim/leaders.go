package raftsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// A directed election is given up after so long, or so many terms.
const (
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
// are in its term. With none named it means all.
func (c *Cluster) Leader(servers ...Server) (leader Server) {
	servers = c.orAll(servers)
	c.Await("a leader among "+harness.Names(servers)+", and for all of them to be in its term", func() bool {
		leader = c.newestLeader(servers)
		return leader != nil && !slices.ContainsFunc(servers, func(s Server) bool { return c.Term(s) != c.Term(leader) })
	})
	return leader
}

// Elect tries to make candidate the leader of the voters. Every server is alone
// afterwards, and nobody has heard from the new leader as such.
func (c *Cluster) Elect(candidate Server, voters ...Server) bool {
	lastTerm := max(c.Term(candidate), c.highestTerm(voters)) + electionTerms
	won := func() bool { return c.Leads(candidate) && c.Term(candidate) >= c.highestTerm(voters) }
	c.GiveFloor(candidate, voters, electionTime, func() bool { return won() || c.Term(candidate) > lastTerm })
	return won()
}

// Campaign waits until candidate starts an election, and keeps its request to voter.
func (c *Cluster) Campaign(candidate, voter Server) (request *simnet.Rule, ok bool) {
	term := c.Term(candidate)
	// An election starts on a timer, with no message to make the test look.
	candidate.Host.OnSend = func(*simnet.Message) { c.replicas[candidate.ID].wake.NotifyAfter(watchDelay) }
	defer func() { candidate.Host.OnSend = nil }()
	started := c.GiveFloor(candidate, []Server{voter}, electionTime, func() bool { return c.Term(candidate) > term })
	c.Only(candidate, voter)
	request = c.HoldRequests(candidate, voter)
	return request, started && c.Keep(request, time.Second)
}

// Improvise plays random rounds of the director's game, which reaches cases like
// the paper's Figure 8 far more often than chance does. In each, a chosen server
// is elected, takes a few commands, and is heard by a few servers for a few
// messages. Some messages are kept for later rounds, and some servers restart.
func (c *Cluster) Improvise(rounds int, faults harness.Faults) {
	var kept []*simnet.Rule
	for random := range sim.NewSeries(sim.Faults).Take(rounds) {
		order := sim.Shuffled(random, c.Servers)
		leader, others := order[0], order[1:]
		if !c.Elect(leader, others[:c.Majority()-1]...) {
			continue
		}
		for range 1 + random.IntN(3) {
			for range sim.Pick(random, 0, 0, 1, 1, 3, max(c.options.SnapshotEvery, 1)) {
				c.Submit(leader)
			}
			listeners := sim.Shuffled(random, others)[:random.IntN(len(others)+1)]
			if len(listeners) == 0 {
				continue
			}
			var hold *simnet.Rule
			if random.Chance(0.3) {
				ends := sim.Shuffled(random, []Server{leader, listeners[0]})
				hold = c.HoldMessages(ends[0], ends[1])
				kept = append(kept, hold)
			}
			c.Deliver(leader, listeners, len(listeners)*(1+random.IntN(3)), time.Second)
			if hold != nil {
				hold.Stop()
			}
			if len(kept) > 0 && random.Chance(0.3) {
				i := random.IntN(len(kept))
				c.Release(kept[i])
				kept = slices.Delete(kept, i, i+1)
				sim.Sleep(5 * time.Millisecond)
			}
		}
		if faults&harness.Crashes != 0 && random.Chance(0.5) {
			c.Restart(sim.Shuffled(random, c.Servers)[random.IntN(len(c.Servers)):]...)
		}
	}
}
