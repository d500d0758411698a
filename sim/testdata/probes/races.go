package probes

import (
	"fmt"
	"log"
	"log/slog"
	"math/rand"
	"sync"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

type Payload struct{ Items []int }

// covers lists things that both sides of a race may do without ordering them.
var covers = map[string]func(){
	"Nothing":   func() {},
	"After":     func() { <-time.After(time.Millisecond) },
	"AfterFunc": func() { done := make(chan int); time.AfterFunc(1, func() { close(done) }); <-done },
	"Sprintf":   func() { _ = fmt.Sprintf("%d %v", 1, time.Now()) },
	"Println":   func() { fmt.Println("a print-out") },
	"Log":       func() { log.Printf("a print-out") },
	"Slog":      func() { slog.Info("a print-out") },
	"Rand":      func() { rand.Int() },
	"Labgob":    func() { _, _ = labgob.Append(nil, Payload{[]int{1}}) },
	"Save":      func() { disk.Save([]byte("state"), nil) },
	"Call":      func() { echoEnd.Call("Echo.Echo", 1, new(int)) },
}

var (
	disk    sim.Disk
	echoEnd *labrpc.ClientEnd
	shared  int
)

type Echo struct{ calls int }

func (e *Echo) Echo(n int, reply *int) { *reply = n }

func (e *Echo) Count(_ int, reply *int) {
	e.calls++ // site: RacingHandlers
}

func serveEcho() {
	network := simnet.New()
	server := network.AddHost("server")
	server.Listen(sim.NewNode("server"), labrpc.NewServer(&Echo{}))
	echoEnd = network.AddHost("client").Dial(server)
}

func coveredRace(cover func()) {
	serveEcho()
	onNode("A", func() {
		shared++
		cover()
	}, func() {
		time.Sleep(time.Second)
		cover()
		shared++ // site: Race
	})
}

func racingHandlers() {
	serveEcho()
	onNode("A", func() {
		echoEnd.Call("Echo.Count", 1, new(int))
		echoEnd.Call("Echo.Count", 1, new(int))
	})
}

func racingEncoder() {
	serveEcho()
	items := []int{1, 2, 3}
	onNode("A", func() { _, _ = labgob.Append(nil, Payload{items}) }, func() {
		time.Sleep(time.Second)
		items[1] = 0 // site: RacingEncoder
	})
}

func racingMap() {
	values := map[string]int{"key": 1}
	onNode("A", func() {
		values["key"] = 2 // site: RacingMap
	}, func() {
		time.Sleep(time.Second)
		shared = values["key"] // site: RacingMap
	})
}

func raceBetweenNodes() {
	for i := range 40 { // reports number goroutines, and these numbers must be right
		onNode(fmt.Sprint("other", i), func() {})
	}
	bump := func() {
		shared++ // site: RaceBetweenNodes
	}
	onNode("A", bump)
	onNode("B", bump)
}

// noRace orders its accesses in each way that Go allows, and uses all the covers.
func noRace() {
	serveEcho()
	var mu sync.Mutex
	var byLock, byTimer, byFunc int
	timer := time.NewTimer(time.Hour)
	useAll := func() {
		for _, cover := range covers {
			cover()
			mu.Lock()
			byLock++
			mu.Unlock()
		}
	}
	onNode("A", useAll, useAll, useAll, func() {
		time.Sleep(time.Second)
		byTimer++
		timer.Reset(time.Second)
		byFunc++
		time.AfterFunc(time.Millisecond, func() { byFunc++ })
	}, func() {
		<-timer.C
		byTimer++
	})
}

// Calls through these are not inlined, so the objects are on the heap and labrpc allocates its own.
var (
	newEnd = labrpc.EndOf
	ownEnd = func() *labrpc.ClientEnd { return new(labrpc.ClientEnd) }
)

// reusedMemory has labrpc allocate where another goroutine's garbage was.
func reusedMemory() {
	const objects = 200_000
	onNode("A", func() {
		for range objects {
			*ownEnd() = labrpc.ClientEnd{}
		}
		time.Sleep(2 * time.Second)
	}, func() {
		time.Sleep(time.Second)
		for range objects {
			*newEnd(nil) = labrpc.ClientEnd{}
		}
	})
}
