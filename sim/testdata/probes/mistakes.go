package probes

import (
	"fmt"
	"log"
	"os"
	"sync"
	"syscall"
	"time"
)

// mistakes lists programs that must fail their run, and no other.
var mistakes = map[string]func(){
	"Panic": func() {
		var log []int
		_ = log[len(os.Args)] // site: Panic
	},
	"Fatal": func() {
		log.Fatalf("giving up") // site: Fatal
	},
	"ExitZero": func() {
		fmt.Println("PASS")
		os.Exit(0) // site: ExitZero
	},
	"RawExit": func() { syscall.Exit(0) },
	"DoubleUnlock": func() {
		var mu sync.Mutex
		mu.Unlock() // site: DoubleUnlock
	},
	"Recursion": func() { recurse() },
	"Relock": func() {
		var mu sync.Mutex
		mu.Lock() // site: Relock
		mu.Lock() // site: Relock
	},
	"LockCycle": func() {
		var a, b sync.RWMutex
		a.Lock() // site: LockCycle
		go func() {
			b.Lock()  // site: LockCycle
			a.RLock() // site: LockCycle
		}()
		time.Sleep(time.Second)
		b.Lock() // site: LockCycle
	},
	"EndlessLoop": func() {
		for shared == 0 { // site: EndlessLoop
		}
	},
	"Allocation": func() {
		var kept [][]byte
		for {
			kept = append(kept, make([]byte, 1<<20)) // site: Allocation
			time.Sleep(time.Millisecond)
		}
	},
	"Goroutines": func() {
		for range 100_000 {
			go func() { <-never }() // site: Goroutines
			time.Sleep(0)
		}
	},
	"Hang": func() {
		_ = os.WriteFile(os.Getenv("PROBE_PID_FILE"), fmt.Append(nil, os.Getpid()), 0o644)
		var pipe [2]int
		for _ = syscall.Pipe(pipe[:]); ; {
			_, _ = syscall.Read(pipe[0], make([]byte, 1))
		}
	},
}

func recurse() int { return recurse() + 1 } // site: Recursion
