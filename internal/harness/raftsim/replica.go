package raftsim

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

const (
	// watchDelay is how soon after a message its receiver is asked for its state.
	// It is below the shortest latency, so the test learns of a new leader before
	// any server does.
	watchDelay = 100 * time.Microsecond
	// watchInterval is the longest between two such questions.
	watchInterval = 100 * time.Millisecond
)

// A replica is one life of a Raft server, as the test sees it.
type replica struct {
	*harness.Process
	cluster *Cluster
	raft    Raft

	// What GetState last returned.
	term  int
	leads bool
	// What Configuration last returned, if the membership may change.
	config raftapi.Configuration

	terms     safety.RisingTerm
	questions int // calls of GetState that have returned
	wake      sim.Signal
	stale     bool // a message has come since the last question began

	service
}

// runReplica is the program of every server.
func (c *Cluster) runReplica(p *harness.Process) {
	r := &replica{Process: p, cluster: c}
	c.replicas[p.Machine.ID] = r
	p.Status = r.status
	saved := p.Disk.ReadSnapshot()

	var receive func() (ApplyMsg, bool)
	peers := p.Dial(c.Servers...)
	options := raftapi.Options{Founders: raftapi.FirstN(c.options.Founders), PlainElections: !c.options.StableLeader}
	sim.Student(func() { r.raft, receive = c.maker(peers, p.Machine.ID, p.Disk, options) })
	r.loadSnapshot(saved)
	p.Serve(r.raft.Kill, r.raft)
	if !p.Alive() {
		return
	}
	p.Machine.Host.OnReceive = func(m *simnet.Message) {
		c.heardAt[p.Machine.ID][m.From] = max(c.heardAt[p.Machine.ID][m.From], m.SentAt)
		r.stale = true
		r.wake.NotifyAfter(watchDelay)
	}
	p.Go(r.watch)
	sim.Go(r.checkResponsive)
	r.serve(receive)
}

func (r *replica) status() string {
	role := "not leader"
	if r.leads {
		role = "leader"
	}
	status := fmt.Sprintf("%s in term %d; applied up to index %d", role, r.term, r.applied)
	if r.config.Voters != 0 {
		status += fmt.Sprintf("; goes by %v", r.config)
	}
	return status
}

type state struct {
	term  int
	leads bool
}

func (r *replica) getState() (s state) {
	s.term, s.leads = r.raft.GetState()
	return s
}

// watch follows the server's term and role for as long as it lives.
func (r *replica) watch() {
	c := r.cluster
	for r.Alive() {
		var now state
		applied := r.applied
		r.stale = false
		sim.Student(func() { now = r.getState() })
		if !r.Alive() {
			return
		}
		r.questions++
		c.check(r.terms.Reports(r.Machine.Name, now.term))
		c.completeness.Witnessed(r.Machine.Name, applied, now.term, sim.Now())
		if now != (state{r.term, r.leads}) {
			r.term, r.leads = now.term, now.leads
			r.Machine.TraceRole(now.term, now.leads)
			if now.leads {
				c.sawLeader(r.Machine, now.term)
			}
			c.Changed()
		}
		r.watchConfig()
		if r.stale {
			sim.Sleep(watchDelay)
		} else {
			r.wake.WaitUntil(sim.Now() + watchInterval)
		}
	}
}

// checkResponsive fails the run if watch gets stuck in GetState.
func (r *replica) checkResponsive() {
	for r.Alive() {
		asked := r.questions
		sim.Sleep(time.Second)
		r.AwaitReturn("GetState", func() bool { return r.questions != asked })
	}
}
