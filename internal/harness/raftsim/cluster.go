// Package raftsim runs a Raft solution on the harness and checks its safety
// throughout. It knows only the lab's public calls: never an RPC's name or
// fields, and never which index a command will get.
package raftsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/storage"
)

// Raft is the classic interface. Anything more is found by type assertion.
type Raft interface {
	Start(command any) (index, term int, isLeader bool)
	GetState() (term int, isLeader bool)
	Snapshot(index int, snapshot []byte)
	Kill()
}

// ApplyMsg holds the classic fields of the solution's type of that name.
type ApplyMsg struct {
	CommandValid bool
	Command      any
	CommandIndex int

	SnapshotValid bool
	Snapshot      []byte
	SnapshotTerm  int
	SnapshotIndex int
}

// A Maker calls the solution's Make. receive receives from its applyCh, and
// reports false once that is closed. Both run as student code.
type Maker func(peers []*labrpc.ClientEnd, me int, disk storage.Disk, options raftapi.Options) (rf Raft, receive func() (ApplyMsg, bool))

// Options describe a cluster and the service on top of each Raft.
type Options struct {
	Servers int
	// SnapshotEvery, if not zero, is how many commands the service applies
	// between calls of Snapshot.
	SnapshotEvery int
	// SnapshotSize is the least length of a snapshot.
	SnapshotSize int
	// CommandSize, if not zero, makes commands strings of that length, not ints.
	CommandSize int
	// Founders, if not zero, is how many of the servers vote at first. The rest
	// start empty, and the scenario may change the membership.
	Founders int
	// SyncTime is how long the disks take to make something durable.
	SyncTime time.Duration
	// StableLeader asks for pre-vote, check-quorum and loyalty to a live leader.
	// Without it a solution may switch them off, as they hide mistakes in the rest.
	StableLeader bool
}

// A Server is a machine that runs Raft.
type Server = *harness.Machine

// A Cluster is a harness cluster whose servers run Raft.
type Cluster struct {
	*harness.Cluster
	// OnApply, if set, sees each message of applyCh once it has been checked.
	OnApply func(Server, ApplyMsg)

	options  Options
	maker    Maker
	replicas []*replica                       // the latest life of each server
	heardAt  []map[*simnet.Host]time.Duration // when the newest message to reach each server was sent, by sender
	habits   []habits                         // of the service on each server
	commands []*Command
	changes  []*change

	// votersNeedClocks is set once it shows that a server whose clock is slow
	// supports no candidate, as under pre-vote or loyalty to a leader.
	votersNeedClocks bool
	prober           *prober   // while power cuts are being picked
	supposed         *powerCut // the one that the run was last rewound to

	elections    safety.ElectionSafety
	appendOnly   safety.LeaderAppendOnly
	matching     safety.LogMatching
	completeness safety.LeaderCompleteness
	applies      safety.StateMachineSafety
	configs      safety.JointConsensus
	reads        *safety.LinearizableReads
	snapshots    map[string]int // all that the services have made, with their indexes
}

// New starts a cluster.
func New(maker Maker, options Options) *Cluster {
	c := &Cluster{
		Cluster:   harness.NewCluster(),
		options:   options,
		maker:     maker,
		replicas:  make([]*replica, options.Servers),
		habits:    slices.Repeat([]habits{{snapshotEvery: options.SnapshotEvery}}, options.Servers),
		reads:     safety.NewLinearizableReads(sim.Now),
		snapshots: map[string]int{},

		votersNeedClocks: options.StableLeader || options.Founders != 0,
	}
	c.configs.Current.Voters = raftapi.FirstN(cmp.Or(options.Founders, options.Servers))
	c.Favourite = func() Server { return c.newestLeader(c.Servers) }
	for id := range options.Servers {
		c.AddServer(fmt.Sprintf("S%d", id), c.runReplica).Disk.SyncTime = options.SyncTime
		c.heardAt = append(c.heardAt, map[*simnet.Host]time.Duration{})
	}
	c.Start(c.Servers...)
	return c
}

// Raft returns the solution's instance on s, which must be running. Call it
// through harness.Call.
func (c *Cluster) Raft(s Server) Raft { return c.replicas[s.ID].raft }

// Term returns the term that s last reported.
func (c *Cluster) Term(s Server) int { return c.replicas[s.ID].term }

// Leads reports whether s is running and last claimed to lead.
func (c *Cluster) Leads(s Server) bool { return s.Running() && c.replicas[s.ID].leads }

// Applied returns the index up to which the service on s has the log's effect.
func (c *Cluster) Applied(s Server) int { return c.replicas[s.ID].applied }

// Expect fails the run, describing the servers, unless holds.
func (c *Cluster) Expect(holds bool, property, format string, args ...any) {
	if !holds {
		sim.Fail(property, "%s%s", fmt.Sprintf(format, args...), c.Describe())
	}
}

func (c *Cluster) check(v *safety.Violation) {
	switch {
	case v == nil:
	case c.supposed != nil:
		c.Expect(false, durableCommit, "%s", c.supposed.explain(v))
	default:
		c.Expect(false, v.Property, "%s", v.Evidence)
	}
}

// orAll returns servers, or all of them if none is named.
func (c *Cluster) orAll(servers []Server) []Server {
	if len(servers) == 0 {
		return c.Servers
	}
	return servers
}
