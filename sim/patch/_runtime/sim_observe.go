package runtime

// simObserver hears of a traced run's print-outs and critical sections. It is
// called quietly, so it cannot change the run.
var simObserver struct {
	printed   func(text string)
	unlocking func()
	// flush is simFlushLine. The runtime prints where write barriers are banned,
	// and the compiler cannot tell that it is not called there.
	flush func(used int)

	line [512]byte // what print or println has written so far
	used int
}

func (SimKernel) Observe(printed func(text string), unlocking func()) {
	simObserver.printed, simObserver.unlocking, simObserver.flush = printed, unlocking, simFlushLine
}

// SimPrinted is called quietly with what goes to standard output or error.
func SimPrinted(text []byte) {
	if simObserver.printed != nil && getg().sim.node != nil {
		simObserver.printed(string(text))
	}
}

// simPrintPiece and simPrintEnd do the same for the built-in print and println,
// which write in pieces and under a lock.
func simPrintPiece(text []byte) {
	if simObserver.printed != nil {
		simObserver.used += copy(simObserver.line[simObserver.used:], text)
	}
}

func simPrintEnd() {
	gp, used := getg(), simObserver.used
	if used == 0 || gp.m.printlock > 0 {
		return
	}
	simObserver.used = 0
	if gp == gp.m.curg && gp.sim.node != nil && gp.sim.quiet == 0 && gp.m.locks == 0 && gp.m.dying == 0 && gp.m.mallocing == 0 {
		simObserver.flush(used)
	}
}

func simFlushLine(used int) {
	SimEnter()
	SimPrinted(simObserver.line[:used])
	SimLeave()
}

// SimUnlocking is called from pc as a critical section ends.
func SimUnlocking(pc uintptr) {
	if simObserver.unlocking != nil && simPreemptible(getg(), pc) {
		SimEnter()
		simObserver.unlocking()
		SimLeave()
	}
}
