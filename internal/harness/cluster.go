// Package harness is the core under every lab's tests: machines that run a
// program, the faults that befall them, and waiting for progress in virtual time.
// It imports no lab.
//
// All of it is quiet code (see package sim), so nothing here needs a lock.
package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// Budget is the virtual time that a solution has to make progress once nothing
// stands in its way. It allows several rounds of two-second election timeouts.
const Budget = 15 * time.Second

// A Cluster is the machines of one run and the network between them.
type Cluster struct {
	Net     *simnet.Network
	Servers []*Machine
	// Random is the scenario's own stream.
	Random sim.Rand
	// Favourite, if set, returns the server that random faults should aim at most
	// often, or nil.
	Favourite func() *Machine
	// ClockRates are what a storm's Drift picks from, in times the true speed.
	ClockRates []float64

	machines   []*Machine // clients too
	changed    sim.Signal
	rules      []*simnet.Rule
	storm      *storm
	busySecond time.Duration // the last one counted
}

// NewCluster returns one with no machines and a reliable network.
func NewCluster() *Cluster {
	return &Cluster{Net: simnet.New(), Random: sim.NewRand("scenario"), ClockRates: []float64{0.7, 0.9, 1.1, 1.4}, busySecond: -1}
}

// AddServer adds a machine that runs program once started, and that faults hit.
func (c *Cluster) AddServer(name string, program Program) *Machine {
	m := c.addMachine(name, program)
	m.ID = len(c.Servers)
	c.Servers = append(c.Servers, m)
	return m
}

// AddClient adds a running machine with no program, which faults hit only by name.
func (c *Cluster) AddClient(name string) *Machine {
	m := c.addMachine(name, func(p *Process) { p.Serve(nil) })
	c.Start(m)
	return m
}

func (c *Cluster) addMachine(name string, program Program) *Machine {
	m := &Machine{Name: name, ID: -1, Host: c.Net.AddHost(name), Disk: &sim.Disk{}, cluster: c, program: program}
	c.machines = append(c.machines, m)
	return m
}

// Except returns the servers other than the given ones.
func (c *Cluster) Except(left ...*Machine) []*Machine {
	return slices.DeleteFunc(slices.Clone(c.Servers), func(m *Machine) bool { return slices.Contains(left, m) })
}

// Others is Except in a random order.
func (c *Cluster) Others(left ...*Machine) []*Machine {
	return sim.Shuffled(c.Random, c.Except(left...))
}

// Majority returns how many servers make one.
func (c *Cluster) Majority() int { return len(c.Servers)/2 + 1 }

// Changed makes every Wait and Await look at its condition again.
func (c *Cluster) Changed() { c.changed.Notify() }

// Wait blocks until holds does, for at most limit, and reports whether it does.
// It looks after each call of Changed.
func (c *Cluster) Wait(limit time.Duration, holds func() bool) bool {
	deadline := sim.Now() + limit
	for !holds() {
		if sim.Now() >= deadline {
			return false
		}
		c.changed.WaitUntil(deadline)
	}
	return true
}

// Await is Wait for the Budget, failing the run if that is not enough. what
// completes the sentence "Waited for ...".
func (c *Cluster) Await(what string, holds func() bool) {
	if !c.Wait(Budget, holds) {
		c.FailProgress(what)
	}
}

// FailProgress fails the run for lack of progress, saying who could reach whom.
func (c *Cluster) FailProgress(what string) {
	sim.FailStuck("Progress", "Waited %v for %s.%s", Budget, what, c.Describe())
}

// Describe returns a line for each server, each after a newline.
func (c *Cluster) Describe() (text string) {
	for _, m := range c.Servers {
		text += fmt.Sprintf("\n    %v: %s", m, m.describe())
	}
	return text
}

// Count adds one to a figure of the run, and counts this virtual second as busy.
func (c *Cluster) Count(name string) {
	sim.Count(name, 1)
	if second := sim.Now().Truncate(time.Second); second != c.busySecond {
		c.busySecond = second
		sim.Count("busy-seconds", 1)
	}
}

// Fault counts a fault and tells it in the run's story.
func (c *Cluster) Fault(format string, args ...any) {
	c.Count("faults")
	sim.LogFault(format, args...)
}

// Names lists machines for a message.
func Names(machines []*Machine) string {
	if len(machines) == 0 {
		return "nobody"
	}
	names := make([]string, len(machines))
	for i, m := range machines {
		names[i] = m.Name
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}
