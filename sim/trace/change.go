package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/inspect"
)

const maxChangeText = 400

// StateEvent puts a change into words, the log and texts first. Deadlines are told only
// if nothing else has changed.
func StateEvent(change inspect.Change) Event {
	event := Event{Kind: State, Log: change.Log}
	var data, major, lesser, minor []string
	if change.Log != nil {
		data = describeLog(change.Log)
	}
	for _, field := range change.Fields {
		event.Fields = append(event.Fields, field.Field)
		field.Path = lastTwo(field.Path)
		switch {
		case isMinor(cmp.Or(field.Value, field.Was)):
			minor = append(minor, field.Path+" = "+cmp.Or(field.Value, "gone"))
		case field.Value == "" || field.Was == "":
			lesser = append(lesser, field.Path+" = "+cmp.Or(field.Value, "gone"))
		case strings.HasPrefix(field.Value, `"`):
			data = append(data, field.Path+" "+field.Was+"→"+field.Value)
		default:
			major = append(major, field.Path+" "+field.Was+"→"+field.Value)
		}
	}
	words := slices.Concat(data, major, lesser)
	if event.Minor = len(words) == 0; event.Minor {
		words = minor
	}
	event.Text = inspect.Clip(strings.Join(words, ", "), maxChangeText)
	return event
}

// lastTwo shortens a path such as KVServer.store.sessions[7].Seq to sessions[7].Seq.
func lastTwo(path string) string {
	depth, dots := 0, 0
	for i := len(path) - 1; i >= 0; i-- {
		switch {
		case path[i] == ']':
			depth++
		case path[i] == '[':
			depth--
		case path[i] == '.' && depth == 0:
			if dots++; dots == 2 {
				return path[i+1:]
			}
		}
	}
	return path
}

func isMinor(value string) bool {
	return strings.HasPrefix(value, "@") || strings.HasPrefix(value, "chan of")
}

func describeLog(log *inspect.LogChange) (words []string) {
	if first, last := removed(log); first <= last {
		words = append(words, "removes "+span(first, last))
	}
	if log.First > log.WasFirst && log.WasFirst > 0 {
		words = append(words, fmt.Sprintf("log now starts at %d", log.First))
	}
	if len(log.Entries) > 0 {
		terms := fmt.Sprint("term ", log.Entries[0].Term)
		if last := log.Entries[len(log.Entries)-1].Term; last != log.Entries[0].Term {
			terms = fmt.Sprintf("terms %d-%d", log.Entries[0].Term, last)
		}
		words = append(words, "appends "+span(log.From, log.Last())+" of "+terms)
	}
	return words
}

// removed returns the entries that a change takes from the end of the log.
func removed(log *inspect.LogChange) (first, last int) {
	return max(log.From, log.WasFirst), log.WasLast
}

func span(first, last int) string {
	if first == last {
		return fmt.Sprint("entry ", first)
	}
	return fmt.Sprintf("entries %d-%d", first, last)
}
