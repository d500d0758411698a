package sim

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/simrt"
)

const (
	maxFramesShown = 6
	maxWaitsShown  = 4
	longLockWait   = time.Second
)

// Module is the import path that all of the lab's packages share.
const Module = "github.com/raftlab/raftlab/"

// IsMachinery reports whether a file, named from the module's root, belongs to the
// simulator or the harness and not to a solution or a scenario.
func IsMachinery(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return slices.Contains([]string{"sim", "labrpc", "labgob", "internal"}, top) && !strings.Contains(file, "/testdata/")
}

func inSolution(frame runtime.Frame) bool {
	_, self, _, _ := runtime.Caller(0)
	root := path.Dir(path.Dir(self)) + "/"
	return frame.Function != "" && !kernel.IsStandardFile(frame.File) && !IsMachinery(strings.TrimPrefix(frame.File, root))
}

// solutionFrames leaves out the standard library and the machinery.
func solutionFrames(stack []uintptr) (kept []runtime.Frame) {
	frames := runtime.CallersFrames(stack)
	for more := len(stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if inSolution(frame) {
			kept = append(kept, frame)
		}
	}
	return kept
}

// FormatFrame returns a frame as file, line and function.
func FormatFrame(frame runtime.Frame) string {
	return fmt.Sprintf("%s:%d in %s", frame.File, frame.Line, path.Base(frame.Function))
}

func formatFrames(frames []runtime.Frame) (text string) {
	for _, frame := range frames[:min(len(frames), maxFramesShown)] {
		text += "\n    " + FormatFrame(frame)
	}
	return text
}

func formatStack(g simrt.Goroutine) string {
	text := formatFrames(solutionFrames(g.Stack))
	for _, frame := range solutionFrames([]uintptr{g.StartedAt}) {
		text += "\n    started at " + FormatFrame(frame)
	}
	return text
}

// place returns the innermost line of the solution on a stack.
func place(stack ...uintptr) string {
	if frames := solutionFrames(stack); len(frames) > 0 {
		return FormatFrame(frames[0])
	}
	return "a line outside the solution"
}

func runningGoroutine() simrt.Goroutine {
	all := kernel.Goroutines()
	if i := slices.IndexFunc(all, func(g simrt.Goroutine) bool { return g.Running }); i >= 0 {
		return all[i]
	}
	return simrt.Goroutine{}
}

func describeCommonestGoroutine() string {
	counts := map[uintptr]int{}
	var commonest simrt.Goroutine
	for _, g := range kernel.Goroutines() {
		if counts[g.StartedAt]++; counts[g.StartedAt] >= counts[commonest.StartedAt] && g.Node != 0 {
			commonest = g
		}
	}
	return fmt.Sprintf(" %d goroutines are like this one of %s:%s",
		counts[commonest.StartedAt], nodeName(commonest.Node), formatStack(commonest))
}

// describeLockWaits says, for each lock that has been awaited for long, who
// waits and who holds it. It is a deadlock if a holder has ended or is itself
// stuck: on a lock, or on a channel or WaitGroup with no timeout.
func describeLockWaits() (text string, deadlock bool) {
	all := kernel.Goroutines()
	slices.SortFunc(all, func(a, b simrt.Goroutine) int { return int(a.WaitingSince - b.WaitingSince) })
	described := map[[2]uint64]bool{}
	for _, waiter := range all {
		lock := [2]uint64{waiter.LockHolder, uint64(waiter.LockedAt)}
		if waiter.LockedAt == 0 || time.Duration(kernel.Now()-waiter.WaitingSince) < longLockWait ||
			nodes[waiter.Node].paused || described[lock] || len(described) == maxWaitsShown {
			continue
		}
		described[lock] = true
		text += fmt.Sprintf("\n%s waits for a lock at %s\n    which was taken at %s\n    by ",
			nodeName(waiter.Node), place(waiter.Stack...), place(waiter.LockedAt))

		i := slices.IndexFunc(all, func(g simrt.Goroutine) bool { return g.ID == waiter.LockHolder })
		switch {
		case i < 0:
			text, deadlock = text+"a goroutine that ended without unlocking", true
		case all[i].ID == waiter.ID:
			text, deadlock = text+"the same goroutine", true
		default:
			holder := all[i]
			deadlock = deadlock || holder.WaitingFor != "sleep" && holder.WaitingFor != "select" && holder.WaitingFor != ""
			text += fmt.Sprintf("a goroutine now %s at %s", activity(holder), place(holder.Stack...))
		}
	}
	return text, deadlock
}

func activity(g simrt.Goroutine) string {
	switch g.WaitingFor {
	case "":
		return "running"
	case "sleep":
		return "sleeping or awaiting a reply"
	}
	return "blocked (" + g.WaitingFor + ")"
}
