package raft_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestReads(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "ReadsAddNoEntries", Seeds: 2, Run: readsAddNoEntries},
		{Name: "ReadsThatFail", Seeds: 1, Run: readsThatFail},
		{Name: "DeposedLeader", Seeds: 2, Run: by(raftsim.ReadIndex, deposedLeader)},
		{Name: "NewLeader", Seeds: 1, Run: by(raftsim.ReadIndex, newLeader)},
		{Name: "SlowService", Seeds: 1, Run: by(raftsim.ReadIndex, slowService)},
		{Name: "ReadDuringChange", Seeds: 2, Run: by(raftsim.ReadIndex, readDuringChange)},
		{Name: "ReadStorm", Seeds: 5, Run: by(raftsim.ReadIndex, readStorm)},

		{Name: "LeaseSendsNothing", Seeds: 1, Run: leaseSendsNothing},
		{Name: "LeaseOfDeposedLeader", Seeds: 2, Run: by(raftsim.LeaseRead, deposedLeader)},
		{Name: "LeaseOfNewLeader", Seeds: 1, Run: by(raftsim.LeaseRead, newLeader)},
		{Name: "LeaseAndSlowService", Seeds: 1, Run: by(raftsim.LeaseRead, slowService)},
		{Name: "LeaseDuringChange", Seeds: 2, Run: by(raftsim.LeaseRead, readDuringChange)},
		{Name: "LeaseUnderDrift", Seeds: 3, Run: leaseUnderDrift},
		{Name: "LeaseOfPausedLeader", Seeds: 1, Run: leaseOfPausedLeader},
		{Name: "LeaseOfRestartedVoter", Seeds: 1, Run: leaseOfRestartedVoter},
		{Name: "LeaseWithoutLoyalty", Seeds: 1, Run: leaseWithoutLoyalty},
		{Name: "LeaseAndHandOver", Seeds: 1, Run: leaseAndHandOver},
		{Name: "LeaseAndLateHandOver", Seeds: 1, Run: leaseAndLateHandOver},
		{Name: "LeaseStorm", Seeds: 5, Run: by(raftsim.LeaseRead, readStorm)},

		{Name: "Everything", Seeds: 14, Run: everything},
	}...)
}

// by makes a scenario of a story that holds for both ways to read.
func by(method raftsim.ReadMethod, story func(raftsim.ReadMethod)) func() {
	return func() { story(method) }
}

// newReadingCluster starts servers that will be read by method. A lease needs
// loyal followers. ReadIndex needs nothing, and is tested with nothing to hide behind.
func newReadingCluster(method raftsim.ReadMethod, options raftsim.Options) *raftsim.Cluster {
	raftsim.Require[raftapi.Reader](solution)
	options.StableLeader = method == raftsim.LeaseRead || options.Founders != 0
	if method == raftsim.ReadIndex {
		return raftsim.New(makeRaft, options)
	}
	raftsim.Require[raftapi.LeaseReader](solution)
	c := raftsim.New(makeRaft, options)
	c.ClockRates = []float64{raftsim.SlowestClock, 1, raftsim.FastestClock}
	return c
}

func newLeasingCluster(servers int) *raftsim.Cluster {
	return newReadingCluster(raftsim.LeaseRead, raftsim.Options{Servers: servers})
}

// overtakeUnawares lets the servers elect and commit while old, which they cannot
// reach, is kept from noticing in the worst way that method must withstand.
func overtakeUnawares(c *raftsim.Cluster, method raftsim.ReadMethod, old raftsim.Server, servers ...raftsim.Server) {
	if method == raftsim.LeaseRead {
		c.SkewClocks(old)
		c.Overtake(servers...)
		return
	}
	c.SlowTimers(old)
	c.Overtake(servers...)
	c.SlowTimers()
}

