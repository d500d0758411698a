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
	fewServers    = 5
)

// calls counts one node's calls of one method.
type calls struct {
	node, method   string
	made, answered int
	lastReply      map[string]*Event // by the peer that sent it
}

// standings says how each server stood as the run ended. Among many servers, those that
// lead or that the evidence names count for more.
func (s *storyteller) standings(t *Trace, end int) (lines []Line) {
	leads := map[string]bool{}
	for i := range t.Events[:end] {
		if event := &t.Events[i]; event.Kind == Role || event.Kind == Life && event.Text == Down {
			leads[event.Node] = event.Text == Leader
		}
	}
	recaps := slices.SortedFunc(slices.Values(t.Events[end+1:]), func(a, b Event) int { return cmp.Compare(a.Node, b.Node) })
	for _, recap := range recaps {
		weight := recent
		if len(recaps) <= fewServers || leads[recap.Node] || s.names(recap.Node) {
			weight = Decisive
		}
		if essentials := recap.essentials(leads[recap.Node]); essentials != "" {
			lines = append(lines, Line{At: recap.At, Weight: weight, Text: recap.Node + " has " + essentials})
		}
	}
	return lines
}

// activity says which calls each node made just before the run ended, at now.
func (s *storyteller) activity(t *Trace, now time.Duration) (lines []Line) {
	say := func(weight int, format string, args ...any) {
		lines = append(lines, Line{At: now, Weight: weight, Text: fmt.Sprintf(format, args...)})
	}
	all := s.countCalls(t, now-activitySpan)
	if len(all) == 0 {
		say(Decisive, "nobody made a call in the last %v", activitySpan)
	}
	anyNamed := slices.ContainsFunc(all, func(c *calls) bool { return s.names(c.node) })
	for _, c := range all {
		weight := Decisive
		if anyNamed && !s.names(c.node) {
			weight = recent
		}
		say(weight, "in the last %v %s called %s %d times and got %d replies", activitySpan, c.node, c.method, c.made, c.answered)
		for _, peer := range slices.Sorted(maps.Keys(c.lastReply)) {
			if request, reply := s.exchange(c.lastReply[peer]); request != nil {
				say(weight-1, "  last to %s: %s → %s", peer, request.contents(), reply.contents())
			}
		}
	}
	return lines
}

// countCalls returns them in order of node and method.
func (s *storyteller) countCalls(t *Trace, since time.Duration) (all []*calls) {
	byCaller := map[string]*calls{}
	for i := range t.Events {
		event := &t.Events[i]
		sent := s.sends[event.Message]
		if event.At < since || sent == nil {
			continue
		}
		caller := event.Node + " " + sent.method()
		switch {
		case event.Kind == Send && sent.Request == 0:
			if byCaller[caller] == nil {
				byCaller[caller] = &calls{node: event.Node, method: sent.method(), lastReply: map[string]*Event{}}
			}
			byCaller[caller].made++
		case event.Kind == Deliver && sent.Request != 0 && byCaller[caller] != nil:
			byCaller[caller].answered++
			byCaller[caller].lastReply[sent.Node] = sent
		}
	}
	for _, caller := range slices.Sorted(maps.Keys(byCaller)) {
		all = append(all, byCaller[caller])
	}
	return all
}

// essentials shows those of a server's fields that sound as if progress depends on them.
func (e *Event) essentials(leads bool) string {
	var words []string
	if log := e.Log; log != nil && len(log.Entries) > 0 {
		words = append(words, fmt.Sprintf("%s (the last of term %d)", span(log.First, log.Last()), log.Entries[len(log.Entries)-1].Term))
	}
	for _, field := range e.Fields {
		if essentialPath().MatchString(field.Path) && (leads || !progressPath().MatchString(field.Path)) {
			words = append(words, strings.TrimPrefix(lastTwo(field.Path), raftRoot)+" "+field.Value)
		}
	}
	return clipList(strings.Join(words, ", "), maxEssentials)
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
