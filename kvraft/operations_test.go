package kvraft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvraft"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestOperations(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "EachInTurn", Seeds: 1, Run: eachInTurn},
		{Name: "RetryGetsFirstAnswer", Seeds: 1, Run: retryGetsFirstAnswer},
		{Name: "OneSwapWins", Seeds: 1, Run: oneSwapWins},
		{Name: "ViewDuringWrites", Seeds: 2, Run: viewDuringWrites},
		{Name: "DeletedKeyStaysGone", Seeds: 4, Run: deletedKeyStaysGone},
		{Name: "OperationsStorm", Seeds: 6, Run: operationsStorm},
	}...)
}

var getAll = models.StoreInput{Call: models.GetAll}

func remove(key string) models.StoreInput { return models.StoreInput{Call: models.Delete, Key: key} }

func (c *cluster) swap(key, old string) models.StoreInput {
	return models.StoreInput{Call: models.CompareAndSwap, Key: key, Old: old, Value: c.Token()}
}

func needOperations() {
	servicesim.Need[kvapi.Extended](new(kvraft.Clerk), "the Clerk needs Delete, CompareAndSwap and GetAll, as in kvapi.Extended")
}

// A key is absent, present with a value, present and empty, and absent again.
func eachInTurn() {
	needOperations()
	c := newCluster(3, noSnapshots)
	claim := c.swap("a", "")
	for _, write := range []models.StoreInput{
		remove("a"), c.swap("a", "other"), claim, c.swap("a", ""), c.swap("a", claim.Value),
		{Call: models.Put, Key: "a", Value: ""}, remove("a"), remove("a"), {Call: models.Append, Key: "b", Value: ""},
	} {
		c.Observer().Do(write)
		c.Observer().Do(getAll)
	}
	c.Finish()
}

// A swap and a delete succeed unheard. Done again they would fail, as they also
// would after a snapshot and a restart, but their clients are owed the first answer.
func retryGetsFirstAnswer() {
	needOperations()
	c := newCluster(3, smallLog)
	swapper, deleter := c.NewClient(), c.NewClient()
	for _, restart := range []bool{false, true} {
		c.Observer().Put("b")
		swapper.LoseReply(c.swap("a", c.Observer().Put("a")))
		deleter.LoseReply(remove("b"))
		if restart {
			c.fillLog()
			c.Restart(c.Servers...)
		}
		c.Heal()
		c.Settle()
	}
	c.Finish()
}

// Several clients swap from the same value at once.
func oneSwapWins() {
	needOperations()
	c := newCluster(3, noSnapshots)
	rivals := []*servicesim.StoreClient{c.NewClient(), c.NewClient(), c.NewClient(), c.NewClient()}
	for range 4 {
		old := c.Observer().Put("a")
		for _, rival := range rivals {
			rival.Begin(c.swap("a", old))
		}
		c.Settle()
	}
	c.Finish()
}

// GetAll shows one instant, however busy the writers are.
func viewDuringWrites() {
	needOperations()
	c := newCluster(3, noSnapshots)
	c.Observer().Put("a")
	sim.SetStalls(10, 5*time.Millisecond)
	c.Calls = []models.StoreCall{models.GetAll, models.Put, models.Put}
	c.StartWork(4, 25, 0)
	c.AwaitWork()
	c.Finish()
}

// A server has a key that is missing from the snapshot that it is sent.
func deletedKeyStaysGone() {
	needOperations()
	c := newCluster(3, smallLog)
	c.Observer().Put("a")
	sim.Sleep(500 * time.Millisecond)
	laggard := c.group.Rest(c.group.Leader())[0]
	c.Isolate(laggard)
	c.Observer().Do(remove("a"))
	c.fillLog()
	c.Heal()
	c.readThrough(laggard)
	c.Finish()
}

func operationsStorm() {
	needOperations()
	c := newRandomCluster(smallLog)
	c.Keys = c.Keys[:2]
	c.Calls = []models.StoreCall{
		models.Get, models.GetAll, models.GetAll, models.Put, models.Append, models.Delete, models.CompareAndSwap, models.CompareAndSwap,
	}
	c.weather(harness.AllFaults, harness.BadNetwork)
}
