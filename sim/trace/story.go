package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

const (
	storyLength   = 16
	maxStoryText  = 120
	noticeableLag = 50 * time.Millisecond
)

// A Line is one of a story. A report that lacks room drops the lightest.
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
	Decisive              // commits or removes the entry in question
)

// Story picks the few events that best explain a failure with this message. If
// the run was stuck, it ends with what each server was doing.
func (t *Trace) Story(message string, stuck bool) (lines []Line) {
	teller := storyteller{clues: readClues(message), stuck: stuck, sends: map[int]*Event{}, told: map[string]int{},
		election: regexp.MustCompile(`(?i)(term|vote\w*|role|state|status) \S+→`)}
	for i := range t.Events {
		if event := &t.Events[i]; event.Kind == Send {
			teller.sends[event.Message] = event
		}
	}
	teller.answer = teller.suspectAnswerer(t, teller.sends)
	for i := len(t.Events) - 1; i >= 0; i-- {
		event := &t.Events[i]
		if weight := teller.weigh(event); weight > 0 {
			lines = append(lines, Line{At: event.At, Number: event.Number, Weight: weight, Text: teller.tell(event)})
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return b.Weight - a.Weight })
	lines = lines[:min(len(lines), storyLength)]
	slices.SortFunc(lines, func(a, b Line) int { return a.Number - b.Number })
	if stuck {
		lines = append(lines, t.activity(teller.sends)...)
	}
	return lines
}

// A storyteller goes through a trace backwards.
type storyteller struct {
	clues
	stuck    bool
	election *regexp.Regexp
	sends    map[int]*Event // by message
	told     map[string]int // see few
	answer   *Event         // see suspectAnswerer
}

// few reports true for the first n calls about a topic: the latest events on it.
func (s *storyteller) few(n int, topic string) bool {
	s.told[topic]++
	return s.told[topic] <= n
}

// weigh returns 0 for an event that is not worth telling.
func (s *storyteller) weigh(event *Event) int {
	landmark := event.Kind == Story || event.Kind == Fault
	switch {
	case event == s.answer:
		return Decisive
	case s.answer != nil && event.Number > s.answer.Number: // a history is checked only now and then
	case landmark && s.few(4, "landmarks"):
		return recent
	case landmark && s.few(4, "background"):
		return background
	case event.Kind == Apply && len(s.indexes) > 0 && s.names(event.Node) && s.few(2, "applies"):
		return central
	case event.Kind == State && !event.Minor:
		return s.weighChange(event)
	}
	return 0
}

func (s *storyteller) weighChange(event *Event) (weight int) {
	named := s.names(event.Node)
	bears := related
	if named {
		bears = central
	}
	raise := func(to int, applies bool) {
		if applies {
			weight = max(weight, to)
		}
	}
	if log := event.Log; log != nil {
		first, last := removed(log)
		raise(Decisive, first <= last && s.indexWithin(first, last) && s.few(3, "removals"))
		// A sound server cuts its log only to put other entries there.
		raise(central, first <= last && len(log.Entries) == 0 && s.few(2, "bare removals"))
		raise(bears, s.indexWithin(log.From, log.Last()) && s.few(2, "appends on "+event.Node))
		raise(bears, s.indexWithin(log.WasFirst, log.First-1) && s.few(1, "snapshots on "+event.Node))
		raise(central, named && log.First > log.WasLast+1 && s.few(1, "installs on "+event.Node))
		if s.indexWithin(log.WasCommit+1, log.Commit) && !event.Boot {
			raise(bears, s.few(1, "commits on "+event.Node))
			// Only a leader commits on a reply, or on no message at all.
			raise(Decisive, (event.Message == 0 || s.sends[event.Message] != nil && s.sends[event.Message].Request != 0) && s.few(2, "commits"))
		}
	}
	raise(bears, slices.Contains(s.terms, event.Term) && s.election.MatchString(event.Text) && s.few(3, "elections on "+event.Node))
	raise(bears, event.Boot && s.few(1, "restarts of "+event.Node))
	raise(central, named && !s.stuck && s.few(1, "last on "+event.Node))
	raise(Decisive, named && s.valueIn(event.Text) && s.few(3, "values"))
	// The latest change at each line, so that heartbeats do not crowd out what is rare.
	raise(recent, named && s.few(1, event.Node+" at "+event.Where) && s.few(6, "lines of "+event.Node))
	return weight
}

func (s *storyteller) tell(event *Event) string {
	switch event.Kind {
	case Story, Fault:
		return event.Text
	case Send:
		return fmt.Sprintf("%s answers %s's %s with %s", event.Node, event.Peer, event.method(), event.contents())
	case Apply:
		return event.Node + " " + event.Text
	}
	text := event.Node
	if event.Boot {
		text += " is back"
	} else if sent := s.sends[event.Message]; sent != nil {
		text += " on " + sent.describe()
		if request := s.sends[sent.Request]; request != nil {
			sent = request
		}
		if lag := event.At - sent.At; lag > noticeableLag {
			text += fmt.Sprintf(", %.2fs old", lag.Seconds())
		}
	}
	text += ": " + inspect.Clip(event.Text, maxStoryText)
	if event.Where != "" {
		text += " (" + event.Where + ")"
	}
	return text
}

// describe names the message that e sends.
func (e *Event) describe() string {
	if e.Request != 0 {
		return e.Node + "'s reply to " + e.method()
	}
	return e.Node + "'s " + e.method()
}

func (e *Event) method() string { return e.Text[strings.LastIndex(e.Text, ".")+1:] }
