package raftsim

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

const snapshotIntegrity = "Snapshot Integrity"

// service is the state machine on top of a replica. The checker knows the
// command at each index, so an index is all the state that it needs.
type service struct {
	applied       int
	sinceSnapshot int // commands
	installed     int // the index of the last snapshot from applyCh
}

// The habits of a service last through restarts.
type habits struct {
	snapshotEvery int
	dawdle        time.Duration
	stalled       bool
}

// A snapshotGate is a solution that must be asked before its snapshot is used.
// Only the adapter for solutions of 2021 and 2022 has this method. Their interface
// also left it to the service to ignore commands that a snapshot had overtaken,
// and let Raft save a snapshot in its own encoding and deliver it after a restart.
type snapshotGate interface {
	AcceptSnapshot(term, index int, snapshot []byte) bool
}

func (r *replica) gated() bool {
	_, gated := r.raft.(snapshotGate)
	return gated
}

// loadSnapshot restores the service from what was on the disk before Raft started.
func (r *replica) loadSnapshot(saved []byte) {
	if _, known := r.cluster.snapshots[string(saved)]; len(saved) > 0 && (known || !r.gated()) {
		r.applied = r.snapshotIndex(saved, "saved")
	}
}

// Dawdle makes the services on the servers wait for up to longest after each
// message of applyCh.
func (c *Cluster) Dawdle(longest time.Duration, servers ...Server) {
	for _, s := range servers {
		c.habits[s.ID].dawdle = longest
	}
}

// SnapshotEvery replaces the option of that name for the services on the servers.
func (c *Cluster) SnapshotEvery(commands int, servers ...Server) {
	for _, s := range servers {
		c.habits[s.ID].snapshotEvery = commands
	}
}

// StallService makes the service on s stop after its next message, until resume.
// A snapshot that is due after that message is taken only then.
func (c *Cluster) StallService(s Server) (resume func()) {
	c.Fault("the service on %v will stop reading applyCh", s)
	c.habits[s.ID].stalled = true
	return func() {
		sim.Logf("the service on %v reads applyCh again", s)
		c.habits[s.ID].stalled = false
		c.Changed()
	}
}

// SnapshotNow makes the services on the servers, which must be idle, take a snapshot.
func (c *Cluster) SnapshotNow(servers ...Server) {
	for _, s := range servers {
		c.snapshotNow(s)
	}
}

func (c *Cluster) snapshotNow(s Server) {
	r, done := c.replicas[s.ID], false
	sim.Logf("%v takes a snapshot up to index %d", s, r.applied)
	r.Go(func() {
		r.takeSnapshot()
		done = true
		c.Changed()
	})
	r.AwaitReturn("Snapshot", func() bool { return done })
}

// serve reads applyCh for as long as the replica lives. It does not receive
// while it calls Snapshot.
func (r *replica) serve(receive func() (ApplyMsg, bool)) {
	c, dawdle := r.cluster, sim.NewRand("service", r.Machine.Name, fmt.Sprint(r.Machine.Crashes))
	for {
		var msg ApplyMsg
		var open bool
		sim.Student(func() { msg, open = receive() })
		if !r.Alive() {
			return
		}
		if !open {
			sim.Fail("Ordered Apply", "%v closed its applyCh before Kill.", r)
		}
		r.traceApply(msg)
		switch {
		case msg.SnapshotValid:
			r.install(msg)
		case msg.CommandValid:
			r.apply(msg)
		}
		if c.OnApply != nil && r.Alive() {
			c.OnApply(r.Machine, msg)
		}
		c.Changed()
		habits := &c.habits[r.Machine.ID]
		c.Wait(sim.Forever, func() bool { return !habits.stalled })
		if habits.dawdle > 0 {
			sim.Sleep(dawdle.Between(0, habits.dawdle))
		}
		if every := habits.snapshotEvery; every > 0 && r.sinceSnapshot >= every && r.Alive() {
			r.takeSnapshot()
		}
	}
}

func (r *replica) traceApply(msg ApplyMsg) {
	if !sim.Tracing() {
		return
	}
	event := trace.Event{Kind: trace.Apply, Node: r.Machine.Name}
	if msg.SnapshotValid {
		event.Index, event.Text = msg.SnapshotIndex, fmt.Sprint("delivers a snapshot up to index ", msg.SnapshotIndex)
	} else {
		event.Index, event.Text = msg.CommandIndex, fmt.Sprint("applies index ", msg.CommandIndex)
		event.Fields = inspect.Fields(struct{ Command any }{msg.Command})
	}
	sim.Trace(event)
}

func (r *replica) apply(msg ApplyMsg) {
	if r.gated() && r.installed > 0 && msg.CommandIndex <= r.installed {
		return
	}
	c, id := r.cluster, safety.Internal
	command := c.recognize(msg.Command)
	if command != nil {
		id = command.id
	}
	c.check(c.applies.Applied(r.Machine.Name, r.applied, msg.CommandIndex, id))
	r.checkConfig(msg)
	r.applied = msg.CommandIndex
	r.sinceSnapshot++
	if command != nil && command.appliedAt == 0 {
		command.appliedAt = msg.CommandIndex
		c.Count("commits")
		c.check(c.matching.Applied(r.Machine.Name, id, msg.CommandIndex))
		c.check(c.matching.Follows(r.Machine.Name, id, safety.Slot{Index: msg.CommandIndex, Term: command.Term}))
		c.checkCommitQuorum(r.Machine, command)
		c.offerPowerCut(r.Machine, command)
		c.reads.Wrote(id, msg.CommandIndex)
	}
}

func (r *replica) install(msg ApplyMsg) {
	if gate, gated := r.raft.(snapshotGate); gated {
		var accepted bool
		sim.Student(func() { accepted = gate.AcceptSnapshot(msg.SnapshotTerm, msg.SnapshotIndex, msg.Snapshot) })
		if !accepted || !r.Alive() {
			return
		}
	}
	c, index := r.cluster, r.snapshotIndex(msg.Snapshot, "delivered")
	c.Expect(index == msg.SnapshotIndex, snapshotIntegrity,
		"%v delivered a snapshot with SnapshotIndex %d, but those bytes were given to Snapshot for index %d.",
		r, msg.SnapshotIndex, index)
	c.check(c.applies.Installed(r.Machine.Name, r.applied, index))
	r.installed = index
	if index > r.applied {
		sim.Logf("%v installs a snapshot up to index %d", r, index)
		r.applied, r.sinceSnapshot = index, 0
	}
}

func (r *replica) takeSnapshot() {
	index := r.applied
	snapshot := r.cluster.pad(fmt.Appendf(nil, "the state of %v after index %d ", r, index), r.cluster.options.SnapshotSize)
	r.cluster.snapshots[string(snapshot)] = index
	r.sinceSnapshot = 0
	sim.Student(func() { r.raft.Snapshot(index, snapshot) })
}

func (r *replica) snapshotIndex(snapshot []byte, how string) int {
	index, known := r.cluster.snapshots[string(snapshot)]
	r.cluster.Expect(known, snapshotIntegrity,
		"%v %s a snapshot of %d bytes that no service gave to Snapshot.", r, how, len(snapshot))
	return index
}
