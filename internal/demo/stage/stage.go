// Package stage is the classroom demo's side of a stepped run: a cluster of the
// tree's own Raft, with a small store and its clients on top.
//
// It steers Raft only through the lab's public calls, the network and the clocks.
// What it shows beyond those it guesses from fields and messages, and leaves out
// where a design has none that it recognises. A broken property is shown, and
// does not end the run.
//
// All of it is quiet code (see package sim). Making a frame must change nothing
// in the run, as a replay makes fewer of them.
package stage

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// oddSilence is longer than most Rafts wait for their first election.
const oddSilence scene.Millis = 1000

type stage struct {
	scene.Setup
	*harness.Cluster
	maker raftsim.Maker
	lacks []scene.Verb

	servers []*server // all that may ever run, by number less one
	// config is that of the newest leader, which was of configTerm.
	config     raftapi.Configuration
	configTerm int

	now scene.Millis // the last tick
	// beat and before are the last two ticks by which something had happened.
	beat, before scene.Millis
	stirred      bool // something has happened since the last tick
	// longestSilence is the longest after which a server has been seen to time out.
	longestSilence time.Duration

	network
	clients
	narrator
	judge
}

// Serve answers the demo's requests. Only the type of sample matters: it tells
// which of package raftapi's interfaces the Raft has, before any is made.
func Serve(maker raftsim.Maker, sample raftsim.Raft) {
	var st *stage
	sim.Serve(func(request scene.Request, fingerprint func() uint64) scene.Reply {
		if st == nil {
			st = newStage(request.Setup, maker, sample)
		}
		reply := st.answer(request)
		reply.Fingerprint = fmt.Sprintf("%016x", fingerprint())
		return reply
	})
}

func newStage(setup scene.Setup, maker raftsim.Maker, sample raftsim.Raft) *stage {
	st := &stage{Setup: setup, Cluster: harness.NewCluster(), maker: maker, clients: newClients()}
	st.config.Voters = raftapi.FirstN(setup.Servers)
	peers := scene.MaxServers
	if _, ok := sample.(raftapi.Membership); !ok {
		peers, st.lacks = setup.Servers, append(st.lacks, scene.Members)
	}
	if _, ok := sample.(raftapi.Transferrer); !ok {
		st.lacks = append(st.lacks, scene.Transfer)
	}
	for id := 1; id <= peers; id++ {
		s := &server{id: id, stage: st}
		s.Machine = st.AddServer(setup.Name(id), s.run)
		st.servers = append(st.servers, s)
	}
	st.wire()
	for _, s := range st.servers[:setup.Servers] {
		s.start()
	}
	settle()
	st.tell(normal, "The servers start, with no leader.")
	return st
}

func (st *stage) answer(request scene.Request) (reply scene.Reply) {
	for _, action := range request.Actions {
		for st.now < action.At {
			st.tick()
		}
		// A refused action leaves no trace in the run, so it need not be recorded.
		reply.Refusal = ""
		if err := st.take(action); err != nil {
			reply.Refusal = err.Error()
			continue
		}
		settle()
		st.markBeat()
	}
	for st.now < request.Until {
		if st.tick(); request.Step && st.beat == st.now {
			break
		}
	}
	reply.Frame, reply.Events = st.frame(), st.takeEvents()
	return reply
}

// tick wakes at every tick, asked for or not: each waking is a step of the run.
func (st *stage) tick() {
	st.now += scene.Tick
	sim.Sleep(max(st.now.Duration()-sim.Now(), 0))
	if st.now == oddSilence && !st.used && st.leader() == nil {
		st.tell(normal, "No server has sent a message yet. Does this Raft hold elections?")
	}
	if st.stirred {
		st.markBeat()
	}
}

func (st *stage) markBeat() {
	if st.stirred = false; st.beat != st.now {
		st.before, st.beat = st.beat, st.now
	}
}

// settle lets all happen that takes no time, so that an action shows at once.
// Each round covers one hand-over through the simulator's own timers.
func settle() {
	for range 3 {
		sim.Sleep(0)
	}
}

func (st *stage) server(id int) *server { return st.servers[id-1] }

// leader returns the running leader of the newest term, or nil.
func (st *stage) leader() (leader *server) {
	for _, s := range st.servers {
		if s.leads && s.Running() && (leader == nil || s.term > leader.term) {
			leader = s
		}
	}
	return leader
}

// numbers converts Raft's ids to the demo's.
func numbers(set raftapi.Set) []int {
	ids := []int{}
	for id := range set.All() {
		if id < scene.MaxServers {
			ids = append(ids, id+1)
		}
	}
	return ids
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
