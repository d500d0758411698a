package runtime

import (
	"internal/abi"
	"internal/runtime/sys"
	"internal/stringslite"
)

// A goroutine that passes simSpinAllowance preemption points without the clock
// moving is charged simSpinCharge. The allowance halves after every
// simSpinPatience charges in a row: a long burst of work stays fast in virtual
// time, and an endless one becomes cheap in real time.
const (
	simSpinAllowance    = 1024
	simSpinMinAllowance = 4
	simSpinPatience     = 32
	simSpinCharge       = 1e6
)

// simFreeClockReads is how often a goroutine may read the clock between two
// steps before that counts as spinning. Print-outs stay far below it.
const simFreeClockReads = 10000

type simSpin struct {
	at      int64 // the instant that points counts
	points  uint32
	charges uint32

	readStep   uint64 // the step that clockReads counts
	clockReads uint32
}

// SimYield is a preemption point, if the call at pc is a student's. The
// standard library's own locking depends on the collector and on warm caches.
func SimYield(pc uintptr) {
	if gp := getg(); simPreemptible(gp, pc) {
		simPreempt(gp, 4)
	}
}

// SimYieldNow is a preemption point in the lab's own libraries.
func SimYieldNow() { SimYield(sys.GetCallerPC()) }

func simPreemptible(gp *g, pc uintptr) bool {
	return gp.sim.node != nil && gp.sim.quiet == 0 && gp.m.locks == 0 && simStudentCall(pc)
}

// simPreempt charges a spinning goroutine, or stalls it, or once in oneIn times
// lets the seed pick again.
func simPreempt(gp *g, oneIn uint64) {
	sim.steps++
	spin := &gp.sim.spin
	if spin.at != sim.now {
		*spin = simSpin{at: sim.now}
	}
	spin.points++
	switch {
	case spin.points > max(uint32(simSpinAllowance)>>(spin.charges/simSpinPatience), simSpinMinAllowance):
		simPark(sim.now + simSpinCharge)
		spin.at, spin.points = sim.now, 0
		spin.charges++
	case sim.stallOneIn != 0 && sim.choices.next()%sim.stallOneIn == 0:
		// Short stalls are as likely as long ones, on a logarithmic scale.
		limit := uint64(sim.stallMax) >> (sim.choices.next() % 8)
		simPark(sim.now + int64(sim.choices.next()%(limit+1)))
		spin.at = sim.now
	case sim.nready > 0 && sim.choices.next()%oneIn == 0:
		mcall(simRequeue)
	}
}

// simGosched reports whether it has dealt with a call of Gosched or Sleep(0).
func simGosched(pc uintptr) bool {
	gp := getg()
	if !simPreemptible(gp, pc) {
		return false
	}
	simPreempt(gp, 1)
	return true
}

// SimReadClock changes nothing, unless the caller is spinning on the clock.
func SimReadClock(pc uintptr) {
	gp := getg()
	if !simPreemptible(gp, pc) {
		return
	}
	spin := &gp.sim.spin
	if spin.readStep != sim.steps {
		spin.readStep, spin.clockReads = sim.steps, 0
	}
	if spin.clockReads++; spin.clockReads > simFreeClockReads {
		simPark(sim.now + simSpinCharge)
		spin.readStep, spin.clockReads = sim.steps, simFreeClockReads-simSpinMinAllowance
	}
}

// A SimHolder records who last took a lock, so that a deadlock can be named.
type SimHolder struct {
	goroutine uint64
	pc        uintptr
}

// SimLocking begins a Lock or RLock called from pc.
func SimLocking(lock *SimHolder, pc uintptr) {
	SimYield(pc)
	if s := &getg().sim; s.awaited == nil { // an RWMutex goes on to lock its Mutex
		s.awaited, s.awaitedSince = lock, sim.now
	}
}

// SimLocked ends what SimLocking began.
func SimLocked(lock *SimHolder, pc uintptr) {
	s := &getg().sim
	*lock = SimHolder{s.id, pc}
	if s.awaited == lock {
		s.awaited = nil
	}
}

type simSite struct {
	pc      uintptr
	student bool
	wrapper bool
}

var simSites [4096]simSite

// simStudentCall reports whether the call that returns to pc was written
// outside the standard library. It goes by the logical frame, so inlining and
// compiler-made wrappers, which differ between builds, change nothing.
func simStudentCall(pc uintptr) bool {
	site := simSiteAt(pc)
	if !site.wrapper {
		return site.student
	}
	// Unwinding elides wrappers. The hooked function is in the runtime or is the
	// first frame outside it; its caller is the one that counts.
	var pcs [8]uintptr
	n := callers(1, pcs[:])
	for i, caller := range pcs[:n] {
		if file, _ := simSource(caller); !stringslite.HasPrefix(file, simStdPrefix()+"runtime/") {
			return simSiteAt(caller).student || i+1 < n && simSiteAt(pcs[i+1]).student
		}
	}
	return false
}

func simSiteAt(pc uintptr) *simSite {
	site := &simSites[pc%uintptr(len(simSites))]
	if site.pc != pc {
		file, id := simSource(pc)
		*site = simSite{pc: pc, student: !simStdFile(file), wrapper: id == abi.FuncIDWrapper}
	}
	return site
}

func simSource(returnPC uintptr) (file string, id abi.FuncID) {
	unwinder, frame := newInlineUnwinder(findfunc(returnPC-1), returnPC-1)
	file, _ = unwinder.fileLine(frame)
	return file, unwinder.srcFunc(frame).funcID
}

func simStdFile(file string) bool {
	if prefix := simStdPrefix(); prefix != "" {
		return stringslite.HasPrefix(file, prefix)
	}
	// Under -trimpath a file is named by its import path.
	first, _, _ := stringslite.Cut(file, "/")
	return stringslite.IndexByte(first, '.') < 0
}

// simStdPrefix returns GOROOT/src/ as this binary spells it.
func simStdPrefix() string {
	file, _ := simSource(abi.FuncPCABIInternal(SimYield) + sys.PCQuantum)
	return stringslite.TrimSuffix(file, "runtime/sim_preempt.go")
}
