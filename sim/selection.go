package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxStep bounds the numbers in a selection that a user has typed.
const MaxStep = 100_000

// A Selection lists steps, in rising order from 1, by the name of their [Series].
type Selection map[string][]int

// String returns the form that Job.Keep and the flag -keep take, such as
// "fault:3,7-9/op:". No shell needs it quoted.
func (s Selection) String() string {
	var series []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		var spans []string
		for steps := s[name]; len(steps) > 0; {
			length := 1
			for length < len(steps) && steps[length] == steps[0]+length {
				length++
			}
			span := strconv.Itoa(steps[0])
			if length > 1 {
				span += "-" + strconv.Itoa(steps[length-1])
			}
			spans, steps = append(spans, span), steps[length:]
		}
		series = append(series, name+":"+strings.Join(spans, ","))
	}
	return strings.Join(series, "/")
}

// Count returns how many steps of a kind the selection holds.
func (s Selection) Count(kind StepKind) (n int) {
	for name, steps := range s {
		if KindOf(name) == kind {
			n += len(steps)
		}
	}
	return n
}

// ParseSelection reads what [Selection.String] writes.
func ParseSelection(text string) (Selection, error) {
	selection := Selection{}
	for series := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		name, spans, found := strings.Cut(series, ":")
		if !found || !slices.Contains([]StepKind{Faults, Operations, Servers}, KindOf(name)) {
			return nil, fmt.Errorf("%q starts with none of fault:, op: and server: (copy the whole replay command)", series)
		}
		var steps []int
		for span := range strings.FieldsFuncSeq(spans, func(r rune) bool { return r == ',' }) {
			first, last, ok := parseSpan(span)
			if !ok || len(steps) > 0 && first <= steps[len(steps)-1] {
				return nil, fmt.Errorf("%q in %q: steps rise from 1 to at most %d, as in 3,7-9", span, series, MaxStep)
			}
			for step := first; step <= last; step++ {
				steps = append(steps, step)
			}
		}
		selection[name] = steps
	}
	return selection, nil
}

func parseSpan(span string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	return first, last, firstErr == nil && lastErr == nil && 1 <= first && first <= last && last <= MaxStep
}
