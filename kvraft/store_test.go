package kvraft

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/rsm"
)

// put is the first and only write of a new client.
func (s *store) put(key, value string) effect {
	id := rsm.RequestID{Client: s.sessions.Clock, Seq: 1, Since: s.sessions.Clock}
	return s.Apply(Command{ID: id, Kind: kvapi.Put, Key: key, Value: value}).Result
}

func TestSnapshotHoldsTheStateAsCaptured(t *testing.T) {
	s := newStore()
	for i := range 3 * chunkSize / 1000 {
		s.put(fmt.Sprint(i), strings.Repeat("v", 1000))
	}
	s.put("", "the empty key")
	want, size, sessions := list(s.values, kvapi.Op{}), s.size, s.sessions.Clone()
	encode := s.Snapshot()
	s.put("0", "later")
	s.put("new", "later")

	s.Restore(encode())
	if got := list(s.values, kvapi.Op{}); !reflect.DeepEqual(got, want) || s.size != size || !reflect.DeepEqual(s.sessions, sessions) {
		t.Errorf("restored %d keys in %d bytes at clock %d, want %d in %d at %d",
			len(got.Pairs), s.size, s.sessions.Clock, len(want.Pairs), size, sessions.Clock)
	}
}

func TestFullStoreRefusesOnlyGrowth(t *testing.T) {
	s, value := newStore(), strings.Repeat("v", kvapi.MaxValueSize)
	keys := 0
	for ; s.put(fmt.Sprint(keys), value) == done; keys++ {
		if keys > kvapi.MaxStoreSize/kvapi.MaxValueSize {
			t.Fatalf("the store took %d values of the largest size", keys)
		}
	}
	if got := s.put("one more", value); got != storeFull || s.values.Len() != keys {
		t.Errorf("a full store answered %d, and has %d keys after %d", got, s.values.Len(), keys)
	}
	if s.put("0", "") != done || s.put("one more", value) != done {
		t.Error("a smaller value made no room")
	}
}

func TestSessionsStayBoundedAsClientsGrowTenfold(t *testing.T) {
	s := newStore()
	largestOver := func(clients int) (largest int) {
		for range clients {
			s.put("key", "value")
			largest = max(largest, len(s.sessions.Last))
		}
		return largest
	}
	before, after := largestOver(rsm.DefaultCapacity), largestOver(9*rsm.DefaultCapacity)
	t.Logf("at most %d sessions over %d clients, and %d over ten times as many", before, rsm.DefaultCapacity, after)
	if after > before {
		t.Error("the table of sessions grew")
	}
}

// BenchmarkSnapshot compares the time for which a snapshot of a million keys holds up
// the writes with the time that it takes in all.
func BenchmarkSnapshot(b *testing.B) {
	s, value := newStore(), strings.Repeat("v", 100)
	for i := range 1_000_000 {
		s.put(fmt.Sprint(i), value)
	}
	b.Run("capture", func(b *testing.B) {
		for b.Loop() {
			s.Snapshot()
		}
	})
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			s.Snapshot()()
		}
	})
}
