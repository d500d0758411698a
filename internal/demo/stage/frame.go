package stage

import (
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/inspect"
)

// entriesShown is how many of a log's last entries a frame holds.
const entriesShown = 16

func (st *stage) frame() *scene.Frame {
	f := &scene.Frame{
		Time: st.now, Before: st.beat,
		Config:   scene.Config{Voters: numbers(st.config.Voters), Next: numbers(st.config.Next), Joint: st.config.Joint},
		Messages: st.shownMessages(), Loss: st.loss, Delay: st.delay, Operations: st.shownOperations(),
		Sentence: st.sentence, Verdict: st.verdict(), Lacks: st.lacks,
	}
	if st.beat == st.now {
		f.Before = st.before
	}
	for _, s := range st.servers {
		if !s.shown {
			continue
		}
		f.Servers = append(f.Servers, s.picture())
		for _, to := range st.servers {
			if to.shown && !s.Host.Reaches(to.Host) {
				f.Cuts = append(f.Cuts, [2]int{s.id, to.id})
			}
		}
	}
	f.Answers = scene.Answers(f, st.Setup)
	return f
}

func (s *server) picture() scene.Server {
	p := scene.Server{ID: s.id, Name: s.Name, Role: scene.Down, Term: s.term, Refusal: s.refusal}
	p.Log = inspect.Log{First: 1, Entries: []inspect.Entry{}}
	l := s.life
	if l == nil {
		return p
	}
	p.Log = s.log()
	p.Compacted, p.VotedFor = min(p.Log.First-1, l.snapshotAt), s.vote()
	hidden := max(len(p.Log.Entries)-entriesShown, 0)
	p.Log.First, p.Log.Entries = p.Log.First+hidden, append([]inspect.Entry{}, p.Log.Entries[hidden:]...)
	for i, entry := range p.Log.Entries {
		if entry.Term != 0 { // the store labels those that only it has seen
			p.Log.Entries[i].Command = s.stage.label(entry.Command)
		}
	}
	if !l.Alive() {
		return p
	}

	p.Role, p.Paused, p.Store = scene.Follower, l.Paused(), l.pairs()
	p.Led = s.term > 0 && l.ledIn == s.term
	if s.standsIn == s.term && s.term > 0 {
		p.Role, p.Votes = scene.Candidate, slices.Sorted(slices.Values(s.votes))
	}
	if s.leads {
		p.Role = scene.Leader
	} else {
		p.Timer = l.timer()
	}
	return p
}
