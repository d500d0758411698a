package sim

import (
	"runtime"

	"github.com/raftlab/raftlab/sim/trace"
)

// DebuggerStop is where a debugger sets its first breakpoint. To reach the
// solution's code it then runs to the function named handler, if there is one, and
// otherwise steps out of so many frames.
//
//go:noinline
func DebuggerStop(handler string, frames int) {}

// A debuggerStop turns the chosen event into a moment in the solution's code.
type debuggerStop struct {
	message int // has arrived, but no goroutine has taken it in yet
	done    bool
}

func (d *debuggerStop) atEvent(event trace.Event) {
	if event.Kind == trace.Deliver {
		d.message = event.Message
		return
	}
	d.stop("")
}

func (d *debuggerStop) atHandling(message int, handler string) {
	if message == d.message {
		d.stop(handler)
	}
}

func (d *debuggerStop) atEnd() { d.stop("") }

func (d *debuggerStop) stop(handler string) {
	if d.done {
		return
	}
	d.done = true
	var stack [64]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	for depth, more := 1, true; more; depth++ {
		var frame runtime.Frame
		if frame, more = frames.Next(); inSolution(frame) {
			DebuggerStop(handler, depth)
			return
		}
	}
	DebuggerStop(handler, 0)
}
