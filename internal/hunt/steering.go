package hunt

import (
	"cmp"
	"slices"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

const (
	// memory is about how many of a trail's last runs its novelty reflects.
	memory = 20
	// leastNovelty keeps some time for a script that always takes the same branches:
	// its timing still differs from seed to seed.
	leastNovelty = 0.1
	// raceShare is a trail's weight under the race detector, against its plain twin.
	raceShare = 0.25
	// guessedCost is what a trail is charged for a run until it has ended one.
	guessedCost = 10 * time.Millisecond
)

// A trail is one scenario in one build.
type trail struct {
	sim.Listing
	race bool

	novelty float64       // the share of its recent runs that did something new
	cost    time.Duration // of its last run
	debt    float64       // the time it has had, divided by its weight
}

// steering shares out CPU time among trails, in proportion to how likely each is to
// show a behaviour that no run has shown yet.
type steering struct {
	trails []*trail
	seen   map[behaviour]bool
}

// Each build numbers its branches in its own way.
type behaviour struct {
	race     bool
	branches uint64
}

func newSteering(scenarios []sim.Listing, race bool) *steering {
	s := &steering{seen: map[behaviour]bool{}}
	for _, scenario := range scenarios {
		s.trails = append(s.trails, &trail{Listing: scenario, novelty: 1, cost: guessedCost})
		if race {
			s.trails = append(s.trails, &trail{Listing: scenario, race: true, novelty: 1, cost: guessedCost})
		}
	}
	return s
}

// pick returns the trail that is furthest behind its share, or nil if none is left.
func (s *steering) pick() *trail {
	if len(s.trails) == 0 {
		return nil
	}
	t := slices.MinFunc(s.trails, func(a, b *trail) int { return cmp.Compare(a.debt, b.debt) })
	weight := max(t.novelty, leastNovelty)
	if t.race {
		weight *= raceShare
	}
	t.debt += t.cost.Seconds() / weight
	return t
}

// learn takes in a run of t. A scenario that has failed, or has not been started,
// has nothing more to tell.
func (s *steering) learn(t *trail, run *runner.Run) {
	if run.Verdict != sim.Passed {
		s.trails = slices.DeleteFunc(s.trails, func(other *trail) bool { return other.Listing == t.Listing })
		return
	}
	t.cost = max(run.CPU, time.Millisecond)
	t.novelty -= t.novelty / memory
	if shown := (behaviour{t.race, run.Behaviour}); !s.seen[shown] {
		s.seen[shown] = true
		t.novelty += 1.0 / memory
	}
}
