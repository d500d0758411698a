package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/inspect"
)

const maxChangeText = 400

// The order in which a change's parts are told, as only the first few fit on a line.
const (
	rankLog = iota
	rankText
	rankEssential
	rankChanged
	rankNew
	rankSize
	rankMinor // told only if nothing else has changed
)

// StateEvent puts a change into words.
func StateEvent(change inspect.Change) Event {
	event := Event{Kind: State, Log: change.Log}
	var ranks [rankMinor + 1][]string
	if change.Log != nil {
		ranks[rankLog] = describeLog(change.Log)
	}
	for _, field := range change.Fields {
		event.Fields = append(event.Fields, field.Field)
		if rank, words := describeField(field, change.Fields); words != "" && !slices.Contains(ranks[rank], words) {
			ranks[rank] = append(ranks[rank], words)
		}
	}
	words := slices.Concat(ranks[:rankMinor]...)
	if event.Minor = len(words) == 0; event.Minor {
		words = ranks[rankMinor]
	}
	event.Text = clipList(strings.Join(words, ", "), maxChangeText)
	return event
}

// describeField returns no words for a field that has gone with the struct around it.
func describeField(field inspect.FieldChange, all []inspect.FieldChange) (rank int, words string) {
	name := lastTwo(field.Path)
	switch {
	case field.Value == "":
		if element, found := deletedElement(field.Path, all); found {
			words = lastTwo(element) + " is gone"
		}
		return rankNew, words
	case isMinor(field.Value):
		return rankMinor, name + " = " + field.Value
	case strings.HasPrefix(field.Value, "len "):
		return rankSize, name + " " + cmp.Or(field.Was, "len 0") + "→" + strings.TrimPrefix(field.Value, "len ")
	case strings.HasPrefix(field.Value, `"`) && field.Value != field.Was+`""`:
		rank = rankText
	case field.Was == "":
		rank = rankNew
	case essentialPath().MatchString(field.Path):
		rank = rankEssential
	default:
		rank = rankChanged
	}
	if field.Was == "" {
		return rank, name + " = " + field.Value
	}
	return rank, name + " " + field.Was + "→" + field.Value
}

// deletedElement returns the element on a path whose slice or map has shrunk.
func deletedElement(path string, all []inspect.FieldChange) (element string, found bool) {
	length := func(value string) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(value, "len "))
		return n
	}
	for _, field := range all {
		if rest, within := strings.CutPrefix(path, field.Path+"["); within && field.Value != "" && length(field.Value) < length(field.Was) {
			key, _, _ := strings.Cut(rest, "]")
			return field.Path + "[" + key + "]", true
		}
	}
	return "", false
}

// DescribeMemory says what a Raft has, of all that it must not forget. last is the
// last index of its log.
func DescribeMemory(fields []inspect.Field, last int) string {
	var words []string
	for _, field := range fields {
		if ballotPath().MatchString(field.Path) {
			words = append(words, lastTwo(field.Path)+" "+field.Value)
		}
	}
	return strings.Join(append(words, fmt.Sprint("log up to ", last)), ", ")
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