// Reads see every write and leave the log alone, on one server or three. A new
// leader answers without waiting for a command.
func readsAddNoEntries() {
	c := newReadingCluster(raftsim.ReadIndex, raftsim.Options{Servers: inTurn(3, 1)})
	c.MustRead(raftsim.ReadIndex)
	before := c.Commit()
	const reads = 20
	for range reads {
		c.MustRead(raftsim.ReadIndex)
	}
	after := c.Commit()
	c.Expect(after.Term != before.Term || after.Index == before.Index+1, "Read Budget",
		"%d reads took the log from index %d to %d. They should add nothing.", reads, before.Index, after.Index-1)
	c.Restart(c.Servers...)
	c.MustRead(raftsim.ReadIndex)
}

// A read that cannot be confirmed ends with its context at the latest, and says why.
func readsThatFail() {
	c := newReadingCluster(raftsim.ReadIndex, raftsim.Options{Servers: 3})
	c.AtRest()
	c.Partition()
	for _, s := range c.Servers {
		read := c.AwaitRead(c.Read(s, raftsim.ReadIndex), 2*raftsim.ReadTimeout)
		c.Expect(read.Returned, "Responsiveness", "ReadIndex on %v has not returned %v after its context ended.", s, raftsim.ReadTimeout)
		c.Expect(read.Err != nil, "Linearizable Reads", "ReadIndex on %v returned an index, although it reaches no other server.", s)
		if !errors.Is(read.Err, context.DeadlineExceeded) {
			c.ExpectError("ReadIndex on a server that is alone", read.Err, raftapi.ErrNotLeader)
		}
	}
	c.Heal()
	c.MustRead(raftsim.ReadIndex)
}

// A leader has been replaced without knowing it. Replies from before then are still
// on their way to it, and arrive just before or just after a read does.
func deposedLeader(method raftsim.ReadMethod) {
	c := newReadingCluster(method, raftsim.Options{Servers: 3})
	roles := c.AtRest()
	old := roles.Leader
	replies := c.HoldMessages(roles.Followers[0], old)
	c.Cut(roles.Followers[1], old)
	c.Read(old, raftsim.ReadIndex) // a round is under way, which a later read must not join
	c.Reach(c.Keep(replies, time.Second))
	c.Isolate(old)
	overtakeUnawares(c, method, old, roles.Followers...)

	c.Release(replies)
	if inTurn("after", "before") == "before" {
		sim.Sleep(5 * time.Millisecond)
	}
	c.TryRead(old, method)
	c.Calm()
	c.MustRead(method)
}

// A new leader holds a committed entry without knowing that it is. Its only follower
// lacks that entry, so it hears from a majority well before it can commit.
func newLeader(method raftsim.ReadMethod) {
	c := newReadingCluster(method, raftsim.Options{Servers: 3})
	for range 3 {
		roles := c.AtRest()
		next, behind := roles.Followers[0], roles.Followers[1]
		c.Isolate(behind)
		c.Overtake(roles.Leader, next)
		if c.Reach(c.Elect(next, behind)) {
			c.Only(next, behind)
			for range 10 {
				c.Read(next, method)
				sim.Sleep(simnet.Reliable.MaxLatency / 2)
			}
			c.TryRead(next, method)
		}
		c.Heal()
	}
	c.MustRead(method)
}

// The leader's service is far behind its followers'. A read has to wait for it.
func slowService(method raftsim.ReadMethod) {
	c := newReadingCluster(method, raftsim.Options{Servers: 3})
	roles := c.AtRest()
	c.Dawdle(2*time.Second, roles.Leader)
	for range 4 {
		c.Wait(time.Second, c.Submit(roles.Leader).Committed)
		c.Read(roles.Leader, method)
	}
	c.Dawdle(0, roles.Leader)
	c.Commit()
	c.MustRead(method)
}

