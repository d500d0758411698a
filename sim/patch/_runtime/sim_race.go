package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// The race detector must see student code as it would in a real deployment.
// The simulator's own code therefore runs quietly: it adds no happens-before
// edge and cannot be reported. Every access and synchronization is filtered by
// address before it reaches the detector, so an empty range turns it all off.
var simRace struct {
	arenaStart, dataStart uintptr

	timerContext uintptr // has synchronized with nobody
	threads      int     // contexts made so far, which is how reports number goroutines
	threadNodes  []int32
}

func simRaceStart() {
	if raceenabled {
		simRace.arenaStart, simRace.dataStart = simRaceSetRange(0, 0)
		simRaceListen(true)
		simRace.timerContext = racegostart(0)
		// Go would make this one when a real timer first fires, and so renumber all later
		// contexts by the machine's load. Which races are seen depends on those numbers.
		getg().m.p.ptr().timers.raceCtx = racegostart(0)
	}
}

//go:nosplit
func simRaceListen(on bool) {
	switch {
	case !raceenabled || simRace.arenaStart == 0:
	case on:
		simRaceSetRange(simRace.arenaStart, simRace.dataStart)
	default:
		simRaceSetRange(^uintptr(0), ^uintptr(0))
	}
}

// SimEnter begins a quiet stretch.
func SimEnter() {
	getg().sim.quiet++
	simRaceListen(false)
}

// SimLeave ends one.
func SimLeave() {
	s := &getg().sim
	s.quiet--
	simRaceListen(s.quiet == 0)
}

// SimQuiet reports whether the caller is in a quiet stretch.
func SimQuiet() bool { return getg().sim.quiet > 0 }

// SimNoteAccess shows the detector one access from a quiet stretch that student
// code began.
func SimNoteAccess(addr unsafe.Pointer, size uintptr, write bool) {
	if !raceenabled || getg().sim.node.id == 0 {
		return
	}
	pc := sys.GetCallerPC()
	simRaceListen(true)
	if write {
		racewriterangepc(addr, size, pc, pc)
	} else {
		racereadrangepc(addr, size, pc, pc)
	}
	simRaceListen(!SimQuiet())
}

func simRaceAcquire(gp *g, addr unsafe.Pointer) {
	if raceenabled {
		simRaceListen(true)
		raceacquireg(gp, addr)
		simRaceListen(!SimQuiet())
	}
}

// simRaceSpawned runs just before the detector hears of gp.
func simRaceSpawned(gp *g) {
	if raceenabled {
		for len(simRace.threadNodes) <= simRace.threads {
			simRace.threadNodes = append(simRace.threadNodes, 0)
		}
		simRace.threadNodes[simRace.threads] = int32(gp.sim.node.id)
	}
}

// Setting a timer happens before what its firing wakes or starts, and that is
// the only edge a timer adds. Go's own timers share a context, through which
// everyone who waits for one synchronizes with everyone else.
func simRaceTimerSet(t *simTimeTimer) {
	if raceenabled {
		racereleasemerge(t.raceAddr())
	}
}

func simRaceFiring(g0 *g) {
	g0.racectx = simRace.timerContext
	simRaceListen(false)
}

func simRaceWoken(gp *g) {
	if raceenabled && sim.firing != nil {
		simRaceAcquire(gp, sim.firing.owner.raceAddr())
	}
}

// raceAddr is, for a channel, what a later receive acquires by itself.
func (t *simTimeTimer) raceAddr() unsafe.Pointer {
	if t.isChan {
		return chanbuf(t.hchan(), 0)
	}
	return unsafe.Pointer(t)
}
