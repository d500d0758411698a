package sim

import (
	"runtime"

	"github.com/raftlab/raftlab/sim/trace"
)

// DebuggerStop is where a debugger sets its first breakpoint. Its arguments say how
// to reach the solution's code from there: by running on to the function named
// handler, or else by stepping out to file. Once the run has ended there is no
// stepping out, and the debugger can only look at that frame.
func DebuggerStop(handler, file string, ended bool) {}

// A debuggerStop turns the chosen event into a moment in the solution's code.
type debuggerStop struct {
	message int // has arrived, but no goroutine has taken it in yet
}

func (d *debuggerStop) atEvent(event trace.Event) {
	if event.Kind == trace.Deliver {
		d.message = event.Message
	} else if event.Kind != trace.End {
		stopDebugger("", false)
	}
}

func (d *debuggerStop) atHandling(message int, handler string) {
	if message == d.message {
		stopDebugger(handler, false)
	}
}

func stopDebugger(handler string, ended bool) {
	var stack [64]uintptr
	var file string
	if frames := solutionFrames(stack[:runtime.Callers(1, stack[:])]); len(frames) > 0 {
		file = frames[0].File
	}
	DebuggerStop(handler, file, ended)
}
