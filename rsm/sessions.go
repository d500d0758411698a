package rsm

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// DefaultCapacity is how many clients a table of [Sessions] remembers by default.
//
//raftlab:keep
const DefaultCapacity = 1 << 15

// A RequestID names one request. Every retry of it carries the same.
//
//raftlab:keep
type RequestID struct {
	Client uint64 // random
	Seq    uint64 // rises with each of the client's requests, from 1
	// Since is a reading of the table's clock from before the request was first
	// sent. If the request was ever applied, that was later.
	Since uint64
}

// An Outcome is the answer to a request.
//
//raftlab:keep
type Outcome[R any] struct {
	Result R
	// Forgotten means that there is no Result: the table cannot tell whether the
	// request was applied before, and so will never apply it.
	Forgotten bool
	Clock     uint64 // the table's, for the client's next request
}

// Sessions make each request take effect at most once. They are part of a state
// machine's state: changed only by Apply, and saved in its snapshots. The zero value
// is an empty table, and labgob can encode one.
//
// A client has one request open at a time, so the table keeps only its last.
//
//raftlab:todo TestSessions Add what you remember of each client, in fields that labgob can encode.
type Sessions[R any] struct {
	// Capacity is the most clients to remember; 0 means DefaultCapacity. A client is
	// remembered until half as many others have had requests applied.
	//
	//raftlab:keep
	Capacity int
	// Clock counts the requests that were applied.
	//
	//raftlab:keep
	Clock uint64

	Last map[uint64]record[R] // by client
	// Horizon is the time up to which the table has forgotten; it has all since.
	Horizon uint64
}

// A record is a client's last request.
type record[R any] struct {
	Seq       uint64
	AppliedAt uint64 // by the table's clock
	Result    R
}

// Once calls apply if the request is new. If it is the client's last one again,
// the outcome has the result of the first time.
//
//raftlab:todo TestSessions Apply a request only if it is newer than the client's last, and keep its result.
//raftlab:todo TestExpiry Stay within Capacity. Refuse a request that may have been applied and then forgotten.
//raftlab:stub return Outcome[R]{Forgotten: true}
func (s *Sessions[R]) Once(id RequestID, apply func() R) Outcome[R] {
	last, known := s.Last[id.Client]
	switch {
	case known && id.Seq == last.Seq:
		return Outcome[R]{Result: last.Result, Clock: s.Clock}
	case known && id.Seq < last.Seq, !known && id.Since < s.Horizon:
		return Outcome[R]{Forgotten: true, Clock: s.Clock}
	}
	result := apply()
	if s.Last == nil {
		s.Last = map[uint64]record[R]{}
	}
	s.Clock++
	s.Last[id.Client] = record[R]{id.Seq, s.Clock, result}
	if len(s.Last) > cmp.Or(s.Capacity, DefaultCapacity) {
		s.forgetOlderHalf()
	}
	return Outcome[R]{Result: result, Clock: s.Clock}
}

// forgetOlderHalf goes by the table's own clock, so all replicas forget alike.
func (s *Sessions[R]) forgetOlderHalf() {
	times := make([]uint64, 0, len(s.Last))
	for _, last := range s.Last {
		times = append(times, last.AppliedAt)
	}
	slices.Sort(times)
	s.Horizon = times[len(times)/2-1]
	maps.DeleteFunc(s.Last, func(_ uint64, last record[R]) bool { return last.AppliedAt <= s.Horizon })
}

// Clone returns a table that later requests to either one do not affect.
//
//raftlab:todo TestSessions Copy your maps. Results are never modified, so the two tables may share them.
//raftlab:stub return s
func (s Sessions[R]) Clone() Sessions[R] {
	s.Last = maps.Clone(s.Last)
	return s
}

// freshFor is how long a client relies on a reading of the table's clock.
//
//raftlab:keep
const freshFor = 2 * time.Second

// A Session is a client's side of one table of [Sessions]. The zero value is a
// new client's.
//
//raftlab:keep
type Session struct {
	id      RequestID
	heardAt time.Time
}

// Next returns the id of a new request.
//
//raftlab:keep
func (s *Session) Next() RequestID {
	if s.id.Seq == 0 {
		s.id.Client = rand.Uint64()
	}
	s.id.Seq++
	return s.id
}

// Observe notes a reading of the table's clock, from any replica.
//
//raftlab:keep
func (s *Session) Observe(clock uint64) {
	s.id.Since, s.heardAt = max(s.id.Since, clock), time.Now()
}

// Stale reports whether the client is new or has been idle. It should then read
// the table's clock before its next request, which might otherwise look like one
// that the table has forgotten. Nothing worse comes of an old reading.
//
//raftlab:keep
func (s *Session) Stale() bool { return time.Since(s.heardAt) > freshFor }
