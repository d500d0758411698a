package trace

import (
	"fmt"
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

func TestARequestThatRunsTwiceIsToldTwiceWithEachReply(t *testing.T) {
	var events []Event
	for i, before := range []string{`"0"`, `"1"`} {
		events = append(events, Event{Kind: State, Node: "S0", Message: 1, Text: "data[a] changes"},
			Event{Kind: Send, Node: "S0", Peer: "C0", Message: 2 + i, Request: 1, Fields: []inspect.Field{{Path: "Before", Value: before}}},
			Event{Kind: Deliver, Node: fmt.Sprint("C", 1-i), Message: 2 + i})
	}
	trace := record(slices.Concat([]Event{{Kind: Send, Node: "C0", Message: 1}}, events, []Event{{Kind: End}})...)
	trace.History = [][]Operation{{{Client: "C0", Returned: true, Return: 4, Conflicts: true}, {Client: "C1", Returned: true, Return: 3, Conflicts: true}}}
	story := trace.Story(`No order explains Append("a")`, false)
	expectLine(t, story, `{} → {Before:"0"}`)
	expectLine(t, story, `{} → {Before:"1"}`)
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

func logChange(node string, from, commit int, terms ...int) Event {
	log := &inspect.LogChange{First: 1, Commit: commit, From: from, WasFirst: 1, WasLast: from - 1}
	for _, term := range terms {
		log.Entries = append(log.Entries, inspect.Entry{Term: term})
	}
	event := StateEvent(inspect.Change{Log: log})
	event.Node, event.Term = node, 3
	return event
}

func TestACommitComesWithItsCallAndWhoHeldTheEntry(t *testing.T) {
	commit := logChange("S0", 3, 2, 3)
	commit.Message = 2
	story := record(logChange("S0", 1, 0, 1, 1), logChange("S1", 1, 0, 1, 2), logChange("S2", 1, 0, 1), logChange("Ctl0", 1, 0, 1, 1),
		Event{Kind: Send, Node: "S0", Message: 1, Fields: []inspect.Field{{Path: "ID", Value: "8337394994635944531"}}},
		Event{Kind: Send, Node: "S2", Message: 2, Request: 1, Fields: []inspect.Field{{Path: "OK", Value: "true"}}},
		commit, logChange("S2", 2, 0, 4), Event{Kind: End},
	).Story("At index 2, S1 applied x.", false)
	expectLine(t, story, "{ID:…4531} → {OK:true}")
	expectLine(t, story, "S0 is in term 3, and entry 2 is missing on S2, of term 1 on S0, of term 2 on S1")
}

func TestAForgottenVoteComesWithTheLastSave(t *testing.T) {
	restart := StateEvent(inspect.Change{Fields: []inspect.FieldChange{{Path: "votedFor", Value: "-1", Was: "0"}}})
	restart.Node, restart.Boot = "S2", true
	memory := DescribeMemory([]inspect.Field{{Path: "me", Value: "2"}, {Path: "votedFor", Value: "-1"}}, 7)
	story := record(Event{Kind: Save, Node: "S2"}, Event{Kind: Save, Node: "S2", Text: memory}, restart, Event{Kind: Save, Node: "S2"}, Event{Kind: End}).
		Story("S0 and S1 both claimed to lead in term 1.", false)
	expectLine(t, story, "S2 saves for the last time: votedFor -1, log up to 7")
	if len(story) != 2 {
		t.Errorf("got %+v, want one save and the restart", story)
	}
}

func TestAChangeIsToldWithWhatMattersFirst(t *testing.T) {
	got := StateEvent(inspect.Change{Fields: []inspect.FieldChange{
		{Path: "waiting", Value: "len 0", Was: "len 1"},
		{Path: "beats", Value: "2", Was: "1"},
		{Path: "deadline", Value: "@2.000s", Was: "@1.000s"},
		{Path: "commitIndex", Value: "5", Was: "4"},
		{Path: "data[k]", Value: `"v"`},
		{Path: "waiting[5].term", Was: "1"},
		{Path: "waiting[5].done", Was: "false"},
	}}).Text
	if want := `data[k] = "v", commitIndex 4→5, beats 1→2, waiting[5] is gone, waiting len 1→0`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
