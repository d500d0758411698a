package shardkv_test

import (
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/shardctrler"
	"github.com/raftlab/raftlab/shardkv"
	"github.com/raftlab/raftlab/sim"
)

// Values of maxraftstate.
const (
	noSnapshots    = -1
	alwaysSnapshot = 1
	smallLog       = 1000
)

// aMoment is enough for most designs to hear of a configuration and act on it. A
// slower one fails nothing by that: it only meets an easier case.
const aMoment = 600 * time.Millisecond

// shardSize is how many bytes make a shard stand out on a disk.
const shardSize = 10_000

// A cluster is the controller, the groups and their clients. Whatever a client does
// goes into one history, which must be linearizable. So a scenario seldom looks at a
// value: it only brings about a hard case, and reads.
type cluster struct {
	*shardsim.Cluster
	g1, g2, g3 *shardsim.Group // g3 is nil if there are two
}

// newCluster returns one in which all groups have joined, and serve their shards.
func newCluster(groups, maxraftstate int) *cluster {
	c := newEmptyCluster(groups, maxraftstate)
	c.Join(c.Groups...)
	for _, g := range c.Groups {
		c.Observer().Append(shardsim.Key(c.ShardOf(g)))
	}
	return c
}

func newEmptyCluster(groups, maxraftstate int) *cluster {
	c := &cluster{Cluster: shardsim.NewCluster(groups, shardsim.Lab{
		Controller: shardsim.ControllerLab{
			Start: func(p *harness.Process, peers []*labrpc.ClientEnd, me int) servicesim.Server {
				return serverOf(shardctrler.StartServer(peers, me, newPersister(p)))
			},
			Connect: func(servers []*labrpc.ClientEnd) shardsim.AdminClerk {
				return shardsim.ClerkOf(shardctrler.MakeClerk(servers))
			},
		},
		Start: func(p *harness.Process, peers []*labrpc.ClientEnd, me, gid int, others shardsim.Directory) servicesim.Server {
			return serverOf(shardkv.StartServer(peers, me, newPersister(p), maxraftstate, gid, others.Controllers, others.MakeEnd))
		},
		Connect: func(others shardsim.Directory) kvapi.Classic {
			return shardkv.MakeClerk(others.Controllers, others.MakeEnd)
		},
	})}
	if c.g1, c.g2 = c.Groups[0], c.Groups[1]; groups > 2 {
		c.g3 = c.Groups[2]
	}
	return c
}

// newPersister lets Raft go without pre-vote and check-quorum. They make it rare for
// two servers to think that they lead, which is the service's hard case.
func newPersister(p *harness.Process) *raft.Persister {
	persister := raft.NewPersister(p.Disk)
	persister.SetOptions(raftapi.Options{PlainElections: true})
	return persister
}

type server interface {
	Kill()
	Raft() *raft.Raft
}

func serverOf(s server) servicesim.Server {
	if s.Raft() == nil {
		return servicesim.Server{}
	}
	return servicesim.Server{Service: s, Raft: s.Raft()}
}

// pick returns one of g's shards and a key in it, which it has just written to.
func (c *cluster) pick(g *shardsim.Group) (shard int, key string) {
	shard = c.ShardOf(g)
	c.Observer().Append(shardsim.Key(shard))
	return shard, shardsim.Key(shard)
}

// warmClient returns a new client that knows the configuration, and who leads the
// group of key.
func (c *cluster) warmClient(key string) *servicesim.StoreClient {
	client := c.NewClient()
	client.Warm(key)
	return client
}

// attempt gives a new client a moment for an operation that need not succeed yet.
func (c *cluster) attempt(input models.StoreInput) (done bool) {
	op := c.NewClient().Begin(input)
	return c.Wait(aMoment, func() bool { return op.Done })
}

// moveAndWait moves a shard, and has a new client write to it. On most designs that goes
// to the new group; to be sure of it, have the client avoid the old one.
func (c *cluster) moveAndWait(shard int, to *shardsim.Group, avoiding ...*harness.Machine) {
	c.Move(shard, to)
	sim.Sleep(aMoment / 2)
	c.NewClientAvoiding(avoiding...).Append(shardsim.Key(shard))
}

// moveHalfway moves a shard from g1 to g2, and separates the two just when g2 starts to
// store it. The test knows that moment by the shard's size, whichever way it travels.
func (c *cluster) moveHalfway(shard int) {
	c.Observer().Do(c.largePut(shardsim.Key(shard)+"-bulk", shardSize))
	c.Observer().Append(shardsim.Key(shard))
	c.Separate(c.g1.Servers, c.g2.Servers)
	c.Move(shard, c.g2)
	sim.Sleep(aMoment)

	leader := c.g2.Leader()
	stored := func() int { return leader.Disk.StateSize() + leader.Disk.SnapshotSize() }
	before := stored()
	c.Connect(c.g1.Servers, c.g2.Servers)
	for limit := sim.Now() + 2*aMoment; stored() < before+shardSize/2 && c.Reach(sim.Now() < limit); {
		sim.Sleep(200 * time.Microsecond)
	}
	c.Separate(c.g1.Servers, c.g2.Servers)
}

// largePut returns a Put of about so many bytes, which are hard to compress.
func (c *cluster) largePut(key string, size int) models.StoreInput {
	var filler strings.Builder
	for range size {
		filler.WriteByte(byte('a' + c.Random.IntN(26)))
	}
	return models.StoreInput{Call: models.Put, Key: key, Value: c.Token() + filler.String()}
}

// weather lets clients work, and groups come and go, through a storm.
func (c *cluster) weather(allowed, always harness.Faults, changes int) {
	const span = 5 * time.Second
	all := c.Keys
	c.Keys = sim.Shuffled(c.Random, all)[:5] // so that clients meet
	c.StartWork(4, 20, span)
	c.StartReconfiguring(changes, span)
	c.Weather(allowed, always, span)
	c.Keys = all
	c.Finish()
}
