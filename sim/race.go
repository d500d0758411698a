package sim

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// SharedVariableNote begins the note on a race between nodes.
const SharedVariableNote = "Two servers share a package-level variable without a lock."

// A raceAccess is one side of a data race.
type raceAccess struct {
	kind   string // such as "Previous write"
	node   int
	frames []runtime.Frame
}

// reportRaces reads what the race detector has logged. A race within a node
// fails the run, and comes first as the likely cause of any other failure. A
// race between nodes would not exist on real machines, so it is only noted.
func reportRaces(result *Result) {
	found := racesFound()
	log, _ := os.ReadFile(raceLog) // the detector makes the file for its first report
	reports := strings.Split(string(log), "WARNING: DATA RACE")[1:]
	if len(reports) < found {
		result.Verdict, result.Property = Failed, PropertyDataRace
		result.Message = "The race detector found a data race, but its report is gone. Does the solution delete files or change its folder?"
	}
	for _, report := range reports {
		sides := parseRace(report)
		if len(sides) == 2 && sides[0].node != sides[1].node && sides[0].node != 0 && sides[1].node != 0 {
			result.Notes = append(result.Notes, SharedVariableNote+
				" Real machines would not share it, so this fails nothing."+formatFrames(sides[0].innermost()))
			continue
		}
		message := "WARNING: DATA RACE. Nothing orders these two accesses:"
		for _, side := range sides {
			message += fmt.Sprintf("\n%s on %s:%s", side.kind, nodeName(side.node), formatFrames(side.frames))
		}
		if result.Broke() {
			message += fmt.Sprintf("\nThe run also failed otherwise (%s): %s", result.Property, result.Message)
		}
		result.Verdict, result.Property, result.Message = Failed, PropertyDataRace, message
		return
	}
}

// raceLog is fixed before the solution can change the working directory.
var raceLog = func() string {
	dir, _ := os.Getwd()
	return fmt.Sprintf("%s/%s.%d", dir, RaceLogName, os.Getpid())
}()

func (a raceAccess) innermost() []runtime.Frame { return a.frames[:min(len(a.frames), 1)] }

var accessHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([\w ]+) at 0x\w+ by (?:main goroutine|goroutine (\d+)):`)
})

func parseRace(report string) (sides []raceAccess) {
	for paragraph := range strings.SplitSeq(report, "\n\n") {
		heading := accessHeading().FindStringSubmatch(paragraph)
		if heading == nil {
			continue
		}
		thread, _ := strconv.Atoi(heading[2]) // the main goroutine is 0
		side := raceAccess{kind: heading[1], node: kernel.RaceThreadNode(thread)}
		side.frames = ParseFrames(paragraph)
		if slices.ContainsFunc(side.frames, inSolution) { // not so where a handler's reply is encoded
			side.frames = slices.DeleteFunc(side.frames, func(frame runtime.Frame) bool { return !inSolution(frame) })
		}
		sides = append(sides, side)
	}
	return sides
}

var printedFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^ *(\S+)\([^()\n]*\)\n\s+(.+\.go):(\d+)`)
})

// ParseFrames reads a stack as the runtime or the race detector prints it.
func ParseFrames(text string) (frames []runtime.Frame) {
	for _, match := range printedFrame().FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(match[3])
		frames = append(frames, runtime.Frame{Function: match[1], File: match[2], Line: line})
	}
	return frames
}
