package trace

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

func record(events ...Event) *Trace {
	var r Recorder
	for _, event := range events {
		r.Add(event)
	}
	return r.Trace()
}

func expectLine(t *testing.T, story []Line, want string) {
	t.Helper()
	if !slices.ContainsFunc(story, func(line Line) bool { return strings.TrimSpace(line.Text) == want }) {
		t.Errorf("the story lacks %q: %+v", want, story)
	}
}

func TestAStoryFindsTheEventThatMattersAmongThousands(t *testing.T) {
	cut := StateEvent(inspect.Change{Log: &inspect.LogChange{Log: inspect.Log{First: 1}, From: 5, WasFirst: 1, WasLast: 8}})
	cut.Node, cut.Message, cut.At, cut.Where = "S1", 1, time.Second, "raft.go:9 in AppendEntries"
	events := []Event{{Kind: Send, Node: "S0", Peer: "S1", Message: 1, Text: "Raft.AppendEntries"}, cut}
	for range 5000 {
		events = append(events, Event{Kind: Fault, Text: "a later fault"}, Event{Kind: State, Node: "S2", Text: "beats 1→2"})
	}
	story := record(append(events, Event{Kind: End})...).Story("At index 7, S2 applied x, but S0 had applied y.", false)
	expectLine(t, story, "S1 on S0's AppendEntries, 1.00s old: removes entries 5-8 (raft.go:9 in AppendEntries)")
	if len(story) > storyLength {
		t.Errorf("the story has %d lines", len(story))
	}
}

func TestAStuckRunTellsWhatEachServerWasDoing(t *testing.T) {
	story := record(
		Event{Kind: Send, Node: "S0", Peer: "S1", Message: 1, Text: "Raft.Vote"},
		Event{Kind: Send, Node: "S0", Peer: "S1", Message: 2, Text: "Raft.Vote", Fields: []inspect.Field{{Path: "Term", Value: "9"}}},
		Event{Kind: Send, Node: "S1", Peer: "S0", Message: 3, Request: 2, Text: "Raft.Vote", Fields: []inspect.Field{{Path: "OK", Value: "false"}}},
		Event{Kind: Deliver, Node: "S0", Peer: "S1", Message: 3},
		Event{Kind: End},
		Event{Kind: Recap, Node: "S1", Fields: []inspect.Field{{Path: "me", Value: "1"}, {Path: "votedFor", Value: "0"}}},
	).Story("Waited for a leader.", true)
	expectLine(t, story, "S1 has votedFor 0")
	expectLine(t, story, "in the last 3s S0 called Vote 2 times and got 1 replies")
	expectLine(t, story, "last to S1: {Term:9} → {OK:false}")
}

func TestAConflictLeadsToTheServerThatAnswered(t *testing.T) {
	value := inspect.Field{Path: "kv.store.data[a.b]", Value: `"xx"`}
	twice := StateEvent(inspect.Change{Fields: []inspect.FieldChange{{Field: value, Was: `"x"`}}})
	twice.Node = "S2"
	trace := record(twice,
		Event{Kind: Send, Node: "S2", Peer: "C0", Message: 2, Request: 1, Text: "KV.Get", Fields: []inspect.Field{{Path: "Value", Value: `"xx"`}}},
		Event{Kind: Deliver, Node: "C0", Peer: "S2", Message: 2},
		Event{Kind: End})
	trace.History = [][]Operation{{{Client: "C0", Returned: true, Conflicts: true}, {Client: "C1", Returned: true, Conflicts: true, Place: 1}}}
	story := trace.Story("No order explains\n    C0 Get(\"a.b\") -> \"xx\"", false)
	expectLine(t, story, `S2: store.data[a.b] "x"→"xx"`)
	expectLine(t, story, `S2 answers C0's Get with {Value:"xx"}`)
}

func TestAFloodOfPrintOutsLeavesTheOtherEvents(t *testing.T) {
	events := []Event{{Kind: Fault}, {Kind: Send}}
	for i := range 20_000 {
		events = append(events, Event{Kind: Print, At: time.Duration(i), Text: strings.Repeat("x", 1000)})
	}
	trace := record(events...)
	kept := trace.Events
	if len(kept) > printBytes/1000 || kept[0].Kind != Fault || kept[1].Kind != Send || kept[2].At != trace.PrintsFrom || kept[len(kept)-1].Number != len(events) {
		t.Errorf("kept %d events, the first three %.60v, with print-outs from %v", len(kept), kept[:3], trace.PrintsFrom)
	}
}
