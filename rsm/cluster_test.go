package rsm_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/sim"
)

// Values of maxraftstate.
const (
	noSnapshots = -1
	smallLog    = 1000
)

type server = *harness.Machine

// A replica is what runs on a server.
type replica struct {
	rsm    *rsm.RSM[command, receipt]
	ledger *ledger
}

func (r *replica) Kill() { r.rsm.Kill() }

// A cluster is servers that each run an RSM over a ledger. The test calls Submit and
// Read on them as a service's handlers would, and checks every answer.
type cluster struct {
	*harness.Cluster
	*servicesim.Group
	audit *audit
	calls []*call
}

func newCluster(servers, maxraftstate int) *cluster {
	c := &cluster{
		Cluster: servicesim.NewCluster(),
		audit:   &audit{lineOf: map[int]int{}, refused: map[int]bool{}, random: sim.NewRand("ledger")},
	}
	audit := c.audit
	c.Group = servicesim.StartGroup(c.Cluster, "S", servers, func(p *harness.Process, peers []*labrpc.ClientEnd, me int) servicesim.Server {
		persister := raft.NewPersister(p.Disk)
		persister.SetOptions(raftapi.Options{PlainElections: true})
		r := &replica{ledger: &ledger{server: p, audit: audit}}
		r.rsm = rsm.Make(peers, me, persister, maxraftstate, r.ledger)
		return servicesim.Server{Service: r, Raft: r.rsm.Raft()}
	})
	return c
}

func (c *cluster) all() []server { return c.Group.Servers }

// A call is one of Submit or Read.
type call struct {
	*harness.Process
	name     string
	returned bool
	err      error
}

func (call *call) String() string { return fmt.Sprintf("%s on %v", call.name, call.Machine) }

// await fails the run unless the call returns within the budget, or its server crashes.
func (call *call) await() error {
	call.AwaitReturn(call.name, func() bool { return call.returned })
	if !call.returned {
		return rsm.ErrUnknownOutcome
	}
	return call.err
}

// begin runs f as student code on a new goroutine of s, and then check if f succeeded.
func (c *cluster) begin(s server, name string, f func(*replica) error, check func()) *call {
	call, r := &call{Process: s.Process, name: name}, c.Server(s).Service.(*replica)
	c.calls = append(c.calls, call)
	call.Go(func() {
		var err error
		sim.Student(func() { err = f(r) })
		call.returned, call.err = true, err
		if err == nil && call.Alive() {
			check()
		}
		c.Changed()
	})
	return call
}

// submit begins a call of Submit with a new command.
func (c *cluster) submit(s server) *call {
	id := 1001 + len(c.calls)
	var got receipt
	return c.begin(s, fmt.Sprintf("Submit of command %d", id), func(r *replica) (err error) {
		got, err = r.rsm.Submit(command{id})
		quietly(func() { c.checkError(s, id, err) })
		return err
	}, func() {
		if got != (receipt{id, c.audit.lineOf[id]}) {
			sim.Fail("Own Result", "Submit of command %d on %v returned %+v, which is not what a machine returned for that command.%s",
				id, s, got, c.Describe())
		}
	})
}

func (c *cluster) checkError(s server, id int, err error) {
	switch {
	case errors.Is(err, rsm.ErrNotLeader):
		c.audit.refused[id] = true
		c.audit.checkRefusal(id)
	case err != nil && !errors.Is(err, rsm.ErrUnknownOutcome):
		sim.Fail("Honest Errors", "Submit on %v failed with %q, which is neither ErrNotLeader nor ErrUnknownOutcome.", s, err)
	}
}

// read begins a call of Read.
func (c *cluster) read(s server) *call {
	due, seen := len(c.audit.lines), -1
	return c.begin(s, "Read", func(r *replica) error {
		lines := -1
		err := r.rsm.Read(func() { lines = r.ledger.lines })
		quietly(func() { seen = lines })
		return err
	}, func() {
		if seen < 0 {
			sim.Fail("Fresh Reads", "Read on %v succeeded without calling its function.", s)
		} else if seen < due {
			sim.Fail("Fresh Reads", "Read on %v saw the effect of %d commands, but %d had been applied before it began.%s",
				s, seen, due, c.Describe())
		}
	})
}

// succeed makes a call on whoever leads the servers, or all if none is named, again
// and again until one succeeds. That must be within the budget.
func (c *cluster) succeed(begin func(server) *call, servers ...server) {
	for deadline := sim.Now() + harness.Budget; ; sim.Sleep(100 * time.Millisecond) {
		call := begin(c.Leader(servers...))
		if call.await() == nil {
			return
		}
		if sim.Now() > deadline {
			c.FailProgress(fmt.Sprintf("a call to succeed on a leader; the last, %v, failed with %q", call, call.err))
		}
	}
}

// expectSuccess makes calls at once on a leader that nothing is wrong with. They may
// fail only if Raft holds an election meanwhile.
func (c *cluster) expectSuccess(n int, begin func(server) *call) {
	leader := c.Leader()
	term := c.Term(leader)
	var calls []*call
	for range n {
		calls = append(calls, begin(leader))
	}
	for _, call := range calls {
		if err := call.await(); err != nil {
			if sim.Sleep(time.Second); c.Leads(leader) && c.Term(leader) == term {
				sim.Fail("Prompt Answer", "%v failed with %q, though that server led a healthy cluster throughout.", call, err)
			}
		}
	}
}

// weather makes calls on whoever claims to lead, during a storm.
func (c *cluster) weather(allowed, always harness.Faults, kinds ...func(server) *call) {
	const bursts, span = 30, 6 * time.Second
	c.Leader()
	c.StartStorm(allowed, always)
	steps := sim.NewSeries(sim.Operations)
	for range bursts {
		sim.Sleep(steps.Random.Between(0, 2*span/bursts))
		random, kept := steps.Next()
		for _, s := range c.all() {
			for i := random.IntN(4); kept && i > 0 && c.Leads(s); i-- {
				sim.Pick(random, kinds...)(s)
			}
		}
	}
	c.finish()
}

// finish ends all faults. Every call must return, and every machine catch up.
func (c *cluster) finish() {
	c.Calm()
	c.audit.slowness = 0
	for _, call := range c.calls {
		_ = call.await() // any outcome will do
	}
	term := c.Term(c.Leader())
	c.succeed(c.submit)
	deadline, due := sim.Now()+harness.Budget, len(c.audit.lines)
	for _, s := range c.all() {
		for c.linesOn(s) < due {
			// A new leader need not pass on what the last one committed until it gets a command.
			if c.Leader(); c.Term(s) != term {
				term = c.Term(s)
				c.succeed(c.submit)
			}
			if sim.Sleep(100 * time.Millisecond); sim.Now() > deadline {
				c.FailProgress(fmt.Sprintf("the machine on %v to have %d commands; it has %d", s, due, c.linesOn(s)))
			}
		}
	}
}

func (c *cluster) linesOn(s server) int {
	r := c.Server(s).Service.(*replica)
	lines, _ := harness.Call(s.Process, "Inspect", func() (lines int) {
		r.rsm.Inspect(func() { lines = r.ledger.lines })
		return lines
	})
	return lines
}
