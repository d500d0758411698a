package explain

import (
	"regexp"
	"slices"

	"github.com/raftlab/raftlab/sim/runner"
)

// A Cause is failed runs that one report can stand for. It is never empty.
type Cause []*runner.Run

// Group sorts failed runs into causes, in order of first appearance.
func Group(failures []*runner.Run) (causes []Cause) {
	for _, run := range failures {
		key := Key(run)
		if i := slices.IndexFunc(causes, func(cause Cause) bool { return Key(cause[0]) == key }); i >= 0 {
			causes[i] = append(causes[i], run)
		} else {
			causes = append(causes, Cause{run})
		}
	}
	return causes
}

// site matches a frame of a stack in a failure's message.
var site = regexp.MustCompile(`(?m)^ +\S.*?([^/ ]+\.go:\d+) in `)

// Key is equal for failed runs that break one property, and at one line of the
// solution if they name any.
func Key(run *runner.Run) string {
	if match := site.FindStringSubmatch(run.Message); match != nil {
		return run.Property + " at " + match[1]
	}
	return run.Property
}
