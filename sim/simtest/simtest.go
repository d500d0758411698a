// Package simtest puts simulated runs behind plain go test.
//
// The binary that go test builds only supervises. It builds the same package
// again with the patched runtime, and starts that once for each scenario and
// seed. There the same test function finds its scenario and runs it.
package simtest

import (
	"testing"

	"github.com/raftlab/raftlab/sim"
)

// A Scenario is one story to test a solution with.
type Scenario struct {
	Name  string // letters, digits and underscores
	Seeds int    // how many a default run tries; at least one
	Run   func()
}

// Run is the whole body of a top-level test. Each scenario becomes a subtest.
func Run(t *testing.T, scenarios ...Scenario) {
	t.Helper()
	run(t, scenarios)
}

func list(t *testing.T, scenarios []Scenario) (listings []sim.Listing) {
	for _, scenario := range scenarios {
		listings = append(listings, sim.Listing{Part: t.Name(), Scenario: scenario.Name, Seeds: max(scenario.Seeds, 1)})
	}
	return listings
}
