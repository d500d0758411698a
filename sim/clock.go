package sim

import (
	"slices"
	"sort"
	"time"
	"unsafe"
)

// Forever is an instant that no run reaches.
const Forever time.Duration = 1 << 60

// Now returns the virtual time since the run began. It is no node's clock.
func Now() time.Duration { return time.Duration(kernel.Now() - run.began) }

// Sleep blocks for exactly d of virtual time, whatever the node's clock does.
func Sleep(d time.Duration) { park(Now() + d) }

func park(until time.Duration) { kernel.Park(run.began + int64(until)) }

// SetStalls makes one in oneIn of the solution's synchronizing operations stall
// its goroutine for up to longest, as a busy machine would. 0 turns stalls off.
func SetStalls(oneIn int, longest time.Duration) { kernel.SetStalls(uint64(oneIn), int64(longest)) }

// A Signal wakes quiet goroutines. It has no memory, so a waiter checks its
// condition first. The zero value is ready for use.
type Signal struct {
	waiters []unsafe.Pointer
}

// WaitUntil blocks until the next notification, or at most until deadline.
func (s *Signal) WaitUntil(deadline time.Duration) {
	self := kernel.Self()
	s.waiters = append(s.waiters, self)
	park(deadline)
	i := slices.Index(s.waiters, self)
	s.waiters = slices.Delete(s.waiters, i, i+1)
}

// Notify wakes all who wait.
func (s *Signal) Notify() { s.NotifyAfter(0) }

// NotifyAfter wakes all who wait now, within d.
func (s *Signal) NotifyAfter(d time.Duration) {
	for _, waiter := range s.waiters {
		kernel.Wake(waiter, kernel.Now()+int64(d))
	}
}

type event struct {
	at time.Duration
	do func()
}

var agenda struct {
	events  []event // the next one last
	changed Signal
}

// After calls do in d of virtual time, outside any node. All such calls share a
// goroutine, so do must not block.
func After(d time.Duration, do func()) {
	at := Now() + d
	i := sort.Search(len(agenda.events), func(i int) bool { return agenda.events[i].at <= at })
	agenda.events = slices.Insert(agenda.events, i, event{at, do})
	agenda.changed.NotifyAfter(d)
}

func dispatchEvents() {
	for {
		last := len(agenda.events) - 1
		switch {
		case last < 0:
			agenda.changed.WaitUntil(Forever)
		case agenda.events[last].at > Now():
			agenda.changed.WaitUntil(agenda.events[last].at)
		default:
			next := agenda.events[last]
			agenda.events = slices.Delete(agenda.events, last, last+1)
			next.do()
		}
	}
}
