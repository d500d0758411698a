package stage

import (
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

const (
	// A server is asked for its state this soon after a message, and this often without.
	watchDelay    = 100 * time.Microsecond
	watchInterval = 120 * time.Millisecond
	// A server on its own changes its state without any message.
	loneWatchInterval = 4 * time.Millisecond

	maxBacklog = 100
)

// A server is one machine, through all of its lives.
type server struct {
	*harness.Machine
	id    int
	stage *stage
	shown bool  // it has been started, and not removed since
	life  *life // the latest; nil before the first

	term  int // as GetState last said
	leads bool
	voter

	watcher inspect.Watcher
	toldLog inspect.Log // as far as the narrator has told of it
}

// A life is a server's Raft and store from one start to the next crash.
type life struct {
	*harness.Process
	server *server
	raft   raftsim.Raft
	wake   sim.Signal

	stoodIn  int          // the last term in which it asked for votes
	ledIn    int          // the last term in which it heard a leader
	overflow *simnet.Rule // while it is paused
	clock
	store
}

// start does not block, as Make might.
func (s *server) start() {
	s.shown = true
	sim.Go(func() { s.stage.Start(s.Machine) })
}

func (s *server) crash() {
	s.stage.Crash(s.Machine)
	if s.life != nil && s.life.overflow != nil {
		s.life.overflow.Stop()
	}
	s.leads, s.standsIn = false, 0
	s.stage.abandonOperations(s)
}

// pause lets only so many requests wait, as a socket's buffer would. Each holds two
// goroutines, of which a run may have only so many.
func (l *life) pause() {
	st, waiting := l.server.stage, 0
	st.Pause(l.Machine)
	l.overflow = st.Net.Drop(func(m *simnet.Message) bool {
		if m.To != l.Machine.Host || m.IsReply {
			return false
		}
		waiting++
		return waiting > maxBacklog
	})
}

func (l *life) resume() {
	l.overflow.Stop()
	l.server.stage.Resume(l.Machine)
}

// run is the program of every server.
func (s *server) run(p *harness.Process) {
	st, l := s.stage, &life{Process: p, server: s}
	options := raftapi.Options{PlainElections: !st.PreVote}
	if len(st.servers) > st.Setup.Servers {
		options.Founders = raftapi.FirstN(st.Setup.Servers)
	}
	saved, peers := p.Disk.ReadSnapshot(), p.Dial(st.Cluster.Servers...)
	var receive func() (raftsim.ApplyMsg, bool)
	sim.Student(func() { l.raft, receive = st.maker(peers, s.ID, p.Disk, options) })
	if p.Serve(l.raft.Kill, l.raft); !p.Alive() {
		return
	}

	s.life = l
	l.restore(saved)
	l.startClock()
	s.watcher.Attach(l.raft)
	s.toldLog = s.log()
	p.Go(l.watch)
	l.serve(receive)
}

// call runs f, a call into Raft, on a new goroutine. then follows unless the
// server has crashed meanwhile.
func (l *life) call(f, then func()) {
	l.Go(func() {
		if sim.Student(f); l.Alive() {
			then()
			l.wake.Notify()
		}
	})
}

// stir has the server's state read again soon.
func (s *server) stir() {
	if s.life != nil {
		s.life.wake.NotifyAfter(watchDelay)
	}
}

// watch follows the server's term, role and configuration.
func (l *life) watch() {
	st := l.server.stage
	membership, _ := l.raft.(raftapi.Membership)
	for {
		var term int
		var leads bool
		if sim.Student(func() { term, leads = l.raft.GetState() }); !l.Alive() {
			return
		}
		l.server.sawState(term, leads)
		l.noteDeadline()
		if leads && membership != nil && term >= st.configTerm {
			var config raftapi.Configuration
			sim.Student(func() { config, _ = membership.Configuration() })
			st.sawConfig(l.server, config)
		}
		interval := watchInterval
		if st.config.Voters.Len() == 1 {
			interval = loneWatchInterval
		}
		l.wake.WaitUntil(sim.Now() + interval)
	}
}

func (s *server) sawState(term int, leads bool) {
	st, wasTerm, led := s.stage, s.term, s.leads
	if term == wasTerm && leads == led {
		return
	}
	s.term, s.leads, st.stirred = term, leads, true
	if leads || s.life.rate == racing {
		s.life.setRate(1)
	}
	switch {
	case leads:
		s.won()
	case led && term > wasTerm:
		st.tell(major, "%v learns of term %d, and steps down.", s, term)
	case led:
		st.tell(major, "%v steps down.", s)
	}
}

// log returns what can be seen of the server's log.
func (s *server) log() inspect.Log {
	s.watcher.Look()
	_, seen := s.watcher.Seen()
	if seen == nil {
		return s.life.appliedLog()
	}
	log := seen.Log
	log.First = max(log.First, 1)
	log.Applied = s.life.appliedIn(log)
	log.Commit = max(log.Commit, log.Applied)
	return log
}

func lastIndex(log inspect.Log) int { return log.First + len(log.Entries) - 1 }

// tellOfLog tells how a follower's log has changed on a leader's request.
func (s *server) tellOfLog() {
	st, was, is := s.stage, s.toldLog, s.log()
	s.toldLog = is
	from := max(was.First, is.First)
	for from <= min(lastIndex(was), lastIndex(is)) && was.Entries[from-was.First] == is.Entries[from-is.First] {
		from++
	}
	switch last := lastIndex(is); {
	case from <= lastIndex(was):
		st.tellOf(normal, s, "overwrites its log", "overwrite their logs", " from index %d on, to match the leader's.", from)
	case from == last:
		st.tellOf(minor, s, "copies", "copy", " entry %d.", last)
	case from < last:
		st.tellOf(minor, s, "copies", "copy", " entries %d to %d.", from, last)
	}
}
