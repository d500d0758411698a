package kvsrv_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvsrv"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestLock(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "Swaps", Seeds: 2, Run: swaps},
		{Name: "TakingTurns", Seeds: 4, Run: takingTurns},
	}...)
}

func needLock() {
	servicesim.Need[swapper](new(kvsrv.Clerk), "the Clerk needs CompareAndSwap, Lock and Unlock")
}

// A swap succeeds unheard. Done again it would fail, but its client is owed the first
// answer. Then clients swap at random.
func swaps() {
	needLock()
	c := newCluster()
	swap := c.NewClient().LoseReply(c.Write(models.CompareAndSwap, "a"))
	c.Heal()
	swap.Await()

	c.duplicateMessages()
	c.Calls = []models.StoreCall{models.Get, models.Put, models.CompareAndSwap, models.CompareAndSwap}
	c.work()
}

// Clients take two locks in turn, over a bad network. Now and then one unlocks a lock
// that it does not hold.
func takingTurns() {
	const clients, turnsEach = 5, 6
	needLock()
	c := newCluster()
	c.duplicateMessages()
	holders, turns := map[string]*harness.Machine{}, 0
	for i := range clients {
		m, steps := c.AddClient(fmt.Sprint("L", i)), sim.NewRand("turns", fmt.Sprint(i))
		m.Process.Go(func() {
			var clerk swapper
			sim.Student(func() { clerk = any(c.makeClerk(m.Process)).(swapper) })
			for range turnsEach {
				takeTurn(m, clerk, holders, steps)
				turns++
				c.Changed()
			}
		})
	}
	c.Wait(3*time.Second, func() bool { return turns == clients*turnsEach })
	for c.Calm(); turns < clients*turnsEach; {
		before := turns
		c.Await("some client to get a lock and give it up", func() bool { return turns > before })
	}
}

func takeTurn(m *harness.Machine, clerk swapper, holders map[string]*harness.Machine, random sim.Rand) {
	name := sim.Pick(random, "door", "door", "gate")
	if random.Chance(0.3) {
		sim.Logf("%v calls Unlock(%q), though it does not hold that", m, name)
		sim.Student(func() { clerk.Unlock(name) })
	}
	sim.Student(func() { clerk.Lock(name) })
	if holder := holders[name]; holder != nil {
		sim.Fail("Mutual Exclusion", "Lock(%q) returned on %v while %v held that lock.", name, m, holder)
	}
	sim.Logf("%v holds %q", m, name)
	holders[name] = m
	sim.Sleep(random.Between(0, 100*time.Millisecond))
	sim.Logf("%v calls Unlock(%q)", m, name)
	holders[name] = nil
	sim.Student(func() { clerk.Unlock(name) })
}
