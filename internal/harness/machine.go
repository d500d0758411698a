package harness

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

// killGrace is how long a crashed process may run on, cut off from the world,
// for its Kill to finish.
const killGrace = time.Millisecond

// A Machine is what survives a crash: an address and a disk.
type Machine struct {
	Name    string
	ID      int // its place in Cluster.Servers; -1 for a client
	Host    *simnet.Host
	Disk    *sim.Disk
	Process *Process // nil while the machine is down
	Crashes int

	cluster *Cluster
	program Program
}

// A Program starts a solution on the process's first goroutine and then calls
// [Process.Serve]. It may go on running after that.
type Program func(*Process)

// A Process is one life of a machine.
type Process struct {
	*sim.Node
	Machine *Machine
	Disk    *sim.Disk
	// Status, if set, describes the process in a failure's report.
	Status func() string

	serving   bool
	doomed    bool // CrashAt is waiting for its moment
	slowed    bool // see SlowTimers
	kill      func()
	resumedAt time.Duration
}

func (m *Machine) String() string { return m.Name }

// Running reports whether the machine's program has started and is not paused.
func (m *Machine) Running() bool { return m.Process != nil && m.Process.serving && !m.Process.Paused() }

func (m *Machine) describe() string {
	if m.Process == nil {
		return "down"
	}
	others := m.cluster.Except(m)
	reached := slices.DeleteFunc(slices.Clone(others), func(to *Machine) bool { return to.Process == nil || !m.Host.Reaches(to.Host) })
	text := "reaches " + Names(reached)
	if len(reached) == len(others) && len(others) > 1 {
		text = "reaches all"
	}
	if m.Process.Status != nil {
		text = m.Process.Status() + "; " + text
	}
	if m.Process.Paused() {
		text += "; paused"
	}
	return text
}

func (m *Machine) traceLife(life string) {
	sim.Trace(trace.Event{Kind: trace.Life, Node: m.Name, Text: life})
}

// TraceRole shows on the timeline what the machine's Raft has reported.
func (m *Machine) TraceRole(term int, leads bool) {
	role := trace.NotLeader
	if leads {
		role = trace.Leader
	}
	sim.Trace(trace.Event{Kind: trace.Role, Node: m.Name, Term: term, Text: role})
}

// Alive reports whether the process has not crashed. What it does after a crash
// does not count.
func (p *Process) Alive() bool { return p.Machine.Process == p }

// Dial returns the process's way to each of the machines.
func (p *Process) Dial(machines ...*Machine) []*labrpc.ClientEnd {
	ends := make([]*labrpc.ClientEnd, len(machines))
	for i, m := range machines {
		ends[i] = p.Machine.Host.Dial(m.Host)
	}
	return ends
}

// Serve says that the program has started. From now on calls reach the
// receivers' handlers, and a crash calls kill, which may be nil.
func (p *Process) Serve(kill func(), receivers ...any) {
	p.serving, p.kill = true, kill
	p.Publish()
	if p.Alive() {
		p.Show(receivers...)
		p.Machine.Host.Listen(p.Node, labrpc.NewServer(receivers...))
	}
	p.Machine.cluster.Changed()
}

// Call runs f, a call into the solution that must not block for long, on a new
// goroutine of p. ok is false if p crashed first. what names the call in a failure.
func Call[T any](p *Process, what string, f func() T) (result T, ok bool) {
	var returned T // only the new goroutine writes it
	done := false
	p.Go(func() {
		sim.Student(func() { returned = f() })
		done = true
		p.Machine.cluster.Changed()
	})
	p.AwaitReturn(what, func() bool { return done })
	if !p.Alive() {
		return result, false
	}
	return returned, true
}

// AwaitReturn blocks until done holds or p crashes, and fails the run if p has
// had the whole Budget, unpaused, to get there.
func (p *Process) AwaitReturn(what string, done func() bool) {
	for !p.Machine.cluster.Wait(Budget, func() bool { return done() || !p.Alive() }) {
		if !p.Paused() && sim.Now()-p.resumedAt >= Budget {
			sim.FailStuck("Responsiveness", "%s on %v has not returned after %v.", what, p, Budget)
		}
	}
}

// Start runs the program on those of the machines that are down, and waits until
// it has started on each.
func (c *Cluster) Start(machines ...*Machine) {
	var started []*Process
	for _, m := range machines {
		if m.Process != nil {
			continue
		}
		if m.Crashes > 0 {
			sim.Logf("%v restarts", m)
		}
		p := &Process{Node: sim.NewNode(m.Name), Machine: m, Disk: m.Disk}
		m.Process = p
		m.traceLife(trace.Up)
		p.Go(func() { m.program(p) })
		started = append(started, p)
	}
	for _, p := range started {
		p.AwaitReturn("Starting up", func() bool { return p.serving })
	}
}

// Crash cuts the machines' power. It does not block.
func (c *Cluster) Crash(machines ...*Machine) {
	for _, m := range machines {
		if m.Process != nil {
			c.Fault("%v crashes", m)
			m.Process.crash()
		}
	}
	c.Changed()
}

// Restart crashes the machines together and starts them again.
func (c *Cluster) Restart(machines ...*Machine) {
	c.Crash(machines...)
	c.Start(machines...)
}

func (p *Process) crash() {
	m := p.Machine
	p.Hide()
	m.traceLife(trace.Down)
	m.Process, m.Disk = nil, m.Disk.PowerCut()
	m.Crashes++
	m.Host.Down()
	if p.kill == nil || p.Paused() {
		p.Crash()
		return
	}
	// The crash may come from one of p's own goroutines. Starting Kill from there
	// would order the two for the race detector.
	sim.After(0, func() {
		p.Go(func() {
			sim.Student(p.kill)
			p.Crash()
		})
	})
	sim.After(killGrace, p.Crash)
}

// A CrashPoint is a moment at which a crash is most likely to lose something.
type CrashPoint string

const (
	BeforeSave CrashPoint = "just before its next save"
	AfterSave  CrashPoint = "just after its next save"
	AfterSend  CrashPoint = "just after its next message"
)

// CrashAt waits, for at most limit, until m reaches point, and crashes it then.
// Calm calls the crash off.
func (c *Cluster) CrashAt(m *Machine, point CrashPoint, limit time.Duration) {
	p := m.Process
	if p == nil {
		return
	}
	p.doomed = true
	crash := func() {
		if p.Alive() && p.doomed {
			c.Crash(m)
		}
	}
	sim.Logf("%v will crash %s", m, point)
	switch point {
	case BeforeSave:
		p.Disk.BeforeSave = crash
	case AfterSave:
		p.Disk.AfterSave = crash
	case AfterSend:
		m.Host.OnSend = func(*simnet.Message) { crash() }
	}
	c.Wait(limit, func() bool { return !p.Alive() })
	crash()
}

// Pause stops m's goroutines, as a long garbage collection or a suspended
// virtual machine would. Its clock runs on, and requests wait for it.
func (c *Cluster) Pause(m *Machine) {
	if m.Running() {
		c.Fault("%v pauses", m)
		m.Process.SetPaused(true)
		m.traceLife(trace.Paused)
	}
}

// Resume undoes Pause.
func (c *Cluster) Resume(m *Machine) {
	if p := m.Process; p != nil && p.Paused() {
		sim.Logf("%v resumes", m)
		p.resumedAt = sim.Now()
		p.SetPaused(false)
		m.traceLife(trace.Up)
		c.Changed()
	}
}
