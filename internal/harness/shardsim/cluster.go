package shardsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

const (
	replicas = 3 // of the controller, and of each group
	// configBudget is the time that the groups have for each configuration that they
	// are behind, on top of the harness's Budget.
	configBudget = 2 * time.Second
)

// A Directory is what a server or a clerk of the store is told of the others.
type Directory struct {
	Controllers []*labrpc.ClientEnd
	MakeEnd     func(name string) *labrpc.ClientEnd
}

// A Lab is the way into a solution's store. All of it runs as student code.
type Lab struct {
	Controller ControllerLab
	Start      func(p *harness.Process, peers []*labrpc.ClientEnd, me, gid int, others Directory) servicesim.Server
	Connect    func(others Directory) kvapi.Classic
}

// A Group is one replica group.
type Group struct {
	*servicesim.Group
	ID int
}

func (g *Group) String() string { return fmt.Sprintf("group %d", g.ID) }

// A Cluster is a controller, replica groups and the store's clients. Its Keys are one
// in each shard.
type Cluster struct {
	*harness.Cluster
	*servicesim.Store
	Controller *Controller
	Groups     []*Group // by ID, from 1

	caughtUp int // the controller's changes when CatchUp was last called
}

// NewCluster starts the servers. No group has joined yet.
func NewCluster(groups int, lab Lab) *Cluster {
	c := &Cluster{Cluster: servicesim.NewCluster()}
	c.Controller = startController(c.Cluster, "Ctl", "Admin", replicas, lab.Controller, func(gid int) (names []string) {
		for _, m := range c.Groups[gid-1].Servers {
			names = append(names, m.Name)
		}
		return names
	})
	for gid := 1; gid <= groups; gid++ {
		start := func(p *harness.Process, peers []*labrpc.ClientEnd, me int) servicesim.Server {
			return lab.Start(p, peers, me, gid, c.directory(p))
		}
		c.Groups = append(c.Groups, &Group{servicesim.StartGroup(c.Cluster, fmt.Sprintf("G%dS", gid), replicas, start), gid})
	}
	c.Store = servicesim.NewStore(c.Cluster, func(p *harness.Process) servicesim.StoreClerk {
		return servicesim.ClerkOf(lab.Connect(c.directory(p)))
	})
	c.Keys = nil
	for shard := range models.NShards {
		c.Keys = append(c.Keys, Key(shard))
	}
	return c
}

// Key returns a key in the shard, such as "g3" for shard 3. Whatever starts with it
// is in that shard too.
func Key(shard int) string { return fmt.Sprintf("%c%d", 'd'+shard, shard) }

func (c *Cluster) directory(p *harness.Process) Directory {
	return Directory{p.Dial(c.Controller.Servers...), func(name string) *labrpc.ClientEnd {
		i := slices.IndexFunc(c.Servers, func(m *harness.Machine) bool { return m.Name == name })
		if i < 0 || !p.Alive() { // a crashed process must not speak for its successor
			return labrpc.NewClientEnd(nowhere{})
		}
		return p.Dial(c.Servers[i])[0]
	}}
}

// nowhere is the way to a server that does not exist.
type nowhere struct{}

func (nowhere) RoundTrip(string, []byte) ([]byte, error) {
	sim.Sleep(100 * time.Millisecond)
	return nil, labrpc.ErrNoReply
}

func ids(groups []*Group) (gids []int) {
	for _, g := range groups {
		gids = append(gids, g.ID)
	}
	return gids
}

// Join adds groups in one configuration. Like Leave and Move, it waits only for the
// controller.
func (c *Cluster) Join(groups ...*Group) { c.Controller.Observer().Join(ids(groups)...) }

// Leave removes groups in one configuration.
func (c *Cluster) Leave(groups ...*Group) { c.Controller.Observer().Leave(ids(groups)...) }

// Move gives a shard to a group that has joined.
func (c *Cluster) Move(shard int, to *Group) { c.Controller.Observer().Move(shard, to.ID) }

// ShardsOf returns those that the latest configuration gives to g, in a random order.
func (c *Cluster) ShardsOf(g *Group) (shards []int) {
	config := c.Controller.Observer().Query(-1)
	for _, shard := range c.Random.Perm(models.NShards) {
		if config.Shards[shard] == g.ID {
			shards = append(shards, shard)
		}
	}
	return shards
}

// ShardOf returns one of the shards of g, which has joined.
func (c *Cluster) ShardOf(g *Group) int {
	shards := c.ShardsOf(g)
	if len(shards) == 0 {
		sim.Fail("Even Load", "The controller gives %v no shard: %v.", g, c.Controller.Observer().Query(-1))
	}
	return shards[0]
}

// AppendToAll writes to each of the Keys, so that every shard has something to lose.
func (c *Cluster) AppendToAll() {
	for _, key := range c.Keys {
		c.Observer().Append(key)
	}
}

// NewClientAvoiding starts a client that cannot reach these servers.
func (c *Cluster) NewClientAvoiding(servers ...*harness.Machine) *servicesim.StoreClient {
	client := c.NewClient()
	if len(servers) > 0 {
		client.Reach(c.Except(servers...)...)
	}
	return client
}

// Backlog returns the time that the groups have for the configurations made since
// CatchUp was last called.
func (c *Cluster) Backlog() time.Duration {
	return time.Duration(len(c.Controller.changes)-c.caughtUp) * configBudget
}

// CatchUp reads each of the Keys, allowing for the Backlog. It takes a new client, which
// is the least likely to be served by an old owner that has not heard yet.
func (c *Cluster) CatchUp(avoiding ...*harness.Machine) {
	c.Controller.Admins.Settle()
	deadline := sim.Now() + c.Backlog()
	c.caughtUp = len(c.Controller.changes)
	client := c.NewClientAvoiding(avoiding...)
	for _, key := range c.Keys {
		read := client.Begin(Get(key))
		c.Wait(deadline-sim.Now(), func() bool { return read.Done })
		read.Await()
	}
}

// Get returns a read of key.
func Get(key string) models.StoreInput { return models.StoreInput{Call: models.Get, Key: key} }

// Finish ends all faults and work, reads every key, and checks the history.
func (c *Cluster) Finish() {
	c.Calm()
	c.Controller.ReadHistory() // if its servers disagree, that is the cause of whatever follows
	c.CatchUp()
	c.Settle()
	c.ReadKeys()
	c.Check()
}

// StartReconfiguring has a new admin make so many random changes over a span of
// time. All groups must have joined, and one always stays.
func (c *Cluster) StartReconfiguring(changes int, span time.Duration) {
	all := roster{controller: c.Controller, members: ids(c.Groups), fewest: 1}
	c.Controller.NewAdmin().Work(changes, span, all.randomChange)
}
