package sim

import (
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/sim/trace"
)

// sites remembers what a trace needs to know of each return address.
type sites map[uintptr]site

type site struct {
	place   string // if it is the solution's
	library bool   // it is labgob's or labrpc's
}

func (s sites) at(pc uintptr) site {
	found, known := s[pc]
	if !known {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		found.library = strings.HasPrefix(frame.Function, Module+"labgob.") || strings.HasPrefix(frame.Function, Module+"labrpc.")
		if inSolution(frame) && !isScaffolding(frame.File) {
			found.place = fmt.Sprintf("%s:%d in %s", path.Base(frame.File), frame.Line, shortName(frame.Function))
		}
		s[pc] = found
	}
	return found
}

// where returns the caller's innermost line of the solution, or "". withCaller adds the
// line that led there, for what a solution always does in the same function.
func (s sites) where(withCaller bool) (places string) {
	var stack [24]uintptr
	for _, pc := range stack[:runtime.Callers(3, stack[:])] {
		switch place := s.at(pc).place; {
		case place == "":
		case places != "":
			return places + ", from " + place
		case withCaller:
			places = place
		default:
			return place
		}
	}
	return places
}

// inLibrary reports whether one of the lab's libraries is nearer on the caller's
// stack than the solution.
func (s sites) inLibrary() bool {
	var stack [6]uintptr
	for _, pc := range stack[:runtime.Callers(3, stack[:])] {
		if site := s.at(pc); site.library || site.place != "" {
			return site.library
		}
	}
	return false
}

// isScaffolding reports whether a file of a lab's only passes calls along.
func isScaffolding(file string) bool {
	return strings.HasSuffix(file, "_test.go") || path.Base(file) == "persister.go"
}

// shortName returns a function's name without its package, receiver and type
// parameters. A function literal goes by the name of the function around it.
func shortName(function string) string {
	function = strings.ReplaceAll(function, "[...]", "")
	_, name, found := strings.Cut(function, ").")
	if !found {
		_, name, _ = strings.Cut(path.Base(function), ".")
	}
	for _, wrapper := range []string{".func", ".gowrap", ".deferwrap", "-range"} {
		name, _, _ = strings.Cut(name, wrapper)
	}
	return name
}

// waitingHandlers says where the handlers that have not returned are waiting.
func waitingHandlers() (story []Event) {
	counts := map[string]int{}
	for _, g := range kernel.Goroutines() {
		dispatches := func(pc uintptr) bool {
			return strings.HasSuffix(runtime.FuncForPC(pc).Name(), "labrpc.(*Server).Dispatch")
		}
		if frames := solutionFrames(g.Stack); len(frames) > 0 && slices.ContainsFunc(g.Stack, dispatches) {
			counts[fmt.Sprintf("of %s's handlers still %s at %s", nodeName(g.Node), activity(g), FormatFrame(frames[0]))]++
		}
	}
	for _, text := range slices.Sorted(maps.Keys(counts)) {
		story = append(story, Event{At: Now(), Weight: trace.Decisive, Text: fmt.Sprint(counts[text], " ", text)})
	}
	return story
}
