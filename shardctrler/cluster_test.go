package shardctrler_test

import (
	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/internal/harness/shardsim"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/shardctrler"
)

// A cluster is the controller's servers and clients. Finish reads every
// configuration back, and checks that the clients' calls account for each. So a
// scenario seldom looks at one: it only brings about a hard case.
type cluster struct {
	*harness.Cluster
	*shardsim.Controller
}

// newCluster lets Raft go without pre-vote and check-quorum. They make it rare for
// two servers to think that they lead, which is the service's hard case.
func newCluster() *cluster {
	c := servicesim.NewCluster()
	return &cluster{c, shardsim.NewController(c, 3, shardsim.ControllerLab{
		Start: func(p *harness.Process, peers []*labrpc.ClientEnd, me int) servicesim.Server {
			persister := raft.NewPersister(p.Disk)
			persister.SetOptions(raftapi.Options{PlainElections: true})
			sc := shardctrler.StartServer(peers, me, persister)
			if sc.Raft() == nil {
				return servicesim.Server{}
			}
			return servicesim.Server{Service: sc, Raft: sc.Raft()}
		},
		Connect: func(servers []*labrpc.ClientEnd) shardsim.AdminClerk {
			return shardsim.ClerkOf(shardctrler.MakeClerk(servers))
		},
	})}
}

// newLenientCluster takes any spread of the shards, as long as each has a group. So a
// poor spread costs the points of TestRebalancing, and no others.
func newLenientCluster() *cluster {
	c := newCluster()
	c.Spec.AnySpread = true
	return c
}

// span returns the group ids from first to last.
func span(first, last int) (gids []int) {
	for gid := first; gid <= last; gid++ {
		gids = append(gids, gid)
	}
	return gids
}
