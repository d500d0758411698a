package raftsim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/sim"
)

// A crash rarely falls into the short time in which an entry is applied but not
// yet safe. The probe needs no such luck: it copies all disks at the instant of a
// first apply, and later boots a majority from the copies.

const durableCommit = "Durable Commit"

// A powerCut is one that could have happened.
type powerCut struct {
	harness.Image
	applier   Server
	command   *Command
	survivors []Server // a majority
}

// A prober keeps a fair sample of the power cuts that it is offered.
type prober struct {
	random   sim.Rand
	wanted   int
	offered  int
	lastTerm int
	cuts     []*powerCut
}

// ProbePowerCuts runs story, and picks n of the instants at which a command is
// first applied. It then ends all faults, and checks for each instant that the
// command would have outlived a power cut. The membership must not change, and
// the cluster is of no use afterwards.
func (c *Cluster) ProbePowerCuts(n int, story func()) {
	p := &prober{random: sim.NewRand("probe"), wanted: n}
	c.prober = p
	story()
	c.prober = nil
	c.SlowDisks(0, c.Servers...)
	c.Calm()
	c.Commit()

	// Each rewind forgets what came later, so the latest goes first.
	slices.SortFunc(p.cuts, func(a, b *powerCut) int { return b.command.appliedAt - a.command.appliedAt })
	for _, cut := range p.cuts {
		c.Rewind(cut.Image)
		c.forgetAfter(cut.command.appliedAt)
		c.supposed = cut
		c.Start(cut.survivors...)
		c.Commit(cut.survivors...)
		sim.Count("probes", 1)
	}
}

// offerPowerCut is called when a command is first applied. The first of a term
// always takes part in the draw, as that is when followers overwrite entries.
func (c *Cluster) offerPowerCut(applier Server, command *Command) {
	p := c.prober
	if p == nil || command.Term == p.lastTerm && !p.random.Chance(0.2) {
		return
	}
	p.lastTerm = command.Term
	p.offered++
	place := len(p.cuts)
	if place < p.wanted {
		p.cuts = append(p.cuts, nil)
	} else if place = p.random.IntN(p.offered); place >= p.wanted {
		return
	}
	p.cuts[place] = &powerCut{c.TakeImage(), applier, command, c.weakestMajority(p.random, command)}
}

// weakestMajority guesses which majority is least likely to have command on disk.
func (c *Cluster) weakestMajority(random sim.Rand, command *Command) []Server {
	order := sim.Shuffled(random, c.Servers)
	if random.Chance(0.5) {
		slices.SortStableFunc(order, func(a, b Server) int { return cmp.Compare(a.Disk.StateSize(), b.Disk.StateSize()) })
	}
	reached := c.reachedFrom(command.Server, command.startedAt)
	unaware := slices.DeleteFunc(slices.Clone(order), func(s Server) bool { return reached.Has(s.ID) })
	aware := slices.DeleteFunc(order, func(s Server) bool { return !reached.Has(s.ID) })
	return slices.Concat(unaware, aware)[:c.Majority()]
}

// forgetAfter lets the run take another course from the given index on.
func (c *Cluster) forgetAfter(index int) {
	c.elections = safety.ElectionSafety{}
	c.appendOnly = safety.LeaderAppendOnly{}
	c.completeness = safety.LeaderCompleteness{}
	c.matching = safety.LogMatching{}
	c.applies.ForgetAfter(index)
}

// explain puts a violation that follows a rewind in those terms.
func (cut *powerCut) explain(v *safety.Violation) string {
	return fmt.Sprintf("%v applied %v at index %d at %.3fs. Had the power failed then, and only %s come back, this would have followed:\n%s",
		cut.applier, cut.command, cut.command.appliedAt, cut.At.Seconds(), harness.Names(cut.survivors), v.Evidence)
}
