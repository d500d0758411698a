package sim

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// Limits that count the run's own steps, and so decide alike on every machine.
const (
	maxSteps      = 40_000_000
	maxGoroutines = 20_000
	maxSimulated  = 2 * time.Hour
	limitInterval = 20 * time.Millisecond
)

// Limits on real resources.
const (
	maxCPUPerStep    = time.Second
	maxCPUPerInstant = 30 * time.Second // a test's own computing, or goroutines that only start others
	maxHeap          = 256 << 20
	maxResident      = 2 << 30 // the race detector's shadow memory included
	maxStack         = 32 << 20
	watchInterval    = 20 * time.Millisecond

	idleWatchInterval = time.Second // while a stepped run waits
)

func checkWorkLimits() {
	switch {
	case kernel.LiveGoroutines() > maxGoroutines:
		Fail(PropertyWork, "more than %d goroutines are alive at once.%s", maxGoroutines, describeCommonestGoroutine())
	case kernel.Steps()-stepping.excused > maxSteps:
		Fail(PropertyWork, "the run took more than %d scheduling steps; look for a loop that never waits.%s",
			maxSteps, describeCommonestGoroutine())
	case Now() > maxSimulated:
		FailStuck(PropertyWork, "the run lasted more than %v of virtual time.", maxSimulated)
	}
	After(limitInterval, checkWorkLimits)
}

// startWatchdog guards, in real time, against what never reaches the scheduler.
// It counts CPU time, so neither a loaded machine nor a breakpoint sets it off.
func startWatchdog() {
	debug.SetMaxStack(maxStack)
	parent := os.Getppid()
	kernel.GoOutside(func() {
		var step, instant stagnation
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		// The first look is at once. The race detector sets a goroutine up at its first call,
		// and were that at some real time, it would change which races are seen.
		for ; ; time.Sleep(watchInterval) {
			if os.Getppid() != parent {
				syscall.Exit(1) // nobody is left to read the result
			}
			if stepping.waiting { // perhaps for hours, in which even watching adds up
				step, instant = stagnation{}, stagnation{}
				time.Sleep(idleWatchInterval)
				continue
			}
			if run.finishing {
				continue // packing a trace takes long, and takes no step
			}
			cpu, resident := resourceUse()
			if metrics.Read(heap); heap[0].Value.Uint64() > maxHeap || resident > maxResident {
				finish(NeedsReview, PropertyMemory, describeMemory())
			}
			inStep, inInstant := step.update(kernel.Steps(), cpu), instant.update(uint64(kernel.Now()), cpu)
			if inStep > maxCPUPerStep || inInstant > maxCPUPerInstant {
				reportEndlessLoop(inStep > maxCPUPerStep, inInstant > maxCPUPerInstant)
			}
		}
	})
}

// A stagnation measures the CPU time since a counter last changed.
type stagnation struct {
	counter uint64
	since   time.Duration
}

func (s *stagnation) update(counter uint64, cpu time.Duration) time.Duration {
	if counter != s.counter {
		s.counter, s.since = counter, cpu
	}
	return cpu - s.since
}

func reportEndlessLoop(noStep, noTime bool) {
	running := runningGoroutine()
	switch {
	case noStep && running.Node != 0:
		finish(Failed, PropertyEndlessLoop, fmt.Sprintf(
			"%s computed for %v without once locking, sleeping or using a channel:%s",
			nodeName(running.Node), maxCPUPerStep, formatStack(running)))
	case noTime:
		finish(NeedsReview, PropertyEndlessLoop, fmt.Sprintf(
			"%s computed for %v while no virtual time passed:%s",
			nodeName(running.Node), maxCPUPerInstant, formatStack(running)))
	}
}

// describeMemory names the place that holds the most, by the heap profile.
func describeMemory() string {
	message := fmt.Sprintf("the run outgrew %d MiB of live data or %d MiB of resident memory.", maxHeap>>20, maxResident>>20)
	count, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, count+16)
	count, _ = runtime.MemProfile(records, false)
	var largest runtime.MemProfileRecord
	for _, record := range records[:min(count, len(records))] {
		if record.InUseBytes() > largest.InUseBytes() {
			largest = record
		}
	}
	return message + " Most was allocated here:" + formatFrames(solutionFrames(largest.Stack()))
}
