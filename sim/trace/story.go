package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

const (
	storyLength   = 16
	maxStoryText  = 150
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

// clues are the servers, indexes and terms that a failure's evidence names.
type clues struct {
	servers        []string
	indexes, terms []int
}

func readClues(message string) (c clues) {
	evidence, _, _ := strings.Cut(message, "\n")
	c.servers = regexp.MustCompile(`[\w./-]*\w`).FindAllString(evidence, -1)
	for _, match := range regexp.MustCompile(`\b(index|term) (\d+)`).FindAllStringSubmatch(evidence, -1) {
		n, _ := strconv.Atoi(match[2])
		if match[1] == "index" {
			c.indexes = append(c.indexes, n)
		} else {
			c.terms = append(c.terms, n)
		}
	}
	return c
}

func (c clues) indexWithin(first, last int) bool {
	return slices.ContainsFunc(c.indexes, func(index int) bool { return first <= index && index <= last })
}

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
	for i := len(t.Events) - 1; i >= 0; i-- {
		if event := &t.Events[i]; teller.weigh(event) > 0 {
			lines = append(lines, Line{At: event.At, Number: event.Number, Weight: teller.weight, Text: teller.tell(event)})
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
	weight   int
}

// few reports true for the first n calls about a topic: the latest events on it.
func (s *storyteller) few(n int, topic string) bool {
	s.told[topic]++
	return s.told[topic] <= n
}

func (s *storyteller) weigh(event *Event) int {
	s.weight = 0
	switch {
	case event.Kind == Story || event.Kind == Fault:
		if s.few(4, "landmarks") {
			s.weight = recent
		} else if s.few(4, "background") {
			s.weight = background
		}
	case event.Kind == State && !event.Minor:
		s.weight = s.weighChange(event)
	}
	return s.weight
}

func (s *storyteller) weighChange(event *Event) (weight int) {
	named := slices.Contains(s.servers, event.Node)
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
		if s.indexWithin(log.WasCommit+1, log.Commit) && !event.Boot {
			raise(bears, s.few(1, "commits on "+event.Node))
			// Only a leader commits on a reply, or on no message at all.
			raise(Decisive, (event.Message == 0 || s.sends[event.Message] != nil && s.sends[event.Message].Request != 0) && s.few(2, "commits"))
		}
	}
	raise(bears, slices.Contains(s.terms, event.Term) && s.election.MatchString(event.Text) && s.few(3, "elections on "+event.Node))
	raise(bears, event.Boot && event.At > 0 && s.few(1, "restarts of "+event.Node))
	raise(central, named && !s.stuck && s.few(1, "last on "+event.Node))
	raise(recent, named && s.few(2, "latest on "+event.Node))
	return weight
}

func (s *storyteller) tell(event *Event) string {
	if event.Kind != State {
		return event.Text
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
