package stage

import (
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/sim"
)

// A weight says which of two events at about one instant the room should hear of.
type weight int

const (
	minor weight = iota
	normal
	major
	alarm
)

const (
	// sameMoment is how long a sentence keeps lighter ones from replacing it.
	sameMoment = 10 * time.Millisecond
	maxEvents  = 50
)

// A narrator puts what happens into sentences.
type narrator struct {
	sentence string
	weight   weight
	saidAt   time.Duration
	events   []scene.Event // since the last reply

	chorus struct { // the servers that have just done the same thing
		predicate string
		ids       []int
		at        time.Duration
		sentence  string
	}
}

func (st *stage) tell(w weight, format string, args ...any) {
	text, now := fmt.Sprintf(format, args...), sim.Now()
	st.stirred = true
	st.events = append(st.events[max(len(st.events)-maxEvents, 0):], scene.Event{At: scene.Millis(now.Milliseconds()), Text: text, Minor: w == minor})
	if w >= st.weight || now-st.saidAt > sameMoment {
		st.sentence, st.weight, st.saidAt = text, w, now
	}
}

// announce tells of an action, which always shows.
func (st *stage) announce(format string, args ...any) {
	st.weight = minor
	st.tell(normal, format, args...)
}

// tellOf tells what a server does, in one sentence with all who do the same at once.
func (st *stage) tellOf(w weight, s *server, singular, plural, format string, args ...any) {
	rest, chorus := fmt.Sprintf(format, args...), &st.chorus
	if chorus.predicate != plural+rest || sim.Now()-chorus.at > time.Millisecond {
		chorus.predicate, chorus.ids, chorus.at = plural+rest, nil, sim.Now()
	} else if last := len(st.events) - 1; last >= 0 && st.events[last].Text == chorus.sentence {
		st.events = st.events[:last]
	}
	chorus.ids = slices.Compact(slices.Sorted(slices.Values(append(chorus.ids, s.id))))
	verb := plural
	if len(chorus.ids) == 1 {
		verb = singular
	}
	chorus.sentence = st.Names(chorus.ids...) + " " + verb + rest
	st.tell(w, "%s", chorus.sentence)
}

// announceOf is announce for tellOf.
func (st *stage) announceOf(w weight, s *server, singular, plural string) {
	st.weight = minor
	st.tellOf(w, s, singular, plural, ".")
}

func (n *narrator) takeEvents() (events []scene.Event) {
	events, n.events = n.events, nil
	return events
}
