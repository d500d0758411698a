package stage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/harness"
)

// take carries out an action that has passed its own Check. It does not block, and
// if it returns an error it has changed nothing.
func (st *stage) take(a scene.Action) error {
	for _, id := range slices.Concat(slices.Concat(a.Groups...), []int{a.Server, a.To}) {
		if id != 0 && (id < 0 || id > len(st.servers) || !st.server(id).shown) {
			return fmt.Errorf("the cluster has no server %d", id)
		}
	}
	switch a.Do {
	case scene.Partition, scene.Cut, scene.Mend, scene.Heal:
		st.relink(a)
	case scene.SetLoss:
		st.setLoss(a.Amount)
		st.announce("The network now loses %d%% of all messages.", a.Amount)
	case scene.SetDelay:
		st.setDelay(a.Amount)
		st.announce("A message now takes %d ms.", a.Amount)
	case scene.Drop, scene.Hold, scene.Release:
		return st.touch(a.Do, a.Message)
	case scene.Members:
		return st.changeMembers(a.Voters)
	case scene.Transfer:
		return st.transfer(st.server(a.Server))
	default:
		return st.server(a.Server).take(a)
	}
	return nil
}

func (st *stage) relink(a scene.Action) {
	switch a.Do {
	case scene.Partition:
		groups, names := make([]harness.Group, len(a.Groups)), make([]string, len(a.Groups))
		for i, ids := range a.Groups {
			for _, id := range ids {
				groups[i] = append(groups[i], st.server(id).Machine)
			}
			names[i] = st.Names(ids...)
		}
		st.Partition(groups...)
		st.announce("The network splits: %s.", strings.Join(names, " | "))
	case scene.Heal:
		st.Heal()
		st.announce("The network heals.")
	default:
		from, to, up := st.server(a.Server), st.server(a.To), a.Do == scene.Mend
		from.Host.SetLink(to.Host, up)
		switch {
		case up:
			st.announce("The link between %v and %v is mended.", from, to)
		case a.OneWay:
			st.announce("Nothing more gets from %v to %v.", from, to)
			return
		default:
			st.announce("The link between %v and %v is cut.", from, to)
		}
		to.Host.SetLink(from.Host, up)
	}
}

// take carries out an action on one server.
func (s *server) take(a scene.Action) error {
	st, l := s.stage, s.life
	switch {
	case a.Do == scene.Restart && s.Process == nil:
		s.start()
		st.announceOf(normal, s, "restarts with what is on its disk", "restart with what is on their disks")
	case a.Do == scene.Restart:
		return fmt.Errorf("%v has not crashed", s)
	case s.Process == nil:
		return fmt.Errorf("%v has crashed; restart it first", s)
	case l == nil || !l.Alive():
		return fmt.Errorf("%v is still starting", s)
	case a.Do == scene.Crash:
		s.crash()
		st.announceOf(normal, s, "crashes", "crash")
	case a.Do == scene.Pause && !l.Paused():
		l.pause()
		st.announceOf(normal, s, "is paused, while its clock runs on", "are paused, while their clocks run on")
	case a.Do == scene.Resume && l.Paused():
		l.resume()
		st.announceOf(normal, s, "resumes", "resume")
	case a.Do == scene.Pause, a.Do == scene.Resume:
		return fmt.Errorf("%v is %sd already", s, a.Do)
	case a.Do == scene.Snapshot:
		return l.takeSnapshot()
	case a.Do == scene.Timeout, a.Do == scene.Freeze, a.Do == scene.Thaw:
		return l.bendClock(a.Do)
	default:
		return st.request(l, a)
	}
	return nil
}

func (l *life) bendClock(verb scene.Verb) error {
	s, st := l.server, l.server.stage
	switch {
	case s.leads:
		return fmt.Errorf("%v leads, and a leader has no election timer", s)
	case verb == scene.Timeout && l.Paused():
		return errors.New("a paused server cannot time out")
	case verb == scene.Timeout:
		l.race()
		st.announceOf(minor, s, "is made to time out", "are made to time out")
	case verb == scene.Freeze:
		l.setRate(frozen)
		st.announceOf(minor, s, "has its timer frozen", "have their timers frozen")
	default:
		l.setRate(1)
		st.announceOf(minor, s, "has its timer running again", "have their timers running again")
	}
	return nil
}
