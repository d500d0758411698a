package raftapi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/raftapi"
)

func TestSetHoldsExactlyItsIDs(t *testing.T) {
	set := raftapi.SetOf(63, 0, 5, 5)
	want := []int{0, 5, 63}
	if got := set.IDs(); !slices.Equal(got, want) || set.Len() != len(want) {
		t.Errorf("IDs() = %v and Len() = %d, want %v", got, set.Len(), want)
	}
	for id := -2; id < 2*raftapi.MaxServers; id++ {
		if got := set.Has(id); got != slices.Contains(want, id) {
			t.Errorf("Has(%d) = %v in %v", id, got, set)
		}
	}
	if got, want := raftapi.FirstN(3), raftapi.SetOf(0, 1, 2); got != want {
		t.Errorf("FirstN(3) = %v, want %v", got, want)
	}
}

func TestSetRefusesAnIDItCannotHold(t *testing.T) {
	for _, id := range []int{-1, raftapi.MaxServers} {
		func() {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, "outside 0 to 63") {
					t.Errorf("SetOf(%d) panicked with %q, want the range of ids", id, message)
				}
			}()
			raftapi.SetOf(id)
		}()
	}
}

func TestConfigurationRoles(t *testing.T) {
	old, next := raftapi.SetOf(0, 1), raftapi.SetOf(1, 2)
	for _, test := range []struct {
		config           raftapi.Configuration
		voting, learners raftapi.Set
		text             string
	}{
		{raftapi.Configuration{Voters: old}, old, 0, "voters [0 1]"},
		{raftapi.Configuration{Voters: old, Next: next}, old, raftapi.SetOf(2), "voters [0 1] preparing for [1 2]"},
		{raftapi.Configuration{Voters: old, Next: next, Joint: true}, old | next, 0, "voters [0 1] jointly with [1 2]"},
	} {
		c := test.config
		if c.Voting() != test.voting || c.Learners() != test.learners || c.String() != test.text {
			t.Errorf("%q has voting %v and learners %v, want %q with %v and %v",
				c, c.Voting(), c.Learners(), test.text, test.voting, test.learners)
		}
	}
}
