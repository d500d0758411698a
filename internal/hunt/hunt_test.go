package hunt

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

func TestHunt(t *testing.T) {
	r, err := runner.New(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	pkg := r.Package(t.Context(), filepath.Join(r.Root(), "internal/hunt/testdata/prey"), runner.BuildOptions{GCFlags: GCFlags})
	hunt := func(scenario string, limit time.Duration) (Findings, error) {
		scenarios := []sim.Listing{{Part: "TestPrey", Scenario: scenario}, {Part: "TestPrey", Scenario: "Absent"}}
		return Run(t.Context(), pkg, Options{Scenarios: scenarios, Cores: 1, FirstSeed: 1, For: limit})
	}

	if found, err := hunt("FailsLate", time.Hour); err != nil || len(found.Failures) == 0 || found.Failures[0].Seed < 20 {
		t.Errorf("got %+v and error %v, want a failure from seed 20 on", found, err)
	}
	if found, err := hunt("Branches", 50*time.Millisecond); err != nil || found.Runs == 0 || len(found.Failures) > 0 {
		t.Errorf("got %+v and error %v, want runs and no failure", found, err)
	}
	if _, err := hunt("Absent", time.Hour); !errors.Is(err, ErrNothingStarted) {
		t.Errorf("got error %v, want %v", err, ErrNothingStarted)
	}

	var behaviours [3]uint64
	for seed := range behaviours {
		run, err := pkg.Run(t.Context(), runner.Spec{Part: "TestPrey", Scenario: "Branches", Seed: uint64(seed)})
		if err != nil {
			t.Fatal(err)
		}
		behaviours[seed] = run.Behaviour
	}
	if behaviours[0] != behaviours[2] || behaviours[0] == behaviours[1] {
		t.Errorf("got behaviours %x, want the odd seed's alone to differ", behaviours)
	}
}

func TestTimeGoesWhereRunsAreNew(t *testing.T) {
	s := newSteering([]sim.Listing{{Scenario: "same"}, {Scenario: "varied"}, {Scenario: "varied and slow"}}, false)
	spent := map[string]time.Duration{}
	for i := range uint64(10_000) {
		trail := s.pick()
		run := &runner.Run{Verdict: sim.Passed, Behaviour: i, CPU: 5 * time.Millisecond}
		switch trail.Scenario {
		case "same":
			run.Behaviour = 0
		case "varied and slow":
			run.CPU *= 20
		}
		s.learn(trail, run)
		spent[trail.Scenario] += run.CPU
	}
	share := func(scenario string) float64 { return spent[scenario].Seconds() / spent["varied"].Seconds() }
	if same, slow := share("same"), share("varied and slow"); same < 0.05 || same > 0.15 || slow < 0.9 || slow > 1.1 {
		t.Errorf("got shares of %.2f and %.2f, want about 0.1 and 1", same, slow)
	}
}

func TestFilter(t *testing.T) {
	scenarios := []sim.Listing{{Part: "TestA", Scenario: "Calm"}, {Part: "TestA", Scenario: "Storm"}, {Part: "TestB", Scenario: "Storm"}}
	for pattern, want := range map[string]int{"": 3, "TestA": 2, "Storm": 2, "^TestA$/^Storm$": 1, "/Calm": 1, "Storm/": 0} {
		if filter, err := ParseFilter(pattern); err != nil || len(filter.Choose(scenarios)) != want {
			t.Errorf("%q: got %v and error %v, want %d scenarios", pattern, filter.Choose(scenarios), err, want)
		}
	}
	if _, err := ParseFilter("TestA/("); err == nil {
		t.Error("a malformed pattern is accepted")
	}
}
