package safety

import (
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/raftapi"
)

func TestJointConsensus(t *testing.T) {
	type config = raftapi.Configuration
	old, next := raftapi.SetOf(0, 1, 2), raftapi.SetOf(2, 3)
	learning, joint, final := config{Voters: old, Next: next}, config{Voters: old, Next: next, Joint: true}, config{Voters: next}
	for name, steps := range map[string][]config{ // only the last step is wrong
		"one step":               {final},
		"no learning":            {joint},
		"no joint step":          {learning, final},
		"back from joint":        {learning, {}, joint, {Voters: old}},
		"another goal":           {learning, {Voters: old, Next: raftapi.SetOf(2), Joint: true}},
		"joint after giving up":  {learning, {Voters: old}, joint},
		"from the former voters": {learning, joint, final, {Voters: next, Next: raftapi.SetOf(3), Joint: true}, {Voters: raftapi.SetOf(3)}, learning},
	} {
		t.Run(name, func(t *testing.T) {
			j := JointConsensus{Current: config{Voters: old}}
			var history []*Violation
			for i, step := range steps {
				_, v := j.Applied("A", i+1, step)
				history = append(history, v)
			}
			expectLast(t, "Joint Consensus", history...)
		})
	}

	j := JointConsensus{Current: config{Voters: old}}
	applied := func(server string, step config) *Violation {
		_, v := j.Applied(server, 1, step)
		return v
	}
	expectLast(t, "State Machine Safety", applied("A", learning), applied("B", learning), applied("C", config{}))
}

func TestLinearizableReads(t *testing.T) {
	l := NewLinearizableReads(func() time.Duration { return time.Second })
	l.Wrote(7, 2)
	overlapping := l.Begin(1, "an overlapping read")
	l.Wrote(8, 4)
	l.Begin(2, "a read of a later no-op")(5)
	overlapping(3)
	l.Begin(3, "a read that is never answered")
	legal, _ := l.Check()

	l.Begin(1, "a stale read")(3)
	stale, _ := l.Check()
	expectLast(t, "Linearizable Reads", legal, stale)
	if stale != nil && !strings.Contains(stale.Evidence, "a stale read, called at 1.000s, returned index 3, but command 8") {
		t.Errorf("the evidence does not name the stale read:\n%s", stale.Evidence)
	}
}
