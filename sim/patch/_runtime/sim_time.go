package runtime

import (
	"internal/abi"
	"unsafe"
)

const (
	simEpoch         = 1767225600e9 // 2026-01-01 00:00 UTC
	simMaxWallOffset = 50e6
	simMinSleep      = 1e6 // what the shortest sleep takes on an idle Linux machine
	simMaxJitter     = 100e3
	simForever       = 1 << 61 // far off, yet safe to scale by a clock's rate
)

// A simClock is a node's view of virtual time. It read base at the instant
// since, and gains drift parts in a million from then on.
type simClock struct {
	base, since int64
	drift       int64
	wallOffset  int64
}

func (c *simClock) read() int64 {
	elapsed := sim.now - c.since
	return c.base + elapsed + elapsed/1e6*c.drift + elapsed%1e6*c.drift/1e6
}

// instant returns a virtual time by which the clock will read local.
func (c *simClock) instant(local int64) int64 {
	wait := max(local-c.read(), 0)
	if c.drift == 0 || wait == 0 {
		return sim.now + wait
	}
	rate := 1e6 + c.drift
	return sim.now + min(wait/rate, simForever/1000000)*1e6 + wait%rate*1e6/rate + 2
}

func simNow() (sec int64, nsec int32, mono int64) {
	clock := &getg().sim.node.clock
	mono = clock.read()
	wall := simEpoch + clock.wallOffset + mono
	return wall / 1e9, int32(wall % 1e9), mono
}

// A simTimer wakes sleeper or, if that is nil, fires the time.Timer owner.
type simTimer struct {
	when   int64  // virtual time
	serial uint64 // orders timers of one instant
	index  int    // place in sim.timers, plus one; 0 if not there

	node    *simNode // whose clock it follows; nil for the simulator's own waits
	local   int64    // when it is due by that clock, before jitter
	overdue bool     // came due while its node's timers were held

	sleeper *g
	owner   *simTimeTimer
	quiet   int32 // for the goroutine that an AfterFunc starts
}

// A simTimeTimer is what package time takes for a Timer or a Ticker.
type simTimeTimer struct {
	timeTimer // isFake marks it as ours
	sim       simTimer
}

func simNewTimer(when, period int64, f func(any, uintptr, int64), arg any) *timeTimer {
	t := new(simTimeTimer)
	t.init, t.isFake, t.f, t.arg = true, true, f, arg
	t.isChan = efaceOf(&arg)._type.Kind() == abi.Chan
	t.sim.owner, t.sim.quiet = t, min(getg().sim.quiet, 1)
	simResetTimer(&t.timeTimer, when, period)
	return &t.timeTimer
}

// simStopTimer has the semantics of Go 1.23: no stale value can be received
// after it returns.
func simStopTimer(timer *timeTimer) (pending bool) {
	t := (*simTimeTimer)(unsafe.Pointer(timer))
	pending = t.sim.index != 0 || t.sim.overdue
	t.sim.disarm()
	return t.isChan && timerchandrain(t.hchan()) || pending
}

func simResetTimer(timer *timeTimer, when, period int64) (pending bool) {
	t := (*simTimeTimer)(unsafe.Pointer(timer))
	pending = simStopTimer(timer)
	simRaceTimerSet(t)
	t.period = period
	node := getg().sim.node
	t.sim.armOn(node, when-node.clock.read())
	return pending
}

func simSleep(ns int64, pc uintptr) {
	gp := getg()
	if ns <= 0 {
		simGosched(pc)
		return
	}
	gp.sim.wake.armOn(gp.sim.node, ns)
	gopark(nil, nil, waitReasonSleep, traceBlockSleep, 1)
}

// simPark waits for an exact instant, whatever the node's clock does.
func simPark(until int64) {
	wake := &getg().sim.wake
	wake.node = nil
	wake.arm(until)
	gopark(nil, nil, waitReasonSleep, traceBlockSleep, 1)
}

// armOn sets t to fire after wait on node's clock, a little late as real timers do.
func (t *simTimer) armOn(node *simNode, wait int64) {
	t.node, t.local = node, node.clock.read()
	if wait <= 0 {
		t.arm(sim.now)
		return
	}
	t.local += min(max(wait, simMinSleep), simForever)
	t.arm(node.clock.instant(t.local) + int64(node.jitter.next()%simMaxJitter))
}

// simAdvance moves the clock to the next timer and fires all that are then due.
func simAdvance() {
	if len(sim.timers) == 0 {
		fatal("all goroutines are asleep - deadlock!")
	}
	sim.now = max(sim.now, sim.timers[0].when)
	for len(sim.timers) > 0 && sim.timers[0].when <= sim.now {
		t := sim.timers[0]
		t.disarm()
		switch {
		case t.node != nil && t.node.crashed:
		case t.node != nil && t.node.timersHeld:
			t.overdue = true
			t.node.overdue = append(t.node.overdue, t)
		case t.sleeper != nil:
			casgstatus(t.sleeper, _Gwaiting, _Grunnable)
			simHold(t.sleeper)
		default:
			simFire(t.owner)
		}
	}
}

// simFire runs a timer's function on the system stack, as part of its node.
func simFire(t *simTimeTimer) {
	g0, node := getg(), t.sim.node
	g0.sim.node, g0.sim.quiet, sim.firing = node, 1, &t.sim
	simRaceFiring(g0)
	t.f(t.arg, 0, 0)
	g0.sim.node, g0.racectx, sim.firing = nil, 0, nil

	if t.period > 0 {
		late := node.clock.read() - t.sim.local
		t.sim.armOn(node, t.period-late%t.period)
	}
}

func (t *simTimer) arm(when int64) {
	t.disarm()
	sim.armed++
	t.when, t.serial = when, sim.armed
	sim.timers = append(sim.timers, t)
	t.settle(len(sim.timers) - 1)
}

func (t *simTimer) disarm() {
	t.overdue = false
	if t.index == 0 {
		return
	}
	hole, end := t.index-1, len(sim.timers)-1
	last := sim.timers[end]
	sim.timers[end] = nil
	sim.timers = sim.timers[:end]
	if t.index = 0; last != t {
		last.settle(hole)
	}
}

// settle puts t into the heap, starting from the free place hole.
func (t *simTimer) settle(hole int) {
	heap := sim.timers
	moveFrom := func(i int) {
		heap[hole], heap[i].index, hole = heap[i], hole+1, i
	}
	for hole > 0 && t.before(heap[(hole-1)/2]) {
		moveFrom((hole - 1) / 2)
	}
	for child := 2*hole + 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(t) {
			break
		}
		moveFrom(child)
	}
	heap[hole], t.index = t, hole+1
}

func (t *simTimer) before(other *simTimer) bool {
	return t.when < other.when || t.when == other.when && t.serial < other.serial
}
