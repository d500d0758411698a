package lessons

import (
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// each does one thing to several servers.
func (s *script) each(verb scene.Verb, ids ...int) {
	for _, id := range ids {
		s.do(scene.Action{Do: verb, Server: id})
	}
}

func (s *script) partition(groups ...[]int) { s.do(scene.Action{Do: scene.Partition, Groups: groups}) }

func (s *script) heal() { s.do(scene.Action{Do: scene.Heal}) }

func (s *script) write(server int, key, value string) {
	s.do(scene.Action{Do: scene.Write, Server: server, Key: key, Value: value})
}

// commit writes, and waits for the client's answer.
func (s *script) commit(server int, key, value string) {
	s.write(server, key, value)
	s.answer()
}

// latest returns the last operation that a client began.
func (s *script) latest() scene.Operation {
	if n := len(s.frame.Operations); n > 0 {
		return s.frame.Operations[n-1]
	}
	return scene.Operation{}
}

// answer waits until the latest operation has succeeded, and returns its result.
func (s *script) answer() string {
	s.until("a client to get its answer", func() bool { return s.latest().Outcome == scene.Done || s.latest().Outcome == scene.Wrong })
	return s.latest().Result
}

func (s *script) server(id int) scene.Server { return s.frame.Server(id) }

func (s *script) leads(id int) bool { return s.server(id).Role == scene.Leader }

// which returns the servers that match.
func (s *script) which(matches func(scene.Server) bool) (ids []int) {
	for _, server := range s.frame.Servers {
		if matches(server) {
			ids = append(ids, server.ID)
		}
	}
	return ids
}

// all reports whether each of the servers matches.
func (s *script) all(ids []int, matches func(scene.Server) bool) bool {
	return !slices.ContainsFunc(ids, func(id int) bool { return !matches(s.server(id)) })
}

// running returns the servers that have not crashed, except the given ones.
func (s *script) running(except ...int) []int {
	return s.which(func(server scene.Server) bool {
		return server.Role != scene.Down && !slices.Contains(except, server.ID)
	})
}

// inFlight reports whether such a request or reply is on its way.
func (s *script) inFlight(kind scene.Kind, reply bool) bool {
	return slices.ContainsFunc(s.frame.Messages, func(m scene.Message) bool { return m.Kind == kind && m.Reply == reply && !m.Lost })
}

// refusing reports whether a refusal is on its way to a candidate.
func (s *script) refusing() bool {
	return slices.ContainsFunc(s.frame.Messages, func(m scene.Message) bool {
		return m.Refuses && !m.Lost && (m.Kind == scene.VoteKind || m.Kind == scene.PreVoteKind)
	})
}

// hop is how long a message takes, in whole ticks.
func (s *script) hop() scene.Millis {
	return (scene.Millis(s.frame.Delay) + scene.Tick - 1) / scene.Tick * scene.Tick
}

// calm lets the messages land, so that a scene ends on a picture of its outcome alone.
func (s *script) calm() {
	s.within(3*s.hop(), func() bool { return len(s.frame.Messages) == 0 })
}

// freeze keeps servers from timing out of their own accord. Leaders need their clocks.
func (s *script) freeze(ids ...int) {
	for _, id := range ids {
		if timer := s.server(id).Timer; timer != nil && !timer.Frozen {
			s.each(scene.Freeze, id)
		}
	}
}

// thaw lets the servers' clocks run again, or all clocks if none is named.
func (s *script) thaw(ids ...int) {
	s.each(scene.Thaw, s.which(func(server scene.Server) bool {
		return server.Timer != nil && server.Timer.Frozen && (len(ids) == 0 || slices.Contains(ids, server.ID))
	})...)
}

// stand makes servers time out together, and waits until each has asked for votes.
func (s *script) stand(ids ...int) {
	before := s.frame
	s.each(scene.Timeout, ids...)
	s.until(s.Names(ids...)+" to stand for election", func() bool {
		return s.all(ids, func(server scene.Server) bool { return server.Term > before.Server(server.ID).Term })
	})
}

// win makes a server stand until it wins, while the others' clocks are frozen.
func (s *script) win(id int) {
	const attempts = 4
	s.freeze(s.running(id)...)
	for range attempts {
		s.stand(id)
		if s.within(4*s.hop(), func() bool { return s.leads(id) }) {
			return
		}
	}
	s.giveUp("%s lost %d elections that it should win", s.Name(id), attempts)
}

// elect is win, after which those who can hear the leader have done so.
func (s *script) elect(id int) {
	s.win(id)
	s.until("the new leader's first heartbeat", func() bool {
		return s.inFlight(scene.HeartbeatKind, true) || s.inFlight(scene.EntriesKind, true)
	})
	s.wait(s.hop() + scene.Tick)
	s.thaw()
}

// newLeader waits for one of the servers to lead, and returns it.
func (s *script) newLeader(among ...int) int {
	s.until("a leader among "+s.Names(among...), func() bool { return slices.ContainsFunc(among, s.leads) })
	leader := among[max(slices.IndexFunc(among, s.leads), 0)]
	s.wait(s.hop() + scene.Tick) // for any rival to hear of it
	s.calm()
	return leader
}

// settle waits until the servers have applied all that the leader has.
func (s *script) settle(ids ...int) {
	s.until(s.Names(ids...)+" to catch up", func() bool {
		leader := s.frame.Leader()
		return leader.ID != 0 && s.all(ids, func(server scene.Server) bool {
			return server.Term == leader.Term && server.Log.Applied >= leader.Log.Applied
		})
	})
	s.calm()
}

// copied waits until the servers have the last entry of the leader's log.
func (s *script) copied(leader int, ids ...int) {
	s.wait(scene.Tick)
	s.until("the entry to reach "+s.Names(ids...), s.haveLast(leader, ids...))
}

func (s *script) haveLast(leader int, ids ...int) func() bool {
	index := s.server(leader).LastIndex()
	want, _ := s.server(leader).Entry(index)
	return func() bool {
		return s.all(ids, func(server scene.Server) bool { got, _ := server.Entry(index); return got == want })
	}
}

// unsafe reports whether a checker has found the run at fault.
func (s *script) unsafe() bool { return s.frame.Verdict.Broken != "" }
