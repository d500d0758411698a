package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// SimKernel implements simrt.Kernel, which documents its methods.
type SimKernel struct{}

func (SimKernel) Begin(seed uint64, abort func(cause string, value any)) {
	sim.choices, sim.abort = simStream(seed), abort
	sim.steps, sim.fingerprint = 0, 0
	// Package testing has started goroutines of its own, as many as its flags ask.
	sim.spawned = 1 << 8
	getg().sim.id = sim.spawned
}

func (SimKernel) Now() int64          { return sim.now }
func (SimKernel) Steps() uint64       { return sim.steps }
func (SimKernel) Fingerprint() uint64 { return sim.fingerprint }
func (SimKernel) Mix(value uint64)    { simMix(value) }

func (SimKernel) SetStalls(oneIn uint64, longest int64) {
	sim.stallOneIn, sim.stallMax = oneIn, longest
}

func (SimKernel) NewNode(seed uint64) int { return simNewNode(seed).id }
func (SimKernel) CurrentNode() int        { return getg().sim.node.id }
func (SimKernel) Crash(node int)          { sim.nodes[node].crashed = true }

func (SimKernel) SetPaused(id int, paused bool) {
	node := sim.nodes[id]
	node.paused = paused
	for !paused && !node.stopped.empty() {
		simHold(node.stopped.pop())
	}
}

func (SimKernel) SetTimersHeld(id int, held bool) {
	node := sim.nodes[id]
	if node.timersHeld = held; held {
		return
	}
	for _, t := range node.overdue {
		if t.overdue {
			t.arm(sim.now + int64(node.jitter.next()%simMaxJitter))
		}
	}
	node.overdue = nil
}

func (SimKernel) SetDrift(id int, partsPerMillion int64) {
	node := sim.nodes[id]
	clock := &node.clock
	clock.base, clock.since, clock.drift = clock.read(), sim.now, partsPerMillion
	for _, t := range append([]*simTimer(nil), sim.timers...) {
		if t.node == node {
			t.arm(clock.instant(t.local) + int64(node.jitter.next()%simMaxJitter))
		}
	}
}

func (SimKernel) Go(node int, f func()) {
	s := &getg().sim
	home, spin := s.node, s.spin
	s.node, s.spin = sim.nodes[node], simSpin{}
	newproc(*(**funcval)(unsafe.Pointer(&f)))
	s.node, s.spin = home, spin
}

func (SimKernel) GoOutside(f func()) {
	s := &getg().sim
	home := s.node
	s.node = nil
	go func() {
		SimEnter()
		f()
	}()
	s.node = home
}

func (SimKernel) Self() unsafe.Pointer { return unsafe.Pointer(getg()) }
func (SimKernel) Park(until int64)     { simPark(until) }

func (SimKernel) Wake(goroutine unsafe.Pointer, at int64) {
	if wake := &(*g)(goroutine).sim.wake; wake.index != 0 && at < wake.when {
		wake.arm(at)
	}
}

func (SimKernel) SwapQuiet(depth int32) int32 {
	s := &getg().sim
	s.quiet, depth = depth, s.quiet
	simRaceListen(s.quiet == 0)
	return depth
}

func (SimKernel) Release(addr unsafe.Pointer) {
	if raceenabled {
		simRaceListen(true)
		racereleasemerge(addr)
		simRaceListen(!SimQuiet())
	}
}

func (SimKernel) Acquire(addr unsafe.Pointer) { simRaceAcquire(getg(), addr) }

func (SimKernel) RaceThreadNode(thread int) int {
	if thread -= simFirstRaceThread; thread < 0 || thread >= len(simRace.threadNodes) {
		return 0
	}
	return int(simRace.threadNodes[thread])
}

// simFirstRaceThread is the number that reports give the first goroutine started.
const simFirstRaceThread = 1

func (SimKernel) LiveGoroutines() int { return sim.live }

func (SimKernel) IsStandardFile(file string) bool { return simStdFile(file) }

// SimGoroutine is identical to simrt.Goroutine.
type SimGoroutine = struct {
	ID           uint64
	Node         int
	Running      bool
	WaitingFor   string
	Stack        []uintptr
	StartedAt    uintptr
	LockHolder   uint64
	LockedAt     uintptr
	WaitingSince int64
}

func (SimKernel) Goroutines() []SimGoroutine {
	var all []SimGoroutine
	self, pc, sp := getg(), sys.GetCallerPC(), sys.GetCallerSP()
	// With one P, nobody else runs while this goroutine cannot be preempted.
	mp := acquirem()
	forEachGRace(func(gp *g) {
		if gp.sim.node == nil || gp.sim.node.crashed {
			return
		}
		info := SimGoroutine{ID: gp.sim.id, Node: gp.sim.node.id, Running: gp == sim.running.ptr(), StartedAt: gp.gopc}
		if readgstatus(gp)&^_Gscan == _Gwaiting {
			info.WaitingFor = gp.waitreason.String()
			if lock := gp.sim.awaited; lock != nil && gp.waitreason.isMutexWait() {
				info.LockHolder, info.LockedAt, info.WaitingSince = lock.goroutine, lock.pc, gp.sim.awaitedSince
			}
		}
		stack := make([]uintptr, 32)
		systemstack(func() {
			var u unwinder
			if gp == self {
				u.initAt(pc, sp, 0, gp, unwindSilentErrors)
			} else {
				u.init(gp, unwindSilentErrors)
			}
			info.Stack = stack[:tracebackPCs(&u, 0, stack)]
		})
		all = append(all, info)
	})
	releasem(mp)
	return all
}
