package hunt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/sim"
)

// A Filter chooses scenarios by a pattern as go test -run takes it: PART or
// PART/SCENARIO. A pattern with no slash may also match a scenario's name.
type Filter struct {
	part, scenario *regexp.Regexp // scenario is nil without a slash
}

// ParseFilter reads a pattern. The empty one chooses everything.
func ParseFilter(pattern string) (f Filter, err error) {
	part, scenario, twoLevels := strings.Cut(pattern, "/")
	if f.part, err = regexp.Compile(part); err == nil && twoLevels {
		f.scenario, err = regexp.Compile(scenario)
	}
	if err != nil {
		return f, fmt.Errorf("%w; a pattern is PART or PART/SCENARIO, as for go test -run", err)
	}
	return f, nil
}

// Choose returns the scenarios that match.
func (f Filter) Choose(scenarios []sim.Listing) []sim.Listing {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s sim.Listing) bool {
		if f.scenario == nil {
			return !f.part.MatchString(s.Part) && !f.part.MatchString(s.Scenario)
		}
		return !f.part.MatchString(s.Part) || !f.scenario.MatchString(s.Scenario)
	})
}
