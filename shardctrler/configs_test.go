package shardctrler_test

import (
	"testing"

	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestConfigs(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "JoinAndLeave", Seeds: 1, Run: joinAndLeave},
		{Name: "Move", Seeds: 1, Run: move},
		{Name: "ConcurrentAdmins", Seeds: 2, Run: concurrentAdmins},
	}...)
}

// Each call adds a configuration, and leaves all earlier ones as they were. A number
// from the future stands for the latest.
func joinAndLeave() {
	c := newLenientCluster()
	admin := c.NewAdmin()
	for _, change := range []func(){
		func() { admin.Join(1) },
		func() { admin.Join(2, 3) },
		func() { admin.Leave(1) },
		func() { admin.Join(1) }, // with other servers
		func() { admin.Leave(2, 3) },
	} {
		admin.Query(c.Observer().Query(-1).Num + 1)
		change()
		c.ReadHistory()
	}
	c.Finish()
}

// A Move moves one shard, however uneven that leaves the load.
func move() {
	c := newLenientCluster()
	admin := c.NewAdmin()
	admin.Join(7, 5)
	for _, shard := range c.Random.Perm(models.NShards) {
		admin.Move(shard, 5)
		admin.Query(-1)
	}
	admin.Move(0, 7)
	c.Finish()
}

// Calls from several clients take effect one at a time.
func concurrentAdmins() {
	c := newLenientCluster()
	c.Observer().Join(1)
	c.StartWork(4, 8, 0)
	c.Admins.AwaitWork()
	c.Finish()
}
