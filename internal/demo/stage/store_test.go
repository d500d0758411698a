package stage

import (
	"testing"

	"github.com/raftlab/raftlab/internal/inspect"
)

func TestHowFarALogWithHiddenEntriesIsApplied(t *testing.T) {
	log := inspect.Log{First: 1}
	for _, c := range []any{nil, command{ID: 1}, nil, command{ID: 12}, command{ID: 2}} {
		log.Entries = append(log.Entries, inspect.Entry{Term: 1, Command: inspect.Line(c)})
	}
	for _, c := range []struct{ applied, lastID, want int }{
		{0, 0, 0},
		{1, 1, 2}, {2, 12, 4}, {3, 2, 5}, // the Raft counts only its clients' commands
		{2, 1, 2}, {3, 0, 3}, // it counts every entry
	} {
		s := store{applied: c.applied, lastID: c.lastID}
		if got := s.appliedIn(log); got != c.want {
			t.Errorf("with command %d applied at index %d, got %d, want %d", c.lastID, c.applied, got, c.want)
		}
	}
}
