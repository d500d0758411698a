package sim_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/raftlab/raftlab/sim"
)

func TestASelectionSurvivesItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfDistinct(rapid.IntRange(1, 30), rapid.ID).Draw(t, "steps")
		slices.Sort(steps)
		text := sim.Selection{"fault": steps, "op2": nil}.String()
		got, err := sim.ParseSelection(text)
		if _, named := got["op2"]; err != nil || !named || !slices.Equal(got["fault"], steps) {
			t.Fatalf("%q gives %v and error %v", text, got, err)
		}
	})
}

func TestABadSelectionIsRefused(t *testing.T) {
	for _, text := range []string{"3", "faults:3", "fault:0", "fault:5,2", "fault:5-2", "fault:x", "fault:1-999999999"} {
		if _, err := sim.ParseSelection(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
