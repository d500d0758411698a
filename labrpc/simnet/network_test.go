package simnet_test

import (
	"slices"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestNetwork(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "CountsAndLatency", Run: countsAndLatency},
		{Name: "Loss", Seeds: 3, Run: loss},
		{Name: "DuplicationAndReordering", Seeds: 3, Run: duplicationAndReordering},
		{Name: "OneWayCut", Run: oneWayCut},
		{Name: "OverlappingPartition", Run: overlappingPartition},
		{Name: "HoldAndRelease", Run: holdAndRelease},
		{Name: "CopyAndDrop", Run: copyAndDrop},
		{Name: "BlockedHandler", Run: blockedHandler},
		{Name: "NewLife", Run: newLife},
	}...)
}

// Log records the requests that reach it. A negative one blocks for ever.
type Log struct{ seen []int }

func (l *Log) Add(n int, reply *int) {
	if n < 0 {
		select {}
	}
	simrt.Enter() // keeps the test's own bookkeeping from the race detector
	defer simrt.Leave()
	l.seen = append(l.seen, n)
	*reply = n
}

type peer struct {
	*simnet.Host
	*Log
}

func newPeers(names ...string) (*simnet.Network, []peer) {
	network := simnet.New()
	var peers []peer
	for _, name := range names {
		p := peer{network.AddHost(name), &Log{}}
		p.Listen(sim.NewNode(name), labrpc.NewServer(p.Log))
		peers = append(peers, p)
	}
	return network, peers
}

func (p peer) call(to peer, n int) bool {
	var reply int
	return p.Dial(to.Host).Call("Log.Add", n, &reply) && reply == n
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		sim.Fail("Expectation", format, args...)
	}
}

func countsAndLatency() {
	network, p := newPeers("a", "b")
	network.Conditions.MinLatency, network.Conditions.MaxLatency = time.Second, time.Second
	expect(p[0].call(p[1], 1), "a call failed")
	expect(sim.Now() == 2*time.Second, "a round trip took %v", sim.Now())
	asked, answered := p[0].Sent, p[1].Sent
	expect(asked.Calls == 1 && answered.Calls == 0 && asked.Bytes > 0 && answered.Bytes > 0 &&
		network.Traffic == simnet.Traffic{Calls: 1, Bytes: asked.Bytes + answered.Bytes},
		"counted %+v and %+v, in all %+v", asked, answered, network.Traffic)
}

func loss() {
	network, p := newPeers("a", "b")
	network.Conditions.RequestLoss, network.Conditions.ReplyLoss = 0.5, 0.2
	answered := 0
	for n := range 1000 {
		if p[0].call(p[1], n) {
			answered++
		}
	}
	ran := len(p[1].seen)
	expect(440 < ran && ran < 560 && 340 < answered && answered < 460, "of 1000 calls, %d ran and %d were answered", ran, answered)
}

func duplicationAndReordering() {
	network, p := newPeers("a", "b")
	network.Conditions.Duplication, network.Conditions.MaxStraggle = 1, time.Second
	for n := range 50 {
		expect(p[0].call(p[1], n), "a call failed")
	}
	sim.Sleep(2 * time.Second)
	expect(len(p[1].seen) == 100 && !slices.IsSorted(p[1].seen), "the server saw %v", p[1].seen)
}

func oneWayCut() {
	network, p := newPeers("a", "b")
	p[0].SetLink(p[1].Host, false)
	expect(!p[0].call(p[1], 1) && len(p[1].seen) == 0, "a request crossed the cut")
	expect(!p[1].call(p[0], 2) && len(p[0].seen) == 1, "the other way, the request must arrive and the reply not")
	network.Heal()
	expect(p[0].call(p[1], 3), "a call failed after the heal")
}

func overlappingPartition() {
	_, p := newPeers("a", "b", "c", "d")
	a, b, c, d := p[0].Host, p[1].Host, p[2].Host, p[3].Host
	simnet.Partition([]*simnet.Host{a, b, c, d}, []*simnet.Host{a, b}, []*simnet.Host{b, c})
	got := []bool{p[0].call(p[1], 1), p[2].call(p[1], 1), p[0].call(p[2], 1), p[3].call(p[1], 1)}
	expect(slices.Equal(got, []bool{true, true, false, false}), "a-b, c-b, a-c and d-b gave %v", got)
}

func holdAndRelease() {
	network, p := newPeers("a", "b")
	rule := network.Hold(func(m *simnet.Message) bool { return m.IsReply })
	var answered []bool
	sim.Go(func() { answered = append(answered, p[0].call(p[1], 1)) })
	sim.Sleep(time.Minute)
	expect(rule.Held() == 1 && len(answered) == 0, "%d held, answers %v", rule.Held(), answered)

	p[1].SetLink(p[0].Host, false)
	rule.Release()
	sim.Sleep(time.Second)
	expect(slices.Equal(answered, []bool{true}), "after the release, answers %v", answered)
}

func copyAndDrop() {
	network, p := newPeers("a", "b")
	isRequest := func(m *simnet.Message) bool { return !m.IsReply }
	copies := network.Copy(isRequest)
	expect(p[0].call(p[1], 1), "a copied call failed")
	drop := network.Drop(isRequest)
	expect(!p[0].call(p[1], 2), "a dropped call succeeded")
	drop.Stop()
	copies.Release()
	sim.Sleep(time.Second)
	expect(slices.Equal(p[1].seen, []int{1, 1}), "the server saw %v", p[1].seen)
}

// A call waits for its handler until the reply could no longer arrive.
func blockedHandler() {
	_, p := newPeers("a", "b", "c")
	sim.After(time.Minute, func() { p[1].SetLink(p[0].Host, false) })
	expect(!p[0].call(p[1], -1) && sim.Now() > time.Minute, "the call ended at %v", sim.Now())
	sim.After(time.Minute, p[2].Down)
	expect(!p[0].call(p[2], -1) && sim.Now() > 2*time.Minute, "the call ended at %v", sim.Now())
}

// A request outlives the server that it was meant for; a dead sender's never leaves.
func newLife() {
	_, p := newPeers("a", "b")
	reborn := &Log{}
	sim.After(time.Microsecond, func() {
		p[1].Down()
		p[1].Listen(sim.NewNode("b"), labrpc.NewServer(reborn))
	})
	expect(p[0].call(p[1], 1) && len(p[1].seen) == 0, "the old server saw %v", p[1].seen)

	oldEnd := p[0].Dial(p[1].Host)
	p[0].Down()
	sim.Go(func() { oldEnd.Call("Log.Add", 2, new(int)) })
	sim.Sleep(time.Second)
	expect(slices.Equal(reborn.seen, []int{1}), "the new server saw %v", reborn.seen)
}
