package trace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/raftlab/raftlab/internal/inspect"
)

const maxChangeText = 400

// StateEvent puts a change into words, the log first and deadlines last.
func StateEvent(change inspect.Change) Event {
	event := Event{Kind: State, Log: change.Log}
	var major, minor []string
	if change.Log != nil {
		major = describeLog(change.Log)
	}
	for _, field := range change.Fields {
		event.Fields = append(event.Fields, field.Field)
		switch {
		case field.Value == "" || field.Was == "":
			minor = append(minor, field.Path+" = "+cmp.Or(field.Value, "gone"))
		case strings.HasPrefix(field.Value, "@") || strings.HasPrefix(field.Value, "chan of"):
			minor = append(minor, field.Path+" = "+field.Value)
		default:
			major = append(major, field.Path+" "+field.Was+"→"+field.Value)
		}
	}
	event.Minor = len(major) == 0
	event.Text = inspect.Clip(strings.Join(append(major, minor...), ", "), maxChangeText)
	return event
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
