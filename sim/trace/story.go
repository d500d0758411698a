package trace

import (
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

const storyLength = 16

// A Line is one of a story. A report that lacks room drops the lightest. One that
// starts with a space adds to the line above, and is lighter than that.
type Line struct {
	At     time.Duration
	Text   string
	Number int // of the event
	Weight int
}

// How much an event bears on a failure.
const (
	background = iota + 1 // an earlier fault or leader
	related               // concerns the index or the term, on some other server
	recent                // among the last things that happened
	central               // concerns the index or the term, on a server that the evidence names
	Decisive              // commits, removes or forgets what is in question
)

// Story picks the few events that best explain a failure with this message. If
// the run was stuck, it ends with what each server was doing.
func (t *Trace) Story(message string, stuck bool) (lines []Line) {
	s := newStoryteller(t, message, stuck)
	type pick struct {
		*Event
		weight int
	}
	var picks []pick
	for i := range slices.Backward(t.Events) {
		if weight := s.weigh(&t.Events[i]); weight > 0 {
			picks = append(picks, pick{&t.Events[i], weight})
		}
	}
	slices.SortStableFunc(picks, func(a, b pick) int { return b.weight - a.weight })
	picks = picks[:min(len(picks), storyLength)]
	slices.SortFunc(picks, func(a, b pick) int { return a.Number - b.Number })
	for _, p := range picks {
		lines = append(lines, Line{At: p.At, Number: p.Number, Weight: p.weight, Text: s.tell(p.Event)})
		if p.weight == Decisive {
			for _, detail := range s.details(t, p.Event) {
				lines = append(lines, Line{At: p.At, Number: p.Number, Weight: central, Text: "  " + detail})
			}
		}
	}
	if stuck {
		end := slices.IndexFunc(t.Events, func(event Event) bool { return event.Kind == End })
		lines = slices.Concat(lines, s.standings(t, end), s.activity(t, t.Events[end].At))
	}
	return lines
}

// A storyteller goes through a trace backwards.
type storyteller struct {
	clues
	stuck   bool
	sends   map[int]*Event   // by message
	replies map[int][]*Event // by request; each copy of one gets its own
	answers []*Event         // see suspectAnswerers
	told    map[string]int   // see few
	// forgetful are the servers whose restart is decisive, until the save before it is found.
	forgetful map[string]bool
}

func newStoryteller(t *Trace, message string, stuck bool) *storyteller {
	s := &storyteller{clues: readClues(message), stuck: stuck,
		sends: map[int]*Event{}, replies: map[int][]*Event{}, told: map[string]int{}, forgetful: map[string]bool{}}
	for i := range t.Events {
		if event := &t.Events[i]; event.Kind == Send {
			s.sends[event.Message] = event
			if event.Request != 0 {
				s.replies[event.Request] = append(s.replies[event.Request], event)
			}
		}
	}
	s.answers = s.suspectAnswerers(t, s.sends)
	return s
}

// few reports true for the first n calls about a topic: the latest events on it.
func (s *storyteller) few(n int, topic string) bool {
	s.told[topic]++
	return s.told[topic] <= n
}

// weigh returns 0 for an event that is not worth telling.
func (s *storyteller) weigh(event *Event) int {
	switch {
	case slices.Contains(s.answers, event):
		return Decisive
	case s.answers != nil && event.Number > s.answers[len(s.answers)-1].Number: // a history is checked only now and then
	case event.Kind == Story || event.Kind == Fault:
		return s.weighLandmark(event)
	case event.Kind == Apply && len(s.indexes) > 0 && s.names(event.Node) && s.few(2, "applies"):
		return central
	case event.Kind == Save && s.forgetful[event.Node]:
		delete(s.forgetful, event.Node)
		return Decisive
	case event.Kind == State && !event.Minor:
		weight := max(s.weighLog(event), s.weighFields(event))
		if event.Boot && weight == Decisive {
			s.forgetful[event.Node] = true
		}
		return weight
	}
	return 0
}

func (s *storyteller) weighLandmark(event *Event) int {
	// A line such as "slow clocks: S0 S1" replaces the earlier ones of its kind.
	switch kind, _, _ := strings.Cut(event.Text, ":"); {
	case !s.few(1, "landmark "+kind):
	case s.few(4, "landmarks"):
		return recent
	case s.few(4, "background"):
		return background
	}
	return 0
}

// bearing is the weight of an event that concerns what the evidence names.
func (s *storyteller) bearing(event *Event) int {
	if s.names(event.Node) {
		return central
	}
	return related
}

// A scale keeps the greatest weight that applies.
type scale struct{ weight int }

func (s *scale) raise(to int, applies bool) {
	if applies {
		s.weight = max(s.weight, to)
	}
}

func (s *storyteller) weighLog(event *Event) int {
	log, node, bears := event.Log, event.Node, s.bearing(event)
	if log == nil {
		return 0
	}
	var scale scale
	first, last := removed(log)
	scale.raise(Decisive, first <= last && s.indexWithin(first, last) && s.few(3, "removals"))
	// A sound server cuts its log only to put other entries there.
	scale.raise(central, first <= last && len(log.Entries) == 0 && s.few(2, "bare removals"))
	scale.raise(bears, s.indexWithin(log.From, log.Last()) && s.few(2, "appends on "+node))
	scale.raise(bears, s.indexWithin(log.WasFirst, log.First-1) && s.few(1, "snapshots on "+node))
	scale.raise(central, s.names(node) && log.First > log.WasLast+1 && s.few(1, "installs on "+node))
	if _, commits := s.commitBy(event); commits {
		if s.few(1, "commits on "+node) {
			scale.raise(related, true)
			scale.raise(Decisive, s.names(node))
		}
		// Only a leader commits on a reply, or on no message at all.
		sent := s.sends[event.Message]
		scale.raise(Decisive, (event.Message == 0 || sent != nil && sent.Request != 0) && s.few(2, "commits"))
	}
	return scale.weight
}

func (s *storyteller) weighFields(event *Event) int {
	node, named, bears := event.Node, s.names(event.Node), s.bearing(event)
	var scale scale
	election := electionChange().MatchString(event.Text)
	scale.raise(bears, election && slices.Contains(s.terms, event.Term) && s.few(3, "elections on "+node))
	scale.raise(Decisive, s.isVoteInQuestion(event) && s.few(3, "votes"))
	scale.raise(bears, event.Boot && s.few(1, "restarts of "+node))
	scale.raise(Decisive, event.Boot && len(s.terms) > 0 && ballotChange().MatchString(event.Text) && s.few(2, "lost ballots"))
	if s.valueIn(event.Text) {
		scale.raise(Decisive, named && s.few(4, "values"))
		// The servers of a group all make the same changes, so one stands for the rest.
		change, _, _ := strings.Cut(event.Text, ", ")
		scale.raise(central, !s.namesGroupOf(node) && s.few(1, change) && s.few(4, "values elsewhere"))
	}
	// A service's wrong answer seldom comes from its Raft's routine.
	if named && (s.answers == nil || election || !event.isRaftsAlone()) {
		scale.raise(central, !s.stuck && s.few(1, "last on "+node))
		// The latest change at each line, so that heartbeats do not crowd out what is rare.
		scale.raise(recent, s.few(1, node+" at "+event.Where) && s.few(6, "lines of "+node))
	}
	return scale.weight
}

// isVoteInQuestion reports whether a change gives a vote to a server that the evidence
// names, in the latest term that it names.
func (s *storyteller) isVoteInQuestion(event *Event) bool {
	sent := s.sends[event.Message]
	return sent != nil && s.names(sent.Node) && len(s.terms) > 0 && event.Term == slices.Max(s.terms) && voteChange().MatchString(event.Text)
}

// isRaftsAlone reports whether a change leaves the service above a Raft as it was.
func (e *Event) isRaftsAlone() bool {
	return !slices.ContainsFunc(e.Fields, func(field inspect.Field) bool { return !strings.HasPrefix(field.Path, raftRoot) })
}
