package rsm_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestSessions(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "RepeatedRequests", Seeds: 2, Run: repeatedRequests},
		{Name: "OneRecordEach", Seeds: 1, Run: oneRecordEach},
	}...)
}

func TestExpiry(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "MoreClientsThanRoom", Seeds: 3, Run: moreClientsThanRoom},
		{Name: "TableStaysSmall", Seeds: 1, Run: tableStaysSmall},
	}...)
}

// tables are two replicas of one table of sessions, which get the same requests. The
// second gets each later, and now and then comes back from a snapshot.
type tables struct {
	*harness.Cluster
	replicas [2]rsm.Sessions[int]
	results  map[rsm.RequestID]int // of those that were applied
	applied  []rsm.RequestID
}

// withTables runs a scenario on a machine of its own, so that a panic has a place.
func withTables(capacity int, scenario func(*tables)) {
	t := &tables{Cluster: harness.NewCluster(), results: map[rsm.RequestID]int{}}
	t.replicas[0].Capacity, t.replicas[1].Capacity = capacity, capacity
	done := false
	p := t.AddClient("S0").Process
	p.SetClockRate(100) // so that minutes pass between some requests
	p.Go(func() {
		scenario(t)
		done = true
		t.Changed()
	})
	t.Wait(sim.Forever, func() bool { return done })
}

func (t *tables) clock() uint64 { return t.replicas[0].Clock }

// once gives a request to both replicas, and checks what holds whatever the capacity.
func (t *tables) once(id rsm.RequestID) (outcome rsm.Outcome[int], applied bool) {
	result := 1001 + len(t.applied)
	var outcomes [2]rsm.Outcome[int]
	var calls [2]int
	for i := range t.replicas {
		sim.Student(func() { outcomes[i] = t.replicas[i].Once(id, func() int { calls[i]++; return result }) })
		if t.Random.Chance(0.05) {
			sim.Sleep(time.Second)
		}
	}
	sim.Logf("Once(%+v) calls apply %d times, and returns %+v", id, calls[0], outcomes[0])
	if outcomes[0] != outcomes[1] || calls[0] != calls[1] {
		sim.Fail("Replicas Agree", "Two tables got the same requests, at other times, and one has been through labgob. For %+v one returned %+v, the other %+v.",
			id, outcomes[0], outcomes[1])
	}
	if _, before := t.results[id]; calls[0] > 1 || before && calls[0] > 0 {
		sim.Fail("Exactly Once", "Request %+v was applied twice.", id)
	} else if calls[0] == 1 {
		t.results[id], t.applied = result, append(t.applied, id)
	}
	outcome = outcomes[0]
	if want := (rsm.Outcome[int]{Result: t.results[id], Clock: uint64(len(t.applied))}); outcome != want &&
		(!outcome.Forgotten || outcome.Clock != want.Clock || calls[0] > 0) {
		sim.Fail("Own Result", "For request %+v Once returned %+v; want %+v.", id, outcome, want)
	}
	return outcome, calls[0] == 1
}

// mustKnow gives a request that the table has no excuse to refuse.
func (t *tables) mustKnow(id rsm.RequestID, why string) {
	if outcome, _ := t.once(id); outcome.Forgotten || t.results[id] == 0 {
		sim.Fail("Sessions Last", "For request %+v Once returned %+v, though %s.", id, outcome, why)
	}
}

// reload replaces the second replica by a clone that has been encoded and decoded. A
// request to the original in between must not reach the clone.
func (t *tables) reload() (size int) {
	original := &t.replicas[1]
	var loaded rsm.Sessions[int]
	var err error
	sim.Student(func() {
		clone := original.Clone()
		original.Once(rsm.RequestID{Client: 1, Seq: 1 << 40, Since: original.Clock}, func() int { return -1 })
		var encoded []byte
		if encoded, err = labgob.Append(nil, clone); err == nil {
			size, err = len(encoded), labgob.Unmarshal(encoded, &loaded)
		}
	})
	if err != nil {
		sim.Fail("Replicas Agree", "A table cannot go into a snapshot: %v.", err)
	}
	*original = loaded
	return size
}

// churn has so many clients send new requests, retry their last, and be followed by
// copies of older ones.
func (t *tables) churn(clients, steps, capacity int) {
	last := map[uint64]rsm.RequestID{}
	for random := range sim.NewSeries(sim.Operations).Take(steps) {
		id := last[uint64(1+random.IntN(clients))]
		switch kind := random.IntN(10); {
		case kind == 0:
			t.reload()
		case kind < 3 && len(t.applied) > 0:
			t.once(sim.Pick(random, t.applied...))
		case kind < 5 && id.Seq > 0 && t.othersSince(id) < capacity/2:
			t.mustKnow(id, fmt.Sprintf("it is that client's last, and only %d others have had one applied since", t.othersSince(id)))
		default:
			client := uint64(1 + random.IntN(clients))
			id = rsm.RequestID{Client: client, Seq: last[client].Seq + uint64(sim.Pick(random, 1, 1, 1, 3)), Since: t.clock()}
			t.mustKnow(id, "it is new, and its Since is the table's Clock")
			last[client] = id
		}
	}
}

func (t *tables) othersSince(id rsm.RequestID) int {
	others := map[uint64]bool{}
	for _, later := range t.applied[t.results[id]-1000:] {
		others[later.Client] = true
	}
	return len(others)
}

func repeatedRequests() {
	withTables(0, func(t *tables) { t.churn(4, 150, rsm.DefaultCapacity) })
}

func moreClientsThanRoom() {
	withTables(8, func(t *tables) { t.churn(20, 400, 8) })
}

// checkGrowth compares the table's size after n requests and after ten times as many.
func (t *tables) checkGrowth(n int, what string, id func(i int) rsm.RequestID) {
	largest, before := 0, 0
	for i := range 10 * n {
		t.mustKnow(id(i), "it is new")
		if i%3 == 0 {
			largest = max(largest, t.reload())
		}
		if i == n {
			before = largest
		}
	}
	if largest > 2*before {
		sim.Fail("Bounded Memory", "An encoded table took up to %d bytes over %d %s, and %d over ten times as many.", before, n, what, largest)
	}
}

func oneRecordEach() {
	withTables(0, func(t *tables) {
		t.checkGrowth(30, "requests by three clients", func(i int) rsm.RequestID {
			return rsm.RequestID{Client: uint64(1 + i%3), Seq: uint64(1 + i/3), Since: t.clock()}
		})
	})
}

func tableStaysSmall() {
	withTables(16, func(t *tables) {
		t.checkGrowth(32, "clients with a Capacity of 16", func(i int) rsm.RequestID {
			return rsm.RequestID{Client: uint64(1 + i), Seq: 1, Since: t.clock()}
		})
	})
}
