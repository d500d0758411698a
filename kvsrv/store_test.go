package kvsrv_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/servicesim"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestReliable(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OneClient", Seeds: 1, Run: oneClient},
		{Name: "ManyClients", Seeds: 3, Run: manyClients},
	}...)
}

func TestLoss(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LostReply", Seeds: 1, Run: lostReply},
		{Name: "LossyNetwork", Seeds: 3, Run: lossyNetwork},
	}...)
}

func TestDuplicates(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "OldRequestReturns", Seeds: 1, Run: oldRequestReturns},
		{Name: "CopiesSideBySide", Seeds: 2, Run: copiesSideBySide},
		{Name: "DuplicatingNetwork", Seeds: 3, Run: duplicatingNetwork},
	}...)
}

func TestMemory(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ManyOperations", Seeds: 1, Run: manyOperations},
		{Name: "IdleClients", Seeds: 1, Run: idleClients},
	}...)
}

// Each call does what it says.
func oneClient() {
	c := newCluster()
	client := c.NewClient()
	client.Get("a")
	client.Put("a")
	client.Get("a")
	client.Do(c.Write(appendCall, "a"))
	client.Do(c.Write(appendCall, "b"))
	c.Finish()
}

// Handlers run at the same time, and one may be held up halfway.
func manyClients() {
	c := newCluster()
	sim.SetStalls(3, 5*time.Millisecond)
	c.work()
}

// A write takes effect, but its client does not hear. By the time that it tries
// again, another client has written the key.
func lostReply() {
	c := newCluster()
	client := c.NewClient()
	for _, call := range []models.StoreCall{appendCall, models.Put} {
		write := client.LoseReply(c.Write(call, "a"))
		c.Observer().Put("a")
		c.Heal()
		write.Await()
		c.Observer().Get("a")
	}
	c.Finish()
}

func lossyNetwork() {
	c := newCluster()
	c.loseMessages()
	c.work()
}

// Copies of a client's requests arrive after it has gone on to later ones.
func oldRequestReturns() {
	c := newCluster()
	client := c.NewClient()
	copies := c.CopyRequests(client.Machine, c.machine)
	client.Do(c.Write(appendCall, "a"))
	client.Put("b")
	copies.Stop()
	client.Put("b")
	c.Release(copies)
	sim.Sleep(100 * time.Millisecond)
	c.Finish()
}

// Two copies of each request are handled at about the same time, by slow goroutines.
func copiesSideBySide() {
	c := newCluster()
	c.Fault("the network duplicates every request")
	c.Net.Conditions.Duplication = 1
	sim.SetStalls(3, 5*time.Millisecond)
	c.work()
}

func duplicatingNetwork() {
	c := newCluster()
	c.duplicateMessages()
	c.work()
}

// footprint is how many bytes the server holds once it has had time to tidy up.
func (c *cluster) footprint() int {
	sim.Sleep(time.Second)
	return servicesim.Footprint(c.server)
}

// The server needs no more room after ten times as many operations.
func manyOperations() {
	const rounds, growthBudget = 10, 500
	c := newCluster()
	after := func(rounds int) int {
		for range rounds {
			c.Observer().Put("a")
			c.Observer().Do(c.Write(appendCall, "a"))
			c.Observer().Get("a")
		}
		return c.footprint()
	}
	servicesim.CheckGrowth("The server", fmt.Sprint(3*rounds, " operations by one client on one key"), after(rounds), after(9*rounds), growthBudget)
	c.Finish()
}

// Clients put or get a large value and fall silent. The server keeps none of those
// values for them.
func idleClients() {
	const clients, valueSize, budgetEach = 20, 5000, 500
	c := newCluster()
	put := func(client *servicesim.StoreClient) {
		client.Do(models.StoreInput{Call: models.Put, Key: "a", Value: c.Token() + strings.Repeat(".", valueSize)})
	}
	put(c.Observer())
	before := c.footprint()
	for range clients / 2 {
		put(c.NewClient())
		c.NewClient().Get("a")
	}
	if each := (c.footprint() - before) / clients; each > budgetEach {
		sim.Fail("Bounded Memory", "The server holds %d bytes for each client that has put or got a value of %d bytes. The budget is %d.",
			each, valueSize, budgetEach)
	}
	c.Finish()
}
