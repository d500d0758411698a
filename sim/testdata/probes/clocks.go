package probes

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/sim"
)

func ownClocks() {
	var walls, woke [2]int64
	for i, name := range []string{"A", "B"} {
		start(name, func() {
			walls[i] = time.Now().UnixNano()
			for range 1000 {
				expect(time.Now().UnixNano() == walls[i], "reading the clock moved it")
			}
			time.Sleep(time.Second)
			woke[i] = int64(sim.Now())
		})
	}
	await(2)
	expect(walls[0] != walls[1], "two nodes have the same wall clock")
	expect(woke[0] != woke[1], "two equal sleeps ended at the same instant")
}

func sleepFloor() {
	onNode("A", func() { time.Sleep(50) })
	expect(sim.Now() >= time.Millisecond, "a sleep of 50 ns took %v", sim.Now())
}

// spinners lists ways to wait without blocking. Each must let time pass.
var spinners = map[string]func(){
	"Lock":    func() { spinLock.Lock(); spinLock.Unlock() },
	"Gosched": runtime.Gosched,
	"Sleep0":  func() { time.Sleep(0) },
	"After0":  func() { <-time.After(0) },
	"Since":   func() { _ = time.Since(time.Time{}) },
	"Select": func() {
		select {
		case <-never:
		default:
		}
	},
}

var (
	spinLock sync.Mutex
	never    = make(chan int)
)

func spin(once func()) {
	var done atomic.Bool
	onNode("A", func() {
		for !done.Load() {
			once()
		}
	}, func() {
		time.Sleep(10 * time.Second)
		done.Store(true)
	})
}

func sleepHoldingLock() {
	var mu sync.Mutex
	holder := func() {
		mu.Lock()
		defer mu.Unlock()
		time.Sleep(5 * time.Second)
	}
	onNode("A", holder, holder)
	expect(sim.Now() >= 10*time.Second, "two sleeps under one lock took %v", sim.Now())
}

func timerSemantics() {
	onNode("A", func() {
		timer := time.NewTimer(time.Second)
		expect(timer.Reset(2*time.Second), "Reset did not find the timer pending")
		time.Sleep(3 * time.Second)
		expect(timer.Stop(), "Stop did not count an unreceived value as pending")
		select {
		case <-timer.C:
			expect(false, "a stale value came after Stop")
		case <-time.After(time.Second):
		}

		began, ticker := time.Now(), time.NewTicker(10*time.Millisecond)
		for range 1000 {
			<-ticker.C
		}
		expect(time.Since(began).Round(time.Millisecond) == 10*time.Second, "1000 ticks took %v", time.Since(began))

		stopped := time.AfterFunc(time.Second, func() { expect(false, "a stopped AfterFunc ran") })
		expect(stopped.Stop() && !stopped.Stop(), "Stop was wrong about an AfterFunc")
		time.Sleep(2 * time.Second)
	})
}

// countTicks starts a node that counts tenths of its own seconds.
func countTicks() (node *sim.Node, ticks *int) {
	ticks = new(int)
	return start("A", func() {
		go func() { // on the node of its parent
			for {
				time.Sleep(100 * time.Millisecond)
				*ticks++
			}
		}()
	}), ticks
}

func expectTicks(ticks *int, least, most int, when string) {
	before := *ticks
	sim.Sleep(10 * time.Second)
	expect(least <= *ticks-before && *ticks-before <= most, "%d ticks in 10 s %s", *ticks-before, when)
}

func nodeControls() {
	node, ticks := countTicks()
	expectTicks(ticks, 99, 100, "at first")
	node.SetClockRate(2)
	expectTicks(ticks, 198, 201, "at twice the rate")
	node.SetClockRate(1)

	ran := false
	node.SetPaused(true)
	node.Go(func() { ran = true })
	expectTicks(ticks, 0, 0, "while paused")
	expect(!ran, "a goroutine ran on a paused node")
	node.SetPaused(false)
	expectTicks(ticks, 99, 101, "after the pause")
	expect(ran, "a goroutine was lost in the pause")

	ran = false
	node.SetTimersHeld(true)
	node.Go(func() { ran = true })
	expectTicks(ticks, 0, 0, "with timers held")
	expect(ran, "holding timers stopped a goroutine")
	node.SetTimersHeld(false)
	expectTicks(ticks, 99, 101, "after the timers' release")

	node.Crash()
	expectTicks(ticks, 0, 0, "after the crash")
}
