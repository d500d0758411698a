package safety

import (
	"slices"
	"time"
)

// LeaderCompleteness checks that a leader's log holds all that was committed in
// its term or earlier, so that Start never returns such an index again.
type LeaderCompleteness struct {
	witnesses []witness
}

// A witness is a server that had applied index while its term was at most term.
// The index was therefore committed in that term or an earlier one.
type witness struct {
	server      string
	index, term int
	at          time.Duration
}

// Witnessed records that server had applied index before a GetState that has
// just, at time now, returned term.
func (l *LeaderCompleteness) Witnessed(server string, index, term int, now time.Duration) {
	for _, known := range slices.Backward(l.witnesses) {
		if known.term <= term && known.index >= index {
			return
		}
	}
	if index > 0 {
		l.witnesses = append(l.witnesses, witness{server, index, term, now})
	}
}

// Accepted records that a Start called on server at time called returned slot.
func (l *LeaderCompleteness) Accepted(server string, slot Slot, called time.Duration) *Violation {
	for _, w := range l.witnesses {
		if w.index >= slot.Index && w.term <= slot.Term && w.at < called {
			return violation("Leader Completeness",
				"%s leads in term %d without a committed entry: its Start returned index %d, but %s had applied index %d by term %d.",
				server, slot.Term, slot.Index, w.server, w.index, w.term)
		}
	}
	return nil
}
