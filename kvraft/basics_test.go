package kvraft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/servicesim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestBasics(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OneClient", Seeds: 1, Run: oneClient},
		{Name: "ManyClients", Seeds: 2, Run: manyClients},
		{Name: "ClerkFindsNewLeader", Seeds: 1, Run: clerkFindsNewLeader},
	}...)
}

func TestSpeed(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OneAfterAnother", Seeds: 1, Run: oneAfterAnother},
		{Name: "SlowGoroutines", Seeds: 3, Run: slowGoroutines},
	}...)
}

// Each call does what it says, also with keys and values that are empty or odd.
func oneClient() {
	c := newCluster(3, noSnapshots)
	client := c.NewClient()
	for _, key := range []string{"a", "", "ключ \x00\xff"} {
		client.Get(key)
		client.Append(key)
		client.Get(key)
		client.Put(key)
		client.Append(key)
		client.Get(key)
		client.Do(models.StoreInput{Call: models.Put, Key: key, Value: ""})
		client.Get(key)
	}
	c.Finish()
}

// Clients that share keys each get their own answers.
func manyClients() {
	c := newCluster(5, noSnapshots)
	c.Observer().Put("a")
	c.StartWork(5, 15, 0)
	c.AwaitWork()
	c.Finish()
}

// The leader goes away between two operations, and the clerk looks for another.
func clerkFindsNewLeader() {
	c := newCluster(3, noSnapshots)
	for range 3 {
		c.Observer().Put("a")
		c.replaceLeader()
		c.Observer().Get("a")
		c.Heal()
	}
	c.Finish()
}

// An operation takes about a round trip, not a heartbeat.
func oneAfterAnother() {
	const writes, budget = 100, 33 * time.Millisecond
	c := newCluster(3, noSnapshots)
	c.Observer().Put("a")
	began := sim.Now()
	for range writes {
		c.Observer().Put("a")
	}
	if each := (sim.Now() - began) / writes; each > budget {
		sim.Fail("Service Latency", "%d calls of Put, one after another, took %v each on average; the budget is %v.%s",
			writes, each.Round(time.Millisecond), budget, c.Describe())
	}
	c.Finish()
}

// A handler is held up now and then, so its command is sometimes applied before it
// has begun to wait. It must still hear of that, and not sit out its timeout.
func slowGoroutines() {
	const rounds, budget = 50, 750 * time.Millisecond
	c := newCluster(3, noSnapshots)
	clients := []*servicesim.StoreClient{c.NewClient(), c.NewClient(), c.NewClient()}
	for _, client := range clients {
		client.Warm("a")
	}
	leader := c.group.Leader()
	term := c.group.Term(leader)
	sim.SetStalls(12, 30*time.Millisecond)
	for range rounds {
		began := sim.Now()
		var writes []*servicesim.StoreOperation
		for i, client := range clients {
			writes = append(writes, client.Begin(c.Write(models.Put, c.Keys[i])))
		}
		for _, write := range writes {
			write.Await()
			if took := sim.Now() - began; took > budget && c.group.Leads(leader) && c.group.Term(leader) == term {
				sim.Fail("Service Latency", "%v took %v, though %v led throughout and no message was lost; the budget is %v.",
					write, took.Round(time.Millisecond), leader, budget)
			}
		}
	}
	c.Finish()
}
