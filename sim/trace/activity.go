package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

const (
	activitySpan  = 3 * time.Second
	maxEssentials = 240
	maxExchange   = 110
)

// calls counts one node's calls of one method.
type calls struct {
	made, answered int
	lastReply      map[string]*Event // by the peer that sent it
}

// activity says how each server stood as the run ended, and which calls each node made.
func (t *Trace) activity(sends map[int]*Event) (lines []Line) {
	end := slices.IndexFunc(t.Events, func(event Event) bool { return event.Kind == End })
	now, byCaller := t.Events[end].At, map[string]*calls{}
	for i := range t.Events {
		event := &t.Events[i]
		sent := sends[event.Message]
		if now-event.At > activitySpan || sent == nil {
			continue
		}
		caller := event.Node + " called " + sent.method()
		switch {
		case event.Kind == Send && sent.Request == 0:
			if byCaller[caller] == nil {
				byCaller[caller] = &calls{lastReply: map[string]*Event{}}
			}
			byCaller[caller].made++
		case event.Kind == Deliver && sent.Request != 0 && byCaller[caller] != nil:
			byCaller[caller].answered++
			byCaller[caller].lastReply[sent.Node] = sent
		}
	}
	say := func(weight int, format string, args ...any) {
		lines = append(lines, Line{At: now, Weight: weight, Text: fmt.Sprintf(format, args...)})
	}
	for _, recap := range t.Events[end+1:] {
		say(Decisive, "%s has %s", recap.Node, recap.essentials())
	}
	if len(byCaller) == 0 {
		say(Decisive, "nobody made a call in the last %v", activitySpan)
	}
	for _, caller := range slices.Sorted(maps.Keys(byCaller)) {
		c := byCaller[caller]
		say(Decisive, "in the last %v %s %d times and got %d replies", activitySpan, caller, c.made, c.answered)
		for _, peer := range slices.Sorted(maps.Keys(c.lastReply)) {
			if reply := c.lastReply[peer]; sends[reply.Request] != nil {
				say(central, "  last to %s: %s → %s", peer, sends[reply.Request].contents(), reply.contents())
			}
		}
	}
	return lines
}

// essentials shows those of a server's fields that sound as if progress depends on them.
func (e *Event) essentials() string {
	var words []string
	if log := e.Log; log != nil && len(log.Entries) > 0 {
		words = append(words, fmt.Sprintf("%s (the last of term %d)", span(log.First, log.Last()), log.Entries[len(log.Entries)-1].Term))
	}
	for _, field := range e.Fields {
		if essentialPath().MatchString(field.Path) && field.Value != "0" || ballotPath().MatchString(field.Path) {
			words = append(words, lastTwo(field.Path)+" "+field.Value)
		}
	}
	return clipList(cmp.Or(strings.Join(words, ", "), "nothing yet"), maxEssentials)
}

// contents shows a message's fields, without the elements of its lists.
func (e *Event) contents() string {
	var fields []string
	for _, field := range e.Fields {
		if !strings.Contains(field.Path, "[") {
			fields = append(fields, field.Path+":"+field.Value)
		}
	}
	return "{" + inspect.Clip(shortenIDs(strings.Join(fields, " ")), maxExchange) + "}"
}
