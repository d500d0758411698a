package inspect

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Watcher tells how one server's fields change, through all of its lives. The
// zero value is ready for use.
type Watcher struct {
	Constants Constants

	roots  []reflect.Value
	walker walker
	lines  []byte // what the walker wrote last time
	fields []Field

	layout   *logLayout
	logOwner reflect.Value
	log      Log
	memory   []byte // a copy of the entries' own, to see at a glance which are the same
	// sentinel is set for a design whose slice starts with a placeholder: for index 0
	// at first, and later for the snapshot's last entry.
	sentinel bool
}

// A Change is the difference between two looks at a server.
type Change struct {
	Fields []FieldChange
	Log    *LogChange // nil if the entries and both indexes are as they were
}

// A FieldChange has an empty Value if the field has gone, and an empty Was if it is new.
type FieldChange struct {
	Field
	Was string
}

// A LogChange keeps the entries from First to just before From, and puts Entries
// after them.
type LogChange struct {
	Log
	From int `json:"from"`

	WasFirst, WasLast, WasCommit int `json:"-"`
}

// Last returns the last index after the change.
func (c *LogChange) Last() int { return c.From + len(c.Entries) - 1 }

// Attach starts watching the values of a new life.
func (w *Watcher) Attach(roots ...any) {
	w.roots, w.layout, w.memory = nil, nil, nil
	for _, root := range roots {
		value := reflect.ValueOf(root)
		w.roots = append(w.roots, value)
		if layout := logLayoutOf(value.Type()); layout != nil && (w.layout == nil || len(layout.entries) < len(w.layout.entries)) {
			w.layout, w.logOwner = layout, value
		}
	}
}

// Look returns what has changed since the last look.
func (w *Watcher) Look() Change {
	w.walker.constants = w.Constants
	return Change{Fields: w.lookAtFields(), Log: w.lookAtLog()}
}

// Seen returns all that the last look saw, as a change from nothing.
func (w *Watcher) Seen() (fields []Field, log *LogChange) {
	if w.layout != nil {
		log = &LogChange{Log: w.log, From: w.log.First}
		log.Entries = slices.Clone(log.Entries)
	}
	return w.fields, log
}

// Peek returns a Raft's fields and the last index of its log as they are now, and leaves
// any changes for the next look. It finds nothing in a server that has no log.
func (w *Watcher) Peek() (fields []Field, last int, found bool) {
	if w.layout == nil {
		return nil, 0, false
	}
	entries, first := w.findEntries()
	if !entries.IsValid() {
		return nil, 0, false
	}
	w.walker.walkRoots(w.logOwner)
	return splitFields(w.walker.out), first + entries.Len() - 1, true
}

// Term returns the server's current term, or Unknown.
func (w *Watcher) Term() int {
	if w.layout == nil {
		return Unknown
	}
	return integer(fieldAt(w.logOwner, w.layout.term))
}

func (w *Watcher) lookAtFields() (changes []FieldChange) {
	if w.walker.walkRoots(w.roots...); bytes.Equal(w.walker.out, w.lines) {
		return nil
	}
	w.lines = append(w.lines[:0], w.walker.out...)
	old, now := w.fields, splitFields(w.lines)
	w.fields = now
	// Most paths are where they were. Only the stretch between needs a map.
	for ; len(old) > 0 && len(now) > 0 && old[0].Path == now[0].Path; old, now = old[1:], now[1:] {
		if old[0].Value != now[0].Value {
			changes = appendChange(changes, now[0], old[0].Value)
		}
	}
	was := make(map[string]string, len(old))
	for _, field := range old {
		was[field.Path] = field.Value
	}
	for _, field := range now {
		if was[field.Path] != field.Value {
			changes = appendChange(changes, field, was[field.Path])
		}
		delete(was, field.Path)
	}
	for _, field := range old {
		if _, gone := was[field.Path]; gone {
			changes = appendChange(changes, Field{Path: field.Path}, field.Value)
		}
	}
	return changes
}

// appendChange copies the strings, each of which would keep a whole look in memory.
func appendChange(changes []FieldChange, field Field, was string) []FieldChange {
	return append(changes, FieldChange{Field{strings.Clone(field.Path), strings.Clone(field.Value)}, strings.Clone(was)})
}

func (w *Watcher) lookAtLog() *LogChange {
	if w.layout == nil {
		return nil
	}
	entries, first := w.findEntries()
	if !entries.IsValid() {
		return nil
	}
	old, size := w.log, int(entries.Type().Elem().Size())
	memory := unsafe.Slice((*byte)(entries.UnsafePointer()), entries.Len()*size)
	unchanged := func(i int) bool {
		j := first + i - old.First
		if j < 0 || j >= len(old.Entries) {
			return false
		}
		return w.memory != nil && bytes.Equal(memory[i*size:][:size], w.memory[j*size:][:size]) || w.entry(entries.Index(i)) == old.Entries[j]
	}
	kept := 0
	for kept < entries.Len() && unchanged(kept) {
		kept++
	}

	change := LogChange{From: first + kept, WasFirst: old.First, WasLast: old.First + len(old.Entries) - 1, WasCommit: old.Commit}
	change.Log = Log{First: first, Entries: []Entry{},
		Commit: integer(fieldAt(w.logOwner, w.layout.commit)), Applied: integer(fieldAt(w.logOwner, w.layout.applied))}
	for i := kept; i < entries.Len(); i++ {
		change.Entries = append(change.Entries, w.entry(entries.Index(i)))
	}
	w.log, w.memory = change.Log, append(w.memory[:0], memory...)
	if kept > 0 {
		w.log.Entries = old.Entries[first-old.First:][:kept]
	} else {
		w.log.Entries = []Entry{}
	}
	w.log.Entries = append(w.log.Entries, change.Entries...)
	if kept == len(old.Entries) && kept == entries.Len() && first == old.First && change.Commit == old.Commit && change.Applied == old.Applied {
		return nil
	}
	return &change
}

// findEntries returns the real entries, without a placeholder, and the first one's index.
func (w *Watcher) findEntries() (entries reflect.Value, first int) {
	entries, base := fieldAt(w.logOwner, w.layout.entries), integer(fieldAt(w.logOwner, w.layout.base))
	if first = max(base, 0) + 1; !entries.IsValid() || entries.Len() == 0 {
		return entries, first
	}
	head, layout := entries.Index(0), w.layout.entry
	term, command := integer(fieldAt(head, layout.term)), fieldAt(head, layout.command)
	bornWithIt := w.log.First == 0 && entries.Len() == 1 && base <= 0 && command.IsValid() && command.IsZero()
	w.sentinel = w.sentinel || term <= 0 || bornWithIt

	placeholder := w.sentinel
	index, last := integer(fieldAt(head, layout.index)), integer(fieldAt(entries.Index(entries.Len()-1), layout.index))
	if term <= 0 || last != index+entries.Len()-1 || index == Unknown { // the entries do not know their indexes
		index = integer(fieldAt(w.logOwner, w.layout.first))
	} else {
		placeholder = placeholder && (base == Unknown || index == base)
	}
	if index >= 0 {
		if first = index; placeholder {
			first++
		}
	}
	if placeholder {
		entries = entries.Slice(1, entries.Len())
	}
	return entries, first
}

func (w *Watcher) entry(v reflect.Value) Entry {
	return Entry{integer(fieldAt(v, w.layout.entry.term)), w.walker.line(fieldAt(v, w.layout.entry.command))}
}
