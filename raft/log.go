package raft

import (
	"slices"
	"sort"

	"github.com/raftlab/raftlab/raftapi"
)

// An Entry is a command and the term in which a leader received it.
type Entry struct {
	Term    int
	Command any
}

// A raftLog holds the entries that follow the snapshot. Its methods take log
// indexes, which start at 1 and do not change when the log is compacted. Terms
// never fall from one entry to the next.
type raftLog struct {
	snapshotIndex int     // the last index that the snapshot covers; 0 without one
	snapshotTerm  int     // the term of that entry
	entries       []Entry // entries[0] has index snapshotIndex+1
	written       int     // entries up to this index are in the journal; <= lastIndex()

	snapshotConfig raftapi.Configuration // the one in force at snapshotIndex
	configIndexes  []int                 // of the entries that hold a Configuration, rising
}

func (l *raftLog) lastIndex() int { return l.snapshotIndex + len(l.entries) }
func (l *raftLog) lastTerm() int  { return l.term(l.lastIndex()) }

// offset returns where in entries an index lies.
func (l *raftLog) offset(index int) int { return index - l.snapshotIndex - 1 }

// entry needs snapshotIndex < index <= lastIndex().
func (l *raftLog) entry(index int) Entry { return l.entries[l.offset(index)] }

// term needs snapshotIndex <= index <= lastIndex().
func (l *raftLog) term(index int) int {
	if index == l.snapshotIndex {
		return l.snapshotTerm
	}
	return l.entry(index).Term
}

// has reports whether the entry at index, which must not lie before
// snapshotIndex, exists and is of the given term.
func (l *raftLog) has(index, term int) bool {
	return index <= l.lastIndex() && l.term(index) == term
}

// slice returns the entries first to last. It copies them, since a request is
// encoded after the lock is released, when the log may be overwritten.
func (l *raftLog) slice(first, last int) []Entry {
	return slices.Clone(l.entries[l.offset(first) : l.offset(last)+1])
}

// firstIndexFrom returns the first index after the snapshot whose term is at
// least term, or lastIndex()+1.
func (l *raftLog) firstIndexFrom(term int) int {
	offset := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].Term >= term })
	return l.snapshotIndex + 1 + offset
}

// configAt returns the configuration in force at index, and where it began, or
// snapshotIndex if that is later. As it is always read from the log, cutting the
// log also takes back a change.
func (l *raftLog) configAt(index int) (config raftapi.Configuration, since int) {
	for _, since := range slices.Backward(l.configIndexes) {
		if since <= index {
			return l.entry(since).Command.(raftapi.Configuration), since
		}
	}
	return l.snapshotConfig, l.snapshotIndex
}

func (l *raftLog) append(entries ...Entry) {
	for _, entry := range entries {
		l.entries = append(l.entries, entry)
		if _, ok := entry.Command.(raftapi.Configuration); ok {
			l.configIndexes = append(l.configIndexes, l.lastIndex())
		}
	}
}

// truncate removes the entry at index, if there is one, and all that follow.
func (l *raftLog) truncate(index int) {
	l.entries = l.entries[:l.offset(index)]
	l.written = min(l.written, index-1)
	l.configIndexes = l.configIndexes[:sort.SearchInts(l.configIndexes, index)]
}

// compact makes the log start after a snapshot that ends with the given entry.
// Later entries stay only if the log agrees with the snapshot on that one (§7).
func (l *raftLog) compact(index, term int, config raftapi.Configuration) {
	var kept []Entry
	if l.has(index, term) {
		kept = l.entries[l.offset(index+1):]
	}
	*l = raftLog{snapshotIndex: index, snapshotTerm: term, written: index, snapshotConfig: config}
	l.append(kept...)
}
