package probes

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"iter"
	"log"
	"maps"
	"math/rand"
	randv2 "math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/raftlab/raftlab/sim"
)

var (
	drawnInInit = rand.New(rand.NewSource(time.Now().UnixNano())).Int()
	garbage     []byte
	printing    = os.Getenv("PROBE_PRINTS") != ""
)

func keys(n int) map[string]int {
	m := map[string]int{}
	for i := range n {
		m[fmt.Sprint(i)] = i
	}
	return m
}

// sources lists what must repeat under one seed and differ under another.
var sources = map[string]func() any{
	"Init":       func() any { return drawnInInit },
	"MathRand":   func() any { return rand.Int() },
	"MathRandV2": func() any { return randv2.Int() },
	"CryptoRand": func() any { return cryptorand.Text() },
	"WallClock":  func() any { return time.Now().UnixNano() },
	"SmallMap":   func() any { return mapOrders(7) },
	"LargeMap":   func() any { return mapOrders(3000) },
	"Select":     selectOrder,
	"Schedule":   lockOrder,
}

func mapOrders(size int) (orders [][]string) {
	for range 8 {
		orders = append(orders, slices.Collect(maps.Keys(keys(size)))[:7])
	}
	return orders
}

func selectOrder() any {
	closed, order := make(chan int), ""
	close(closed)
	for range 40 {
		select {
		case <-closed:
			order += "a"
		case <-closed:
			order += "b"
		}
	}
	return order
}

func lockOrder() any {
	var mu sync.Mutex
	var wg sync.WaitGroup
	var order []int
	for id := range 20 {
		wg.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, id)
		})
	}
	wg.Wait()
	return order
}

// embedded is locked through a wrapper that only some builds keep as a frame.
type embedded struct{ sync.Mutex }

// everything uses all of Go's concurrency while the collector is busy.
func everything() {
	locker := sync.Locker(&embedded{})
	cond, table := sync.NewCond(locker), keys(40)
	a, b := make(chan int, 1), make(chan int)
	var rw sync.RWMutex
	pool := sync.Pool{New: func() any { return new(int) }}
	ticker := time.NewTicker(3 * time.Millisecond)

	worker := func() {
		next, stop := iter.Pull(maps.Keys(table))
		defer stop()
		lock := locker.Lock
		for round := range 300 {
			ctx, cancel := context.WithTimeout(context.Background(), time.Duration(rand.Intn(3))*time.Millisecond)
			got := -1
			select {
			case a <- round:
			case b <- round:
			case got = <-a:
			case got = <-b:
			case got = <-b: // with two cases on a channel, their order of arrival shows
				got++
			case <-ticker.C:
			case <-ctx.Done():
			}
			cancel()
			rw.RLock()
			runtime.Gosched()
			rw.RUnlock()

			lock()
			key, _ := next()
			reused := pool.Get().(*int)
			*reused++
			observe(got, key, *reused, time.Now().UnixNano())
			pool.Put(reused)
			garbage = make([]byte, 32<<10)
			if printing {
				log.Println(time.Now(), table, fmt.Sprintf("%v", ctx))
				fmt.Println(time.Since(time.Time{}))
			}
			if rand.Intn(20) == 0 {
				time.AfterFunc(time.Millisecond, func() { lock(); cond.Broadcast(); locker.Unlock() })
				cond.Wait()
			}
			locker.Unlock()
		}
	}
	sim.SetStalls(50, time.Millisecond)
	onNode("A", worker, worker, worker, worker, worker, worker)
}

// capacities grows a slice that never leaves the stack.
func capacities() {
	var grown []int
	for i := range 5 {
		grown = append(grown, i)
		observe(cap(grown))
	}
}

func pointerKeys() {
	seen := map[*[4]int]int{}
	// The size of the padding comes from outside the seed, as addresses do.
	for i := range 100 + os.Getpid()%1000 {
		seen[new([4]int)] = i
	}
	for _, i := range seen {
		observe(i)
	}
	sim.Fail("Planted", "any failure")
}
