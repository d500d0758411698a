package safety

import (
	"fmt"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
)

// LinearizableReads checks reads of a register that every command overwrites. A
// write lasts from its Start until some server applies it. A read returns the
// last command at or before the index that Raft gave it.
type LinearizableReads struct {
	clock  Moment
	writes []write // in the order of the log
	reads  []Read
}

// A Moment is a place in the order of events. No two are equal, as times can be.
type Moment int64

type write struct {
	command      Command
	index        int
	began, ended Moment
}

// A Read is one that was answered.
type Read struct {
	Server, Method string
	Index          int
	Began          Moment
	At             time.Duration // when it began, for the report

	ended Moment
}

// Now returns a moment later than all before.
func (l *LinearizableReads) Now() Moment {
	l.clock++
	return l.clock
}

// Wrote records that a command has just been applied for the first time.
func (l *LinearizableReads) Wrote(command Command, index int, began Moment) {
	l.writes = append(l.writes, write{command, index, began, l.Now()})
}

// Answered records a read whose server has just applied its index.
func (l *LinearizableReads) Answered(read Read) {
	read.ended = l.Now()
	l.reads = append(l.reads, read)
}

// An access names a value of the register by the number of writes that led to it.
// Holding the writes to the log's order keeps porcupine's search short.
type access struct {
	isWrite bool
	version int
}

var register = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, _ any) (bool, any) {
		version, a := state.(int), input.(access)
		if a.isWrite {
			version++
		}
		return a.version == version, version
	},
}

// Check searches, with no time limit, for an order that explains the history.
func (l *LinearizableReads) Check() *Violation {
	var history []porcupine.Operation
	for i, w := range l.writes {
		history = append(history, porcupine.Operation{Input: access{true, i + 1}, Call: int64(w.began), Return: int64(w.ended)})
	}
	for _, r := range l.reads {
		history = append(history, porcupine.Operation{Input: access{false, l.version(r)}, Call: int64(r.Began), Return: int64(r.ended)})
	}
	if porcupine.CheckOperations(register, history) {
		return nil
	}
	return violation("Linearizable Reads", "No order of the %d writes and %d reads explains what the reads saw.%s",
		len(l.writes), len(l.reads), l.firstStaleRead())
}

func (l *LinearizableReads) version(read Read) int {
	return sort.Search(len(l.writes), func(i int) bool { return l.writes[i].index > read.Index })
}

func (l *LinearizableReads) firstStaleRead() string {
	for _, r := range l.reads {
		if next := l.version(r); next < len(l.writes) && l.writes[next].ended < r.Began {
			return fmt.Sprintf(" %s on %s, called at %.3fs, returned index %d, but %v had already been applied at index %d.",
				r.Method, r.Server, r.At.Seconds(), r.Index, l.writes[next].command, l.writes[next].index)
		}
	}
	return ""
}
