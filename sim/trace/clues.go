package trace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// clues are what a failure's evidence names.
type clues struct {
	nodes          []string // among all its other words
	indexes, terms []int
	values         []string // in quotes
}

func readClues(message string) (c clues) {
	// The lines that say how each server stands would name them all.
	evidence := regexp.MustCompile(`(?m)^ +\S+: .*$`).ReplaceAllString(message, "")
	c.nodes = regexp.MustCompile(`[\w./-]*\w`).FindAllString(evidence, -1)
	c.values = regexp.MustCompile(`"[^"\n]*"`).FindAllString(evidence, -1)
	c.values = slices.DeleteFunc(c.values, func(value string) bool { return value == `""` })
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

func (c *clues) names(node string) bool { return slices.Contains(c.nodes, node) }

func (c *clues) namesGroupOf(node string) bool {
	return slices.ContainsFunc(c.nodes, func(word string) bool { return groupOf(word) == groupOf(node) })
}

// commitBy returns the index in question that a change commits, if it does.
func (c *clues) commitBy(event *Event) (index int, commits bool) {
	if log := event.Log; log != nil && !event.Boot {
		for _, index := range c.indexes {
			if log.WasCommit < index && index <= log.Commit {
				return index, true
			}
		}
	}
	return 0, false
}

func (c *clues) indexWithin(first, last int) bool {
	return slices.ContainsFunc(c.indexes, func(index int) bool { return first <= index && index <= last })
}

// valueIn reports whether text holds one of the values, as itself or as a map's key.
func (c *clues) valueIn(text string) bool {
	return slices.ContainsFunc(c.values, func(value string) bool {
		return strings.Contains(text, value) || strings.Contains(text, "["+strings.Trim(value, `"`)+"]")
	})
}

// suspectAnswerers adds to the clues the servers that answered in a conflict, of which
// the evidence knows only the clients. It returns those answers in order: to the last
// operation that fits in no order, and to the last of all.
func (c *clues) suspectAnswerers(t *Trace, sends map[int]*Event) (answers []*Event) {
	var misfit, last Operation
	for _, operation := range slices.Concat(t.History...) {
		if !operation.Conflicts || !operation.Returned {
			continue
		}
		if operation.Return >= last.Return {
			last = operation
		}
		if operation.Place == 0 && operation.Return >= misfit.Return {
			misfit = operation
		}
	}
	for _, operation := range []Operation{misfit, last} {
		for i := range slices.Backward(t.Events) {
			event := &t.Events[i]
			answer := sends[event.Message]
			if operation.Returned && answer != nil && event.Kind == Deliver && event.Node == operation.Client && event.At <= operation.ReturnedAt {
				answers, c.nodes = append(answers, answer), append(c.nodes, answer.Node)
				break
			}
		}
	}
	return answers
}
