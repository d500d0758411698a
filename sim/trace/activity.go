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
	activitySpan = 3 * time.Second
	maxExchange  = 110
)

// calls counts one node's calls of one method.
type calls struct {
	made, answered int
	lastReply      map[string]*Event // by the peer that sent it
}

// activity says which calls each node made as the run ended, with its last exchange.
func (t *Trace) activity(sends map[int]*Event) (lines []Line) {
	end, byCaller := t.Events[len(t.Events)-1], map[string]*calls{}
	for i := range t.Events {
		event := &t.Events[i]
		sent := sends[event.Message]
		if end.At-event.At > activitySpan || sent == nil {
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
		lines = append(lines, Line{At: end.At, Weight: weight, Text: fmt.Sprintf(format, args...)})
	}
	if len(byCaller) == 0 {
		say(decisive, "nobody made a call in the last %v", activitySpan)
	}
	for _, caller := range slices.Sorted(maps.Keys(byCaller)) {
		c := byCaller[caller]
		say(decisive, "in the last %v %s %d times and got %d replies", activitySpan, caller, c.made, c.answered)
		for _, peer := range slices.Sorted(maps.Keys(c.lastReply)) {
			if reply := c.lastReply[peer]; sends[reply.Request] != nil {
				say(central, "  last to %s: %s → %s", peer, sends[reply.Request].contents(), reply.contents())
			}
		}
	}
	return lines
}

// contents shows a message's fields, without the elements of its lists.
func (e *Event) contents() string {
	var fields []string
	for _, field := range e.Fields {
		if !strings.Contains(field.Path, "[") {
			fields = append(fields, field.Path+":"+field.Value)
		}
	}
	return "{" + inspect.Clip(strings.Join(fields, " "), maxExchange) + "}"
}
