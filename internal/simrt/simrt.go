// Package simrt is the bridge to the patched Go runtime of sim/patch.
//
// Only a run's child process has that runtime. In every other build Runtime is
// nil and the functions of this package do nothing.
//
// Code is either a student's, which the scheduler may preempt and the race
// detector watches, or quiet. The simulator's own code is quiet: it needs no
// locks, and it neither hides a student's race nor shows one of its own.
package simrt

import "unsafe"

// A Kernel controls the one simulation of a process. Times are nanoseconds of
// virtual time. Nodes are numbered from 1; node 0 runs package init and the test.
type Kernel interface {
	// Begin reseeds the scheduler and restarts the fingerprint. abort is called
	// on a goroutine that is about to end the process.
	Begin(seed uint64, abort func(cause string, value any))
	Now() int64
	// Steps counts the turns taken and the preemption points passed.
	Steps() uint64
	// Fingerprint is a hash of who ran when, and of all values given to Mix.
	Fingerprint() uint64
	Mix(value uint64)
	// SetStalls makes one in oneIn preemption points last up to longest. 0 is never.
	SetStalls(oneIn uint64, longest int64)

	NewNode(seed uint64) int
	CurrentNode() int
	Crash(node int)
	SetPaused(node int, paused bool)
	SetTimersHeld(node int, held bool)
	SetDrift(node int, partsPerMillion int64)

	// Go starts f on a node. The caller must be quiet, and so is f.
	Go(node int, f func())
	// GoOutside starts f quietly outside the simulation, in real time.
	GoOutside(f func())
	// Self names the calling goroutine for Wake.
	Self() unsafe.Pointer
	// Park blocks until an instant, which Wake can bring forward.
	Park(until int64)
	Wake(goroutine unsafe.Pointer, at int64)

	// SwapQuiet sets how many calls of Enter are open, and returns the old number.
	SwapQuiet(depth int32) int32
	// Release and Acquire show the race detector a happens-before edge.
	Release(addr unsafe.Pointer)
	Acquire(addr unsafe.Pointer)
	// RaceThreadNode returns the node of a goroutine as a race report numbers it.
	RaceThreadNode(thread int) int

	// Observe has printed called with each write to standard output or error, and
	// unlocking as student code ends a critical section. Both run quietly.
	Observe(printed func(text string), unlocking func())

	LiveGoroutines() int
	// Goroutines describes those of all nodes that have not crashed.
	Goroutines() []Goroutine
	// IsStandardFile reports whether a stack frame's file is the standard library's.
	IsStandardFile(file string) bool
}

// A Goroutine is a snapshot of one.
type Goroutine = struct {
	ID         uint64
	Node       int
	Running    bool   // has the turn
	WaitingFor string // the runtime's words; empty if it could run
	Stack      []uintptr
	StartedAt  uintptr

	// If it waits for a lock: who took that last and where, and when the wait began.
	LockHolder   uint64
	LockedAt     uintptr
	WaitingSince int64
}
