package safety

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/raftlab/raftlab/internal/harness/history"
	models "github.com/raftlab/raftlab/porcupine-models"
)

// LinearizableReads checks reads of a register that every command overwrites. A
// write takes effect when it is first applied, as nobody can see it sooner and
// anybody may from then on. A read sees the last command up to the index that Raft
// gave it.
type LinearizableReads struct {
	history *history.Recorder[access, view]
	now     func() time.Duration
	writes  []write // in the order of the log
	stale   string  // about the first read that missed a write, for the report
}

type write struct {
	command Command
	index   int
}

// An access is a write, or else a read that is described.
type access struct {
	write
	read string
}

// A view is the index that a read was given, and the last write up to there.
type view struct {
	index int
	sees  write
}

var register = models.Model[write, access, view]{
	Init: func() write { return write{} },
	Step: func(last write, a access, v *view) (write, bool) {
		if a.read == "" {
			return a.write, true
		}
		return last, v == nil || v.sees == last
	},
	Equal:    func(a, b write) bool { return a == b },
	ReadOnly: func(a access) bool { return a.read != "" },
	DescribeOperation: func(a access, v *view) string {
		switch {
		case a.read == "":
			return fmt.Sprintf("%v is applied at index %d", a.command, a.index)
		case v == nil:
			return a.read
		}
		return fmt.Sprintf("%s -> index %d", a.read, v.index)
	},
	DescribeState: func(last write) string { return fmt.Sprintf("the log applied up to index %d", last.index) },
}

// NewLinearizableReads returns a checker that reads now only for its reports.
func NewLinearizableReads(now func() time.Duration) *LinearizableReads {
	return &LinearizableReads{history: history.NewRecorder[access, view](now), now: now, writes: []write{{}}}
}

// Wrote records that a command has just been applied for the first time.
func (l *LinearizableReads) Wrote(command Command, index int) {
	w := write{command, index}
	l.writes = append(l.writes, w)
	l.history.Begin(0, access{write: w})(view{})
}

// Begin records that a client, whose number is not 0, begins a read. Call answered
// once the read's server has applied the index that Raft returned.
func (l *LinearizableReads) Begin(client int, read string) (answered func(index int)) {
	returned := l.history.Begin(client, access{read: read})
	due, began := l.writes[len(l.writes)-1], l.now()
	return func(index int) {
		if index < due.index && l.stale == "" {
			l.stale = fmt.Sprintf("%s, called at %.3fs, returned index %d, but %v had already been applied at index %d.",
				read, began.Seconds(), index, due.command, due.index)
		}
		next := sort.Search(len(l.writes), func(i int) bool { return l.writes[i].index > max(index, 0) })
		returned(view{index, l.writes[next-1]})
	}
}

// Check searches for an order that explains all that was read. If there is none, it
// may also return a view of the history up to the conflict.
func (l *LinearizableReads) Check() (*Violation, *history.View) {
	result := history.Check(register, l.history.Operations(), history.DefaultSteps)
	if result.Verdict == history.Linearizable {
		return nil, nil
	}
	return violation("Linearizable Reads", "%s", cmp.Or(l.stale, result.Report)), result.View
}
