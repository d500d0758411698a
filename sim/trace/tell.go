package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

const (
	maxStoryText  = 110
	noticeableLag = 50 * time.Millisecond
)

// tell puts an event into one line.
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
	if event.Kind == Save {
		text += " saves for the last time"
	} else if event.Boot {
		text += " is back"
	} else if sent := s.sends[event.Message]; sent != nil {
		text += " on " + sent.describe()
		if request, _ := s.exchange(event); request != nil && event.At-request.At > noticeableLag {
			text += fmt.Sprintf(", %.2fs old", (event.At - request.At).Seconds())
		}
	}
	text += ": " + clipList(shortenIDs(event.Text), maxStoryText)
	if event.Where != "" {
		text += " (" + event.Where + ")"
	}
	return text
}

// details returns what goes below a decisive change: the call behind it, and who held
// the entry in question if it commits that or gives a vote.
func (s *storyteller) details(t *Trace, event *Event) (texts []string) {
	if event.Kind != State {
		return nil
	}
	if request, reply := s.exchange(event); request != nil && reply != nil {
		texts = append(texts, request.contents()+" → "+reply.contents())
	}
	if index, commits := s.commitBy(event); commits {
		texts = append(texts, fmt.Sprintf("%s is in term %d, and entry %d is %s", event.Node, event.Term, index, t.copiesOf(index, event)))
	} else if len(s.indexes) > 0 && s.isVoteInQuestion(event) {
		texts = append(texts, fmt.Sprintf("entry %d is %s", s.indexes[0], t.copiesOf(s.indexes[0], event)))
	}
	return texts
}

// exchange returns both halves of the call that an event is part of, as far as they are known.
func (s *storyteller) exchange(event *Event) (request, reply *Event) {
	sent := s.sends[event.Message]
	if sent != nil && sent.Request != 0 {
		return s.sends[sent.Request], sent
	}
	for _, reply := range s.replies[event.Message] {
		if reply.Number > event.Number {
			return sent, reply
		}
	}
	return sent, nil
}

// copiesOf says what the logs of an event's group hold at an index, just after it.
func (t *Trace) copiesOf(index int, after *Event) string {
	held := map[string]string{} // by server
	for i := range t.Events {
		event := &t.Events[i]
		log := event.Log
		switch {
		case log == nil || event.Number > after.Number || groupOf(event.Node) != groupOf(after.Node):
		case index < log.First:
			held[event.Node] = "in the snapshot"
		case index > log.Last():
			held[event.Node] = "missing"
		case index >= log.From:
			held[event.Node] = fmt.Sprint("of term ", log.Entries[index-log.From].Term)
		}
	}
	servers := map[string][]string{}
	for _, server := range slices.Sorted(maps.Keys(held)) {
		servers[held[server]] = append(servers[held[server]], server)
	}
	var words []string
	for _, how := range slices.Sorted(maps.Keys(servers)) {
		words = append(words, how+" on "+strings.Join(servers[how], " "))
	}
	return strings.Join(words, ", ")
}

// groupOf returns what the names of one Raft group's servers share.
func groupOf(node string) string { return strings.TrimRight(node, "0123456789") }

// describe names the message that e sends.
func (e *Event) describe() string {
	if e.Request != 0 {
		return e.Node + "'s reply to " + e.method()
	}
	return e.Node + "'s " + e.method()
}

func (e *Event) method() string { return e.Text[strings.LastIndex(e.Text, ".")+1:] }

// shortenIDs keeps enough of each random number to tell it from the others.
func shortenIDs(text string) string { return longNumber().ReplaceAllString(text, "…$1") }

// clipList cuts a list after a whole item, if one fits.
func clipList(list string, limit int) string {
	if len(list) <= limit {
		return list
	}
	if whole, _, found := strings.CutLast(list[:limit], ", "); found {
		return whole + ", …"
	}
	return inspect.Clip(list, limit)
}
