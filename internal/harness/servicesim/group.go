// Package servicesim runs services on the harness: groups of servers that share a
// Raft, and clients whose history is checked for linearizability. It knows only a
// lab's public calls, never an RPC's name or fields.
package servicesim

import (
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

const (
	// A server is asked for its term watchDelay after a message, so that a burst
	// costs one question, and at least every watchInterval.
	watchDelay    = 5 * time.Millisecond
	watchInterval = 250 * time.Millisecond
	// LogSlack is how many times maxraftstate a server's saved state may take.
	LogSlack = 8
)

// NewCluster returns a cluster whose clocks drift no more than a lease allows, so
// that a service may read by one.
func NewCluster() *harness.Cluster {
	c := harness.NewCluster()
	c.ClockRates = []float64{1 - raftapi.MaxClockDrift, 1 + raftapi.MaxClockDrift}
	return c
}

// Raft is what can be seen of one from above a service. Anything more is found by
// type assertion.
type Raft interface {
	GetState() (term int, isLeader bool)
}

// A Server is a solution's, with its Raft. The handlers of both are served.
type Server struct {
	Service interface{ Kill() }
	Raft    Raft // nil in a skeleton
}

// A Starter starts a solution's server on p.Disk. It runs as student code.
type Starter func(p *harness.Process, peers []*labrpc.ClientEnd, me int) Server

// A Group is the servers of one replicated service. A cluster may hold several.
type Group struct {
	Servers []*harness.Machine

	cluster   *harness.Cluster
	start     Starter
	replicas  map[*harness.Machine]*replica // the latest life of each
	elections safety.ElectionSafety
}

// A replica is one life of a server.
type replica struct {
	*harness.Process
	Server
	term  int
	leads bool
}

// StartGroup adds servers to a cluster, named prefix and a number, and starts them.
// The first group's leader becomes the favourite of storms.
func StartGroup(c *harness.Cluster, prefix string, servers int, start Starter) *Group {
	g := &Group{cluster: c, start: start, replicas: map[*harness.Machine]*replica{}}
	for me := range servers {
		g.Servers = append(g.Servers, c.AddServer(fmt.Sprint(prefix, me), func(p *harness.Process) { g.run(p, me) }))
	}
	if c.Favourite == nil {
		c.Favourite = func() *harness.Machine { return g.NewestLeader() }
	}
	c.Start(g.Servers...)
	return g
}

func (g *Group) run(p *harness.Process, me int) {
	r := &replica{Process: p}
	g.replicas[p.Machine] = r
	p.Status = r.status
	peers := p.Dial(g.Servers...)
	var server Server
	sim.Student(func() { server = g.start(p, peers, me) })
	if server.Raft == nil {
		sim.SkipNotStarted("the server has no Raft")
	}
	r.Server = server
	p.Serve(server.Service.Kill, server.Service, server.Raft)
	if p.Alive() {
		g.watch(r)
	}
}

func (r *replica) status() string {
	if r.leads {
		return fmt.Sprintf("leader in term %d", r.term)
	}
	return fmt.Sprintf("not leader in term %d", r.term)
}

// watch follows a server's term and role, and checks the safety properties that
// show in them.
func (g *Group) watch(r *replica) {
	var terms safety.RisingTerm
	var wake sim.Signal
	r.Machine.Host.OnReceive = func(*simnet.Message) { wake.NotifyAfter(watchDelay) }
	for {
		var term int
		var leads bool
		sim.Student(func() { term, leads = r.Raft.GetState() })
		if !r.Alive() {
			return
		}
		g.check(terms.Reports(r.Machine.Name, term))
		if term != r.term || leads != r.leads {
			r.term, r.leads = term, leads
			r.Machine.TraceRole(term, leads)
			if leads {
				g.sawLeader(r)
			}
			g.cluster.Changed()
		}
		wake.WaitUntil(sim.Now() + watchInterval)
	}
}

func (g *Group) sawLeader(r *replica) {
	news, violation := g.elections.Leads(r.Machine.Name, r.term)
	g.check(violation)
	if news {
		sim.Logf("%v leads in term %d", r, r.term)
	}
}

func (g *Group) check(v *safety.Violation) {
	if v != nil {
		sim.Fail(v.Property, "%s The fault is in the Raft underneath.%s", v.Evidence, g.cluster.Describe())
	}
}

// Server returns what runs on m, which must be up. Call it through harness.Call.
func (g *Group) Server(m *harness.Machine) Server { return g.replicas[m].Server }

// Term returns the term that m last reported.
func (g *Group) Term(m *harness.Machine) int { return g.replicas[m].term }

// Leads reports whether m is running and last claimed to lead.
func (g *Group) Leads(m *harness.Machine) bool { return m.Running() && g.replicas[m].leads }

// Rest returns the group's servers other than the given ones, in a random order.
func (g *Group) Rest(left ...*harness.Machine) []*harness.Machine {
	return slices.DeleteFunc(sim.Shuffled(g.cluster.Random, g.Servers), func(m *harness.Machine) bool { return slices.Contains(left, m) })
}

func (g *Group) orAll(servers []*harness.Machine) []*harness.Machine {
	if len(servers) == 0 {
		return g.Servers
	}
	return servers
}

// NewestLeader returns which of the servers, or of all if none is named, claims to
// lead in the highest term. It may be nil.
func (g *Group) NewestLeader(servers ...*harness.Machine) (leader *harness.Machine) {
	for _, m := range g.orAll(servers) {
		if g.Leads(m) && (leader == nil || g.Term(m) > g.Term(leader)) {
			leader = m
		}
	}
	return leader
}

// Leader waits, within the budget, until one of the servers leads and the rest are
// in its term. With none named it means all.
func (g *Group) Leader(servers ...*harness.Machine) (leader *harness.Machine) {
	servers = g.orAll(servers)
	g.cluster.Await("a leader among "+harness.Names(servers)+", and for all of them to be in its term", func() bool {
		leader = g.NewestLeader(servers...)
		return leader != nil && !slices.ContainsFunc(servers, func(m *harness.Machine) bool { return g.Term(m) != g.Term(leader) })
	})
	return leader
}

// Promote tries to make m the leader, so that clients see its copy of the state.
// It cuts the links among all the cluster's servers meanwhile, and then mends them.
func (g *Group) Promote(m *harness.Machine) {
	const limit = 6 * time.Second
	c := g.cluster
	if !c.GiveFloor(m, g.Rest(m), limit, func() bool { return g.NewestLeader() == m }) {
		c.NotReached()
	}
	c.Partition(c.Servers)
}

// CheckLogSize fails the run unless every server soon has its saved Raft state
// within LogSlack times maxraftstate. Call it after a write, without faults.
func (g *Group) CheckLogSize(maxraftstate int) {
	budget := LogSlack * maxraftstate
	for _, m := range g.Servers {
		for deadline := sim.Now() + harness.Budget; m.Disk.StateSize() > budget; sim.Sleep(100 * time.Millisecond) {
			if sim.Now() > deadline {
				sim.Fail("Log Size", "%v's saved Raft state takes %d bytes and its snapshot %d, with maxraftstate %d. The budget for the state is %d.",
					m, m.Disk.StateSize(), m.Disk.SnapshotSize(), maxraftstate, budget)
			}
		}
	}
}