// A leader is left with the servers that it is adding, as learners or in the joint
// step, while the old voters go on without it. There is nothing to test here in a
// solution without membership changes.
func readDuringChange(method raftsim.ReadMethod) {
	raftsim.Require[raftapi.Reader](solution)
	if !raftsim.Offers[raftapi.Membership](solution) {
		return
	}
	c := newReadingCluster(method, raftsim.Options{Servers: 6, Founders: 3})
	roles := c.AtRest()
	voters := with(roles.Leader, roles.Spares...)
	old := c.ChangeUntil(inTurn(raftsim.Learning, raftsim.Joint), voters...)
	c.Partition(voters, roles.Followers)
	if method == raftsim.LeaseRead {
		c.Overtake(roles.Followers...) // with its timers, as heartbeats are what renews a lease
	} else {
		overtakeUnawares(c, method, old, roles.Followers...)
	}
	c.TryRead(old, method)
	c.Calm()
	c.Settle()
}

// Reads and writes keep coming under every kind of fault.
func readStorm(method raftsim.ReadMethod) {
	const span = 12 * time.Second
	c := newReadingCluster(method, raftsim.Options{Servers: randomSize(), SnapshotEvery: inTurn(0, snapshotEvery)})
	c.StartStorm(harness.AllFaults, harness.Partitions|harness.Pauses|harness.Drift)
	c.ReadAtRandom(150, span, method)
	c.Load(100, span)
	c.Calm()
	c.MustRead(method)
}

// A healthy leader answers most reads on the spot.
func leaseSendsNothing() {
	const reads = 100
	c := newLeasingCluster(3)
	leader := c.AtRest().Leader
	silent := 0
	for range reads {
		sim.Sleep(5 * time.Millisecond)
		sent := leader.Host.Sent
		read := c.AwaitRead(c.Read(leader, raftsim.LeaseRead), raftsim.ReadTimeout)
		sim.Sleep(10 * time.Microsecond) // for a message that it did not wait for
		if read.Answered && read.Took < simnet.Reliable.MinLatency && leader.Host.Sent == sent {
			silent++
		}
	}
	c.CheckReads()
	sim.Count("lease-reads-without-a-message", silent)
	c.Expect(silent >= reads/2, "Read Budget",
		"Of %d calls of LeaseRead on a healthy leader, %d were answered without a message; the budget is at least half.", reads, silent)
}

// The leader's clock is as slow as is allowed, and its followers' as fast. Its lease
// has to end before the quickest of them can win and commit.
func leaseUnderDrift() {
	c := newLeasingCluster(5)
	for range 10 {
		roles := c.AtRest()
		c.MustRead(raftsim.ReadIndex) // the lease is as fresh as can be
		c.Isolate(roles.Leader)
		overtakeUnawares(c, raftsim.LeaseRead, roles.Leader, roles.Followers...)
		c.TryRead(roles.Leader, raftsim.LeaseRead)
		c.Calm()
	}
}

// A leader stops for longer than its lease, and is read the moment it goes on.
func leaseOfPausedLeader() {
	c := newLeasingCluster(3)
	for range 6 {
		roles := c.AtRest()
		c.MustRead(raftsim.LeaseRead)
		c.Isolate(roles.Leader)
		c.Pause(roles.Leader)
		c.Overtake(roles.Followers...)
		c.Resume(roles.Leader)
		c.TryRead(roles.Leader, raftsim.LeaseRead)
		c.Heal()
	}
}

// The one follower that backs a lease restarts, and is asked for its vote at once.
func leaseOfRestartedVoter() {
	c := newLeasingCluster(3)
	for range 3 {
		roles := c.AtRest()
		leader, rival, voter := roles.Leader, roles.Followers[0], roles.Followers[1]
		c.MustRead(raftsim.LeaseRead)
		c.Partition(with(voter, leader), with(voter, rival))
		sim.Sleep(5 * time.Millisecond) // for the rival's last replies
		request := c.HoldRequests(rival, voter)
		c.Reach(c.Keep(request, raftsim.AFewElections))
		c.Only(rival, voter)
		c.Restart(voter)
		c.Release(request)
		c.Overtake(rival, voter)
		c.TryRead(leader, raftsim.LeaseRead)
		c.Heal()
	}
}

