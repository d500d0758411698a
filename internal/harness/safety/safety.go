// Package safety checks those of Raft's safety properties (Figure 3 of the paper)
// that show from outside, in what GetState and Start return and what arrives on
// applyCh. There is one checker a property. Each is told what was seen, as it is
// seen, and returns a Violation or nil. Their zero values are ready for use.
package safety

import "fmt"

// A Violation is a broken property with the evidence for it.
type Violation struct {
	Property string
	Evidence string
}

func violation(property, format string, args ...any) *Violation {
	return &Violation{property, fmt.Sprintf(format, args...)}
}

// A Command is one that the test gave to Start. No two calls get the same.
type Command int

// Internal stands for anything else at an index: a no-op or a configuration,
// whether it was delivered or skipped.
const Internal Command = 0

func (c Command) String() string {
	if c == Internal {
		return "no command of the test's"
	}
	return fmt.Sprintf("command %d", int(c))
}

// A Slot is where Start says that a command will be if it commits.
type Slot struct{ Index, Term int }
