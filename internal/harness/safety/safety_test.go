package safety

import "testing"

// expectLast checks that the last observation of a history, and only that one,
// breaks property.
func expectLast(t *testing.T, property string, history ...*Violation) {
	t.Helper()
	last := len(history) - 1
	for i, v := range history[:last] {
		if v != nil {
			t.Errorf("observation %d is legal, but got %+v", i, v)
		}
	}
	if v := history[last]; v == nil || v.Property != property {
		t.Errorf("got %+v, want a violation of %s", v, property)
	}
}

func TestElectionSafety(t *testing.T) {
	var e ElectionSafety
	leads := func(server string, term int) *Violation {
		_, v := e.Leads(server, term)
		return v
	}
	expectLast(t, "Election Safety", leads("A", 1), leads("B", 2), leads("A", 1), leads("A", 2))
}

func TestRisingTerm(t *testing.T) {
	var r RisingTerm
	expectLast(t, "Terms Only Rise", r.Reports("A", 0), r.Reports("A", 5), r.Reports("A", 5), r.Reports("A", 4))
}

func TestLeaderAppendOnly(t *testing.T) {
	var l LeaderAppendOnly
	expectLast(t, "Leader Append-Only", l.Accepted("A", 1, Slot{1, 1}), l.Accepted("A", 2, Slot{1, 2}), l.Accepted("A", 3, Slot{1, 2}))
	expectLast(t, "Leader Append-Only", l.Accepted("A", 4, Slot{0, 3}))
}

func TestTermsInALogNeverFall(t *testing.T) {
	var l LogMatching
	expectLast(t, "Log Matching", l.Follows("A", 1, Slot{1, 2}), l.Follows("A", 2, Slot{2, 0}), l.Follows("B", 3, Slot{3, 2}),
		l.Follows("B", 4, Slot{4, 1}))
}

func TestLogMatching(t *testing.T) {
	var l LogMatching
	expectLast(t, "Log Matching", l.Started("A", 1, 1), l.Applied("B", 1, 1), l.Started("A", 2, 2), l.Applied("B", 2, 3))
	expectLast(t, "Log Matching", l.Applied("A", 3, 4), l.Started("A", 3, 5))
	expectLast(t, "Log Matching", l.Started("B", 4, 0), l.Applied("A", 4, 6))
}

func TestLeaderCompleteness(t *testing.T) {
	var l LeaderCompleteness
	l.Witnessed("A", 5, 3, 100)
	expectLast(t, "Leader Completeness",
		l.Accepted("B", Slot{5, 2}, 200), // a deposed leader
		l.Accepted("B", Slot{5, 3}, 50),  // that very entry, from a slow Start
		l.Accepted("B", Slot{6, 4}, 200),
		l.Accepted("C", Slot{5, 5}, 200))
}

func TestStateMachineSafety(t *testing.T) {
	var s StateMachineSafety
	expectLast(t, "State Machine Safety",
		s.Applied("A", 0, 1, Internal), s.Applied("A", 1, 2, 7),
		s.Applied("B", 0, 2, 7), // B does not deliver no-ops
		s.Applied("C", 1, 2, 8))
	expectLast(t, "Ordered Apply", s.Applied("A", 2, 2, 7))
	expectLast(t, "Ordered Apply", s.Applied("B", 2, 3, 9), s.Applied("C", 1, 3, 9))
	expectLast(t, "Ordered Apply", s.Installed("A", 2, 2), s.Installed("A", 2, 3), s.Installed("A", 3, 2))
}
