package runtime

import "internal/strconv"

// sim is the one simulation of this process. Exactly one of its goroutines has
// the turn and is visible to Go's scheduler; the others are blocked or wait in
// ready. The collector, time slices and system calls can delay that goroutine
// but cannot let another pass it. GOMAXPROCS is 1, so sim needs no lock.
var sim struct {
	running guintptr   // has the turn
	ready   []guintptr // ready[:nready] want it; there is room for every live goroutine
	nready  int
	live    int
	spawned uint64

	now    int64
	timers []*simTimer // a min-heap
	armed  uint64      // timers armed so far
	firing *simTimer

	nodes []*simNode

	seed        uint64
	choices     simStream
	steps       uint64 // turns taken and preemption points passed
	fingerprint uint64

	stallOneIn uint64
	stallMax   int64

	mapStep, mapRanges uint64 // range loops over maps begun during step mapStep

	abort func(cause string, value any)
	// gosched is simGosched. The runtime calls Gosched where write barriers are
	// banned, and the compiler cannot tell that simGosched then does nothing.
	gosched func(pc uintptr) bool
}

// simG is the simulation's part of a goroutine.
type simG struct {
	node    *simNode // nil outside the simulation
	id      uint64
	quiet   int32 // > 0 in the simulator's own code: no preemption, no race detection
	blocked bool  // gave up the turn, so must not reach a run queue when woken
	wake    simTimer
	spin    simSpin

	awaited      *SimHolder // the lock it is waiting for
	awaitedSince int64
}

// A simNode is a simulated process.
type simNode struct {
	id         int
	crashed    bool
	paused     bool
	timersHeld bool
	stopped    gQueue      // became ready while paused
	overdue    []*simTimer // came due while held
	clock      simClock
	random     simStream // math/rand, crypto/rand and select
	jitter     simStream
}

// simStart runs before any package's init, which may already read the clock,
// draw random numbers and start goroutines.
func simStart() {
	seed, err := strconv.ParseUint(gogetenv("RAFTLAB_SEED"), 10, 64)
	if err != nil || gomaxprocs != 1 {
		fatal("this program is a simulated run: start it with go test or raftlab")
	}
	// Starting a worker later would block on a channel and so pass the turn.
	gcBgMarkStartWorkers()
	// Each call gets a new goroutine, which would outgrow Go's first stack twice.
	startingStackSize, debug.adaptivestackstart = 8<<10, 0
	sim.seed, sim.choices, sim.now = seed, simStream(seed), 1
	sim.gosched = simGosched
	simRaceStart()
	gp := getg()
	simAdopt(gp, simNewNode(^seed))
	sim.running.set(gp)
}

func simNewNode(seed uint64) *simNode {
	stream := simStream(seed)
	node := &simNode{id: len(sim.nodes), random: simStream(stream.next()), jitter: simStream(stream.next())}
	node.clock.wallOffset = int64(stream.next() % simMaxWallOffset)
	sim.nodes = append(sim.nodes, node)
	return node
}

func simAdopt(gp *g, node *simNode) {
	sim.spawned++
	gp.sim = simG{node: node, id: sim.spawned}
	gp.sim.wake.sleeper = gp
	if sim.live++; sim.live > len(sim.ready) {
		sim.ready = append(sim.ready, make([]guintptr, sim.live+64)...)
	}
}

// simSpawned makes a new goroutine part of its parent's node.
func simSpawned(child, parent *g, parked bool) {
	if parent.sim.node == nil || isSystemGoroutine(child, false) {
		return
	}
	simAdopt(child, parent.sim.node)
	child.sim.blocked = !parked // a coroutine runs on its caller's turn
	child.sim.spin = parent.sim.spin
	child.sim.quiet = min(parent.sim.quiet, 1)
	if sim.firing != nil {
		child.sim.quiet = sim.firing.quiet
	}
	simRaceSpawned(child)
}

func simDestroyed(gp *g) {
	if gp.sim.node != nil {
		sim.live--
	}
	gp.sim = simG{}
}

// simHold keeps a woken goroutine away from Go's scheduler.
func simHold(gp *g) bool {
	if !gp.sim.blocked {
		return false
	}
	simRaceWoken(gp)
	sim.ready[sim.nready].set(gp)
	sim.nready++
	return true
}

// simParked passes the turn if gp waits for another goroutine or for time. A
// wait for the collector or for I/O keeps the turn.
func simParked(gp *g) {
	if gp.sim.node == nil {
		return
	}
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonChanReceiveNilChan, waitReasonChanSend, waitReasonChanSendNilChan,
		waitReasonSelect, waitReasonSelectNoCases, waitReasonSleep, waitReasonSyncCondWait,
		waitReasonSyncMutexLock, waitReasonSyncRWMutexLock, waitReasonSyncRWMutexRLock,
		waitReasonSyncWaitGroupWait:
		gp.sim.blocked = true
		simPassTurn()
	}
}

// simRequeue is called through mcall to put gp back among the ready.
func simRequeue(gp *g) {
	casgstatus(gp, _Grunning, _Grunnable)
	dropg()
	gp.sim.blocked = true
	simHold(gp)
	simPassTurn()
}

// simPassTurn runs a goroutine that the seed picks. It does not return.
func simPassTurn() {
	gp := simPick()
	gp.sim.blocked = false
	sim.running.set(gp)
	sim.steps++
	simMix(uint64(sim.now) ^ gp.sim.id<<44)

	mp := getg().m
	if !mp.p.ptr().preempt && mp.lockedg == 0 && gp.lockedm == 0 {
		execute(gp, true)
	}
	// The slow way lets the collector and the watchdog run.
	runqput(mp.p.ptr(), gp, false)
	schedule()
}

// simPick moves the clock on for as long as nobody can run.
func simPick() *g {
	for {
		for sim.nready == 0 {
			simAdvance()
		}
		i := 0
		if sim.nready > 1 {
			i = int(sim.choices.next() % uint64(sim.nready))
		}
		gp := sim.ready[i].ptr()
		sim.nready--
		sim.ready[i] = sim.ready[sim.nready]

		switch node := gp.sim.node; {
		case node.crashed:
			sim.live--
		case node.paused:
			node.stopped.pushBack(gp)
		default:
			return gp
		}
	}
}

func simMix(value uint64) {
	stream := simStream(sim.fingerprint ^ value)
	sim.fingerprint = stream.next()
}

// SimAbort reports that the calling goroutine is about to end the process.
func SimAbort(cause string, value any) {
	if gp := getg(); gp.sim.node != nil && sim.abort != nil && gp.m.locks == 0 {
		sim.abort(cause, value)
	}
}
