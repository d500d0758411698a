package raft_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

// The network and the disks on which the budgets are measured.
const (
	roundTrip = 4 * time.Millisecond
	syncTime  = 2 * time.Millisecond

	// oneWrite leaves a little room for a design that gathers a batch.
	oneWrite = roundTrip + syncTime + 500*time.Microsecond
)

func TestWritePath(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "LoneWrite", Seeds: 1, Run: loneWrite},
		{Name: "OverlappingWrites", Seeds: 1, Run: overlappingWrites},
		{Name: "ManyWriters", Seeds: 1, Run: manyWriters},
		{Name: "LongLog", Seeds: 1, Run: longLog},
		{Name: "SilentFollower", Seeds: 1, Run: silentFollower},
		{Name: "PowerCutBeforeSync", Seeds: 4, Run: powerCutBeforeSync},
		{Name: "SlowDiskStorm", Seeds: 6, Run: slowDiskStorm},
	}...)
}

func newSyncingCluster(options raftsim.Options) *raftsim.Cluster {
	options.SyncTime = syncTime
	c := raftsim.New(makeRaft, options)
	c.RequireAppend()
	return c
}

// newMeasuredCluster returns three servers at rest, on a network without jitter.
func newMeasuredCluster() (*raftsim.Cluster, raftsim.Roles) {
	c := newSyncingCluster(raftsim.Options{Servers: 3, CommandSize: 100})
	c.Net.Conditions.MinLatency, c.Net.Conditions.MaxLatency = roundTrip/2, roundTrip/2
	sim.Sleep(3 * time.Second) // rivals of the first round may still depose the leader
	roles := c.AtRest()
	sim.Sleep(2 * oneWrite)
	return c, roles
}

// A write takes one round trip and one sync: the leader sends at once, and saves
// while its followers do.
func loneWrite() {
	c, roles := newMeasuredCluster()
	cost := c.Write(roles.Leader, 1, 50)
	sim.Count("microseconds-a-write", int(cost.Each().Microseconds()))
	c.Expect(cost.Each() <= oneWrite, "Latency Budget",
		"A lone write takes %v, with a round trip of %v and a sync of %v; the budget is %v.", cost.Each(), roundTrip, syncTime, oneWrite)
}

// A write does not wait for the reply to the one before it.
func overlappingWrites() {
	c, roles := newMeasuredCluster()
	const pairs = 10
	var total time.Duration
	for range pairs {
		c.Submit(roles.Leader)
		sim.Sleep(syncTime)
		total += c.Write(roles.Leader, 1, 1).Elapsed
	}
	c.Expect(total/pairs <= oneWrite, "Latency Budget",
		"A write that begins %v after another takes %v; the budget is %v, as for a lone one.", syncTime, total/pairs, oneWrite)
}

// Writes that come together share their syncs.
func manyWriters() {
	const writers, leastGain, writesASync = 64, 30, 4
	c, roles := newMeasuredCluster()
	one, many := c.Write(roles.Leader, 1, 10), c.Write(roles.Leader, writers, 10*writers)
	gain := float64(one.Each()) / float64(many.Each())
	sim.Count("times-one-writer", int(gain))
	c.Expect(gain >= leastGain, "Throughput Budget",
		"%d writers get %.1f times the throughput of one; the budget is at least %d.", writers, gain, leastGain)

	syncs, calls := many.Disk.Flushes/len(c.Servers), many.Calls/len(roles.Followers)
	sim.Count("writes-a-call", many.Writes/max(calls, 1))
	sim.Count("writes-a-sync", many.Writes/max(syncs, 1))
	c.Expect(syncs <= many.Writes/writesASync, "Sync Budget",
		"%d writes by %d writers took %d syncs on each server; the budget is %d.", many.Writes, writers, syncs, many.Writes/writesASync)
}

// A write costs no more when the log is long.
func longLog() {
	const writes, entries = 20, 1000
	c, roles := newMeasuredCluster()
	early := c.Write(roles.Leader, 1, writes)
	c.Write(roles.Leader, 100, entries)
	sim.Sleep(time.Second) // for the slower follower, and for any requests that were repeated
	late := c.Write(roles.Leader, 1, writes)

	before, after := (early.Disk.Bytes+early.Bytes)/writes, (late.Disk.Bytes+late.Bytes)/writes
	sim.Count("bytes-a-write-at-first", before)
	sim.Count("bytes-a-write-at-last", after)
	c.Expect(2*after <= 3*before, "Byte Budget",
		"A write saves and sends %d bytes at first, and %d after %d entries; the budget is half as much again.", before, after, entries)
}

// A follower stops answering. The leader does not pile up requests for it.
func silentFollower() {
	const writes, mostInFlight = 200, 32
	c, roles := newMeasuredCluster()
	held := c.HoldRequests(roles.Leader, roles.Followers[0])
	c.SlowTimers(roles.Followers[0]) // or it would stand for election
	cost := c.Write(roles.Leader, 1, writes)
	budget := mostInFlight + int(cost.Elapsed*idleCallsPerFollower/time.Second)
	c.Expect(held.Held() <= budget, "Call Budget",
		"%v has %d unanswered calls to %v after %d writes in %v; the budget, heartbeats included, is %d.",
		roles.Leader, held.Held(), roles.Followers[0], writes, cost.Elapsed.Round(time.Millisecond), budget)
	c.Calm()
	c.Commit()
}

// The power fails everywhere in the instant that a command is applied, while later
// ones are half saved. One disk is slow, and only a majority comes back.
func powerCutBeforeSync() {
	c := newSyncingCluster(raftsim.Options{Servers: 3, CommandSize: 100})
	for round := range 8 {
		roles := c.AtRest()
		pair, absent := with(roles.Leader, roles.Followers[0]), roles.Followers[1]
		slow := pair[round%2]
		c.Fault("%v's disk is slow", slow)
		slow.Disk.SyncTime = 10 * syncTime
		c.Isolate(absent)
		again := c.CopyRequests(pair[0], pair[1]) // a copy adds nothing, but must wait for the disk too
		first := c.Submit(roles.Leader)
		sim.Sleep(syncTime)
		c.Release(again)
		for i := 0; i < 20 && !c.Wait(syncTime, first.Committed); i++ {
			c.Submit(roles.Leader)
		}

		c.Crash(c.Servers...)
		slow.Disk.SyncTime = syncTime
		c.Start(slow, absent)
		c.Only(slow, absent)
		c.Commit(slow, absent)
		c.Restart(slow) // what it has added after a torn write must be there too
		c.Commit(slow, absent)
		c.Calm()
	}
}

// Crashes come while appends wait for their sync, and tear them.
func slowDiskStorm() {
	c := newSyncingCluster(raftsim.Options{Servers: randomSize(), SnapshotEvery: inTurn(0, snapshotEvery)})
	c.StartStorm(harness.AllFaults, harness.Crashes)
	c.Load(400, 10*time.Second)
	c.Calm()
	c.Commit()
}
