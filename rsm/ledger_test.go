package rsm_test

import (
	"fmt"
	"strconv"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/sim"
)

// The tests' service is a ledger: a numbered list of commands, no two the same.
type (
	command struct{ ID int }
	receipt struct{ ID, Line int }
)

// An audit is what all servers' ledgers have applied. It belongs to the test.
type audit struct {
	lines   []int // the command on each, as first applied; lines[0] is line 1
	lineOf  map[int]int
	refused map[int]bool
	// slowness, if not zero, is the longest that a ledger takes over one command.
	slowness time.Duration
	random   sim.Rand
}

// A ledger is one server's state machine. The audit knows what is on each line, so
// a count of lines is all the state that it needs. The race detector watches that.
type ledger struct {
	server *harness.Process
	audit  *audit
	lines  int
}

// quietly lets the solution's goroutine touch what belongs to the test.
func quietly(f func()) {
	simrt.Enter()
	defer simrt.Leave()
	f()
}

func (l *ledger) Apply(c command) receipt {
	l.lines++
	line := l.lines
	quietly(func() {
		// A crashed server runs on until its Kill ends, and believes saves that were lost.
		if l.server.Alive() {
			l.audit.applied(l.server.Machine.Name, line, c.ID)
		}
		if l.audit.slowness > 0 {
			sim.Sleep(l.audit.random.Between(0, l.audit.slowness))
		}
	})
	return receipt{c.ID, line}
}

func (l *ledger) Snapshot() (encode func() []byte) {
	lines := l.lines
	return func() []byte { return strconv.AppendInt(nil, int64(lines), 10) }
}

func (l *ledger) Restore(snapshot []byte) {
	lines, err := strconv.Atoi(string(snapshot))
	if err != nil {
		sim.Fail("Faithful Restore", "%s restored its machine from %q, which no machine had encoded.", l.server, snapshot)
	}
	if lines < l.lines {
		sim.Fail("Faithful Restore", "%s restored its machine to the state after %d commands, when it had applied %d.", l.server, lines, l.lines)
	}
	l.lines = lines
}

func (a *audit) applied(server string, line, id int) {
	switch first := a.lineOf[id]; {
	case id == 0:
		sim.Fail("Only Commands Are Applied", "%s gave its machine a command that nobody submitted.", server)
	case line <= len(a.lines) && a.lines[line-1] != id, first != 0 && first != line:
		sim.Fail("Replicas Agree", "%s applied command %d as its machine's command number %d. %s", server, id, line, a.describe(line, id))
	case first == 0:
		a.lines, a.lineOf[id] = append(a.lines, id), line
		sim.Count("commits", 1)
	}
	a.checkRefusal(id)
}

func (a *audit) describe(line, id int) string {
	if first := a.lineOf[id]; first != 0 {
		return fmt.Sprintf("It had been applied as number %d before, so this machine has skipped or repeated something.", first)
	}
	return fmt.Sprintf("Number %d had been command %d before.", line, a.lines[line-1])
}

func (a *audit) checkRefusal(id int) {
	if a.refused[id] && a.lineOf[id] != 0 {
		sim.Fail("Honest Errors", "Submit failed with ErrNotLeader for command %d, which was applied all the same. "+
			"Once Raft has taken a command, the only error is ErrUnknownOutcome.", id)
	}
}
