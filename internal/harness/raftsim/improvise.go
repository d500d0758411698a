package raftsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// A game is random rounds of the director's verbs. The seed sets its habits once,
// since a mistake that needs one kind of move is often masked by another.
type game struct {
	*Cluster
	spotlit                        bool
	holds, copies, stalls, crashes float64 // the chance of each, in a turn
	snapshots                      float64 // and that a service takes one out of its turn

	random sim.Rand // the round's
	leader Server
	kept   []keptMessages
}

type keptMessages struct {
	*simnet.Rule
	ends []Server
}

// Improvise plays the director's game, which reaches cases like the paper's
// Figure 8 far more often than chance does. In each round a chosen server is
// elected, takes a few commands, and is heard by a few servers for a few messages.
// Some messages are kept for later rounds, and some servers restart. If services
// take snapshots, they take some more long after their last command.
func (c *Cluster) Improvise(rounds int, faults harness.Faults) {
	steps := sim.NewSeries(sim.Faults)
	chance := func(kind harness.Faults, choices ...float64) float64 {
		if faults&kind == 0 {
			return 0
		}
		return sim.Pick(steps.Random, choices...)
	}
	g := &game{
		Cluster: c,
		spotlit: steps.Random.Chance(0.8),
		holds:   chance(harness.Holds, 0, 0.2, 0.5),
		copies:  chance(harness.BadNetwork, 0, 0.3, 0.6),
		stalls:  chance(harness.Stalls, 0, 0, 0.3),
		crashes: chance(harness.Crashes, 0.1, 0.3),
	}
	if slices.ContainsFunc(c.habits, func(h habits) bool { return h.snapshotEvery > 0 }) {
		g.snapshots = sim.Pick(steps.Random, 0.1, 0.3)
	}
	for g.random = range steps.Take(rounds) {
		g.playRound()
	}
}

func (g *game) playRound() {
	order := sim.Shuffled(g.random, g.Servers)
	g.leader = order[0]
	asked := sim.Pick(g.random, g.Majority(), g.Majority(), len(order))
	if !g.Elect(g.leader, order[1:asked]...) {
		return
	}
	if g.spotlit {
		g.Spotlight(g.leader)
	}
	for range 1 + g.random.IntN(4) {
		g.playTurn()
		g.releaseSome()
		if g.random.Chance(g.crashes) {
			g.restartSome()
		}
		if !g.Leads(g.leader) {
			return
		}
	}
}

// playTurn gives the leader some commands, and some listeners.
func (g *game) playTurn() {
	if g.random.Chance(g.stalls) {
		g.StallSome(15*time.Millisecond, time.Second)
	}
	for range sim.Pick(g.random, 0, 0, 1, 1, 1, 2, 4) {
		g.Submit(g.leader)
	}
	g.snapshotSome()
	others := sim.Shuffled(g.random, g.Except(g.leader))
	listeners := others[:sim.Pick(g.random, g.Majority()-1, g.random.IntN(len(others)+1))]
	if len(listeners) == 0 {
		return
	}
	if rule := g.keepSome(listeners[0]); rule != nil {
		defer rule.Stop()
	}
	if g.random.Chance(0.4) {
		g.Deliver(g.leader, listeners, len(listeners)*(1+g.random.IntN(3)), time.Second)
		return
	}
	// The turn ends at the instant of a commit, when only the leader knows of it.
	applied := g.applies.Len()
	g.GiveFloor(g.leader, listeners, 350*time.Millisecond, func() bool { return g.applies.Len() > applied })
}

func (g *game) snapshotSome() {
	for _, s := range g.Servers {
		if g.random.Chance(g.snapshots) && g.replicas[s.ID].sinceSnapshot > 0 {
			g.snapshotNow(s)
		}
	}
}

// keepSome may start to hold or copy what passes between the leader and listener.
func (g *game) keepSome(listener Server) (rule *simnet.Rule) {
	ends := sim.Shuffled(g.random, []Server{g.leader, listener})
	switch {
	case g.random.Chance(g.holds):
		rule = g.HoldMessages(ends[0], ends[1])
	case g.random.Chance(g.copies):
		rule = g.CopyRequests(g.leader, listener)
	default:
		return nil
	}
	g.kept = append(g.kept, keptMessages{rule, ends})
	return rule
}

// releaseSome favours the leader's own old messages, which can do the most harm.
func (g *game) releaseSome() {
	g.kept = slices.DeleteFunc(g.kept, func(kept keptMessages) bool {
		chance := 0.1
		if slices.Contains(kept.ends, g.leader) {
			chance = 0.3
		}
		if !g.random.Chance(chance) {
			return false
		}
		g.Release(kept.Rule)
		sim.Sleep(5 * time.Millisecond)
		return true
	})
}

func (g *game) restartSome() {
	g.Restart(sim.Shuffled(g.random, g.Servers)[g.random.IntN(len(g.Servers)):]...)
	if g.spotlit {
		g.Spotlight(g.leader)
	}
}
