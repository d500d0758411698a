package sim

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A StepKind says what a series of steps does to a run.
type StepKind string

const (
	Faults     StepKind = "fault"
	Operations StepKind = "op"
	Servers    StepKind = "server" // see Size
)

// KindOf returns the kind of the series with this name.
func KindOf(series string) StepKind { return StepKind(strings.TrimRight(series, "0123456789")) }

// A Series is things that a scenario does at random, any of which shrinking may
// leave out. The scenario must be a fair test of a solution without any of them.
type Series struct {
	// Random is for what stays when a step goes, such as the pause before it.
	Random Rand
	name   string
}

// NewSeries starts a series. It is named by its kind and by how many of that kind
// came before it, so make each outside the steps of any other.
func NewSeries(kind StepKind) Series {
	name := string(kind)
	for n := 2; ; n++ {
		if _, taken := run.result.Steps[name]; !taken {
			run.result.Steps[name] = nil
			return Series{NewRand("series", name), name}
		}
		name = string(kind) + strconv.Itoa(n)
	}
}

// Next returns the random stream of the next step, and whether to take the step.
// A step that draws only from its own stream does the same without the others.
func (s Series) Next() (random Rand, kept bool) {
	run.offered[s.name]++
	number := run.offered[s.name]
	only, limited := run.only[s.name]
	if kept = !limited || slices.Contains(only, number); kept {
		run.result.Steps[s.name] = append(run.result.Steps[s.name], number)
	}
	return NewRand("step", s.name, strconv.Itoa(number)), kept
}

// Take yields the streams of those of the next n steps that are kept.
func (s Series) Take(n int) iter.Seq[Rand] {
	return func(yield func(Rand) bool) {
		for range n {
			if random, kept := s.Next(); kept && !yield(random) {
				return
			}
		}
	}
}

// Size returns n, a number of servers, clients or groups, which shrinking may
// lower as far as least.
func Size(least, n int) int {
	size := min(least, n)
	for range NewSeries(Servers).Take(n - size) {
		size++
	}
	return size
}
