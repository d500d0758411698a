package probes

import (
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"github.com/raftlab/raftlab/sim"
)

type counter struct {
	mu    sync.Mutex
	total int
}

func (c *counter) add(n int) {
	c.mu.Lock()
	c.total += n
	c.mu.Unlock() // site: Traced
}

// traced prints in each of Go's ways, and changes a field.
func traced() {
	c := &counter{}
	node := start("A", func() {
		time.Sleep(time.Second)
		fmt.Println("by fmt")
		log.Print("by log")
		println("by", "println")
		c.add(7)
	})
	node.Show(c)
	await(1)
}

// flood prints a gigabyte, changes a field a few hundred thousand times, and fails.
func flood() {
	c, line := &counter{}, strings.Repeat("x", 1<<20)
	node := start("A", func() {
		for range 1 << 10 {
			fmt.Println(line)
			for range 300 {
				c.add(1)
			}
		}
		fmt.Println("the last word")
	})
	node.Show(c)
	sim.Logf("the first landmark")
	for returned.count == 0 {
		returned.WaitUntil(sim.Forever)
	}
	sim.Fail("Planted", "any failure")
}

// culprits fails if faults 3 and 17 both happen, on at least three servers.
func culprits() {
	servers, faults, seen := sim.Size(1, 7), sim.NewSeries(sim.Faults), 0
	for range sim.NewSeries(sim.Operations).Take(50) {
		sim.Sleep(time.Millisecond)
	}
	for step := 1; step <= 40; step++ {
		random, kept := faults.Next()
		if kept && (step == 3 || step == 17) {
			sim.LogFault("fault %d draws %d", step, random.Uint64())
			seen++
		}
	}
	expect(seen < 2 || servers < 3, "both faults happened")
}