// A solution that gives up loyalty for PlainElections has to give up leases too.
func leaseWithoutLoyalty() {
	c := newReadingCluster(raftsim.ReadIndex, raftsim.Options{Servers: 3})
	raftsim.Require[raftapi.LeaseReader](solution)
	for range 3 {
		roles := c.AtRest()
		leader, rival, voter := roles.Leader, roles.Followers[0], roles.Followers[1]
		c.MustRead(raftsim.LeaseRead)
		c.Partition(with(voter, leader), with(voter, rival))
		term := c.Term(leader)
		c.Wait(raftsim.AFewElections, func() bool { return c.Term(voter) > term })
		c.Isolate(leader)
		c.Overtake(rival, voter)
		c.TryRead(leader, raftsim.LeaseRead)
		c.Heal()
	}
}

// A handover overrides the followers' loyalty, and with it the lease. There is
// nothing to test here and in the next scenario in a solution without handovers.
func leaseAndHandOver() {
	c := newLeasingCluster(3)
	if !raftsim.Offers[raftapi.Transferrer](solution) {
		return
	}
	for range 3 {
		roles := c.AtRest()
		old, target := roles.Leader, roles.Followers[0]
		term := c.Term(old)
		c.MustRead(raftsim.LeaseRead)
		c.BeginTransfer(old, target)
		c.Reach(c.Wait(time.Second, func() bool { return c.Term(target) > term }))
		c.Isolate(old)
		c.Overtake(roles.Followers...)
		c.TryRead(old, raftsim.LeaseRead)
		c.Heal()
	}
}

// The order to take over arrives long after the leader has given up on it. As the
// test cannot tell which request that is, it tries each of the first few.
func leaseAndLateHandOver() {
	c := newLeasingCluster(3)
	if !raftsim.Offers[raftapi.Transferrer](solution) {
		return
	}
	for passed := range 3 {
		roles := c.AtRest()
		old, target := roles.Leader, roles.Followers[0]
		c.MustRead(raftsim.LeaseRead)
		sim.Sleep(5 * time.Millisecond) // for the read's last messages
		orders := c.HoldRequestsAfter(old, target, passed)
		c.BeginTransfer(old, target)
		sim.Sleep(raftsim.AFewElections)

		c.TryRead(old, raftsim.LeaseRead)
		c.Isolate(old)
		c.Release(orders)
		c.Overtake(roles.Followers...)
		c.TryRead(old, raftsim.LeaseRead)
		c.Heal()
	}
}

// Every feature that the solution has meets every kind of fault, on 1 to 7 servers.
func everything() {
	const span = 10 * time.Second
	raftsim.Require[raftapi.Reader](solution)
	random := sim.NewRand("options")
	options := raftsim.Options{
		Servers:       sim.Size(1, inTurn(5, 3, 7, 1, 4, 2, 6)),
		SnapshotEvery: sim.Pick(random, 0, 1, 3, snapshotEvery),
		SyncTime:      sim.Pick(random, 0, 0, 100*time.Microsecond, time.Millisecond),
		StableLeader:  true,
	}
	if raftsim.Offers[raftapi.Membership](solution) {
		options.Founders = 1 + random.IntN(options.Servers)
	}
	c := raftsim.New(makeRaft, options)
	methods := []raftsim.ReadMethod{raftsim.ReadIndex}
	if raftsim.Offers[raftapi.LeaseReader](solution) && random.Chance(0.7) {
		methods = append(methods, raftsim.LeaseRead)
		c.ClockRates = []float64{raftsim.SlowestClock, raftsim.FastestClock}
	}

	c.Dawdle(5*time.Millisecond, c.Others()[random.IntN(options.Servers+1):]...)
	c.StartStorm(harness.AllFaults, sim.Pick(random, harness.Partitions, harness.Crashes, harness.AllFaults))
	if options.Founders != 0 {
		c.ChangeAtRandom(sim.Pick(random, 4, 25), span)
	}
	if raftsim.Offers[raftapi.Transferrer](solution) {
		c.TransferAtRandom(sim.Pick(random, 4, 20), span)
	}
	c.ReadAtRandom(90, span, methods...)
	c.Load(90, span)
	c.Calm()
	c.Settle()
	c.MustRead(raftsim.ReadIndex)
}
