package kvraft_test

import (
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvraft"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// Values of maxraftstate.
const (
	noSnapshots = -1
	smallLog    = 1000
)

// A cluster is the store's servers and clients. Whatever a client does goes into
// one history, which must be linearizable. So a scenario seldom looks at a value:
// it only brings about a hard case, and reads.
type cluster struct {
	*harness.Cluster
	*servicesim.Store
	group *servicesim.Group
}

// newCluster lets Raft go without pre-vote and check-quorum. They make it rare for
// two servers to think that they lead, which is the service's hard case.
func newCluster(servers, maxraftstate int) *cluster {
	return newClusterWith(servers, maxraftstate, raftapi.Options{PlainElections: true})
}

func newClusterWith(servers, maxraftstate int, options raftapi.Options) *cluster {
	c := &cluster{Cluster: servicesim.NewCluster()}
	c.group = servicesim.StartGroup(c.Cluster, "S", servers, func(p *harness.Process, peers []*labrpc.ClientEnd, me int) servicesim.Server {
		persister := raft.NewPersister(p.Disk)
		persister.SetOptions(options)
		kv := kvraft.StartKVServer(peers, me, persister, maxraftstate)
		if kv.Raft() == nil {
			return servicesim.Server{}
		}
		return servicesim.Server{Service: kv, Raft: kv.Raft()}
	})
	c.Store = servicesim.NewStore(c.Cluster, func(p *harness.Process) servicesim.StoreClerk {
		return servicesim.ClerkOf(c.makeClerk(p))
	})
	return c
}

func (c *cluster) makeClerk(p *harness.Process) *kvraft.Clerk {
	return kvraft.MakeClerk(p.Dial(c.group.Servers...))
}

// newRandomCluster lets the seed pick its size and its kind of elections.
func newRandomCluster(maxraftstate int) *cluster {
	random := sim.NewRand("cluster")
	servers := sim.Size(3, sim.Pick(random, 3, 3, 3, 4, 5))
	return newClusterWith(servers, maxraftstate, raftapi.Options{PlainElections: random.Chance(0.7)})
}

// weather lets clients work through a storm, and then checks all that they saw.
func (c *cluster) weather(allowed, always harness.Faults) {
	const span = 6 * time.Second
	c.Await("a leader", func() bool { return c.group.NewestLeader() != nil })
	c.StartWork(4, 30, span)
	c.StartStorm(allowed, always)
	sim.Sleep(span)
	c.Finish()
}

// replaceLeader cuts the leader off from the other servers, and from the observer,
// and waits for them to elect another. The old one may not notice.
func (c *cluster) replaceLeader() (old *harness.Machine) {
	old = c.group.Leader()
	c.Isolate(old)
	c.Observer().Reach(c.Except(old)...)
	c.group.Leader(c.Except(old)...)
	return old
}

// readThrough reads all keys from one server's copy, if it can be made to lead.
func (c *cluster) readThrough(server *harness.Machine) {
	c.group.Leader()
	c.Observer().Put("latest") // once the server has this, it can win
	sim.Sleep(500 * time.Millisecond)
	c.group.Promote(server)
	c.ReadKeys()
}
