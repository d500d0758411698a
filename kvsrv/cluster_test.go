package kvsrv_test

import (
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvsrv"
	"github.com/raftlab/raftlab/labrpc/simnet"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

// A cluster is the server and its clients. Whatever a client does goes into one
// history, which must be linearizable. So a scenario seldom looks at a value: it
// only brings about a hard case, and reads.
type cluster struct {
	*harness.Cluster
	*servicesim.Store
	machine *harness.Machine
	server  *kvsrv.KVServer
}

// appendCall is this lab's Append, which returns the value before it.
const appendCall = models.GetAndAppend

// A swapper is a clerk with the methods of TestLock.
type swapper interface {
	CompareAndSwap(key, old, value string) bool
	Lock(name string)
	Unlock(name string)
}

func newCluster() *cluster {
	c := &cluster{Cluster: harness.NewCluster()}
	c.machine = c.AddServer("S0", func(p *harness.Process) {
		var server *kvsrv.KVServer
		sim.Student(func() { server = kvsrv.StartKVServer() })
		c.server = server
		p.Serve(nil, server)
	})
	c.Start(c.machine)
	c.Store = servicesim.NewStore(c.Cluster, func(p *harness.Process) servicesim.StoreClerk {
		clerk := c.makeClerk(p)
		return func(in models.StoreInput) (models.StoreOutput, bool) { return run(clerk, in), true }
	})
	c.Calls = []models.StoreCall{models.Get, models.Put, appendCall, appendCall}
	return c
}

func (c *cluster) makeClerk(p *harness.Process) *kvsrv.Clerk {
	return kvsrv.MakeClerk(p.Dial(c.machine)[0])
}

func run(clerk *kvsrv.Clerk, in models.StoreInput) (out models.StoreOutput) {
	switch in.Call {
	case models.Put:
		clerk.Put(in.Key, in.Value)
	case appendCall:
		out.Value = clerk.Append(in.Key, in.Value)
	case models.CompareAndSwap:
		out.OK = any(clerk).(swapper).CompareAndSwap(in.Key, in.Old, in.Value)
	default:
		out.Value = clerk.Get(in.Key)
	}
	return out
}

// loseMessages loses one in five. What is not lost arrives promptly, and once.
func (c *cluster) loseMessages() {
	c.Fault("the network loses 20%% of requests and of replies")
	c.Net.Conditions = simnet.Reliable
	c.Net.Conditions.RequestLoss, c.Net.Conditions.ReplyLoss = 0.2, 0.2
}

// duplicateMessages also delivers some requests twice, the second time late.
func (c *cluster) duplicateMessages() {
	c.loseMessages()
	c.Fault("the network duplicates 30%% of requests")
	c.Net.Conditions.Duplication, c.Net.Conditions.MaxStraggle = 0.3, 300*time.Millisecond
}

// work has four clients run operations on the same keys, and checks what they saw.
func (c *cluster) work() {
	c.StartWork(4, 25, 0)
	c.AwaitWork()
	c.Finish()
}
