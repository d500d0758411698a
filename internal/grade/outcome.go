package grade

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/raftlab/raftlab/sim"
)

// outcomeFormat is part of every outcome's key. Raise it when the stored form, or
// the way to a verdict, changes.
const outcomeFormat = 1

const outcomeFile = "outcome.json"

// An Outcome is how one solution fared in one lab. It depends on the code and the
// seeds alone, so it is stored by a digest of them, and never worked out twice.
type Outcome struct {
	Format int
	// Rejection says why nothing ran, if so. Refused is set if that is the rules.
	Rejection string
	Refused   bool
	Scenarios []*Scenario

	// Dir is where it is stored, beside its timelines.
	Dir string `json:"-"`
}

// A Scenario is how one of them went. Students may see its Public trial at any time.
type Scenario struct {
	sim.Listing
	Public, Hidden Trial
}

// A Trial is a scenario's runs on some seeds, up to the first that does not pass.
type Trial struct {
	Verdict  sim.Verdict // empty if there was no need for it
	Runs     int
	CPU      time.Duration
	Property string
	Report   string
	Timeline string // a file's name
	Notes    []string
	Diverged bool // the failure did not repeat
}

// Broke reports whether the trial counts against the solution.
func (t *Trial) Broke() bool { return t.Verdict == sim.Failed || t.Verdict == sim.NeedsReview }

// Passed reports whether the scenario passed on every seed that was tried.
func (s *Scenario) Passed() bool {
	return s.Public.Verdict == sim.Passed && (s.Hidden.Verdict == sim.Passed || s.Hidden.Verdict == "")
}

// Failure returns the trial that broke, or nil.
func (s *Scenario) Failure() *Trial {
	for _, trial := range []*Trial{&s.Public, &s.Hidden} {
		if trial.Broke() {
			return trial
		}
	}
	return nil
}

// loadOutcome returns nil if dir holds none. One that a crash has damaged is
// deleted, to be worked out again.
func loadOutcome(dir string) (*Outcome, error) {
	text, err := os.ReadFile(filepath.Join(dir, outcomeFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	outcome := &Outcome{Dir: dir}
	if err == nil && json.Unmarshal(text, outcome) == nil && outcome.Format == outcomeFormat {
		return outcome, nil
	}
	if err == nil {
		return nil, os.RemoveAll(dir)
	}
	return nil, nil
}

// store moves the outcome from its draft folder to dir, whole or not at all. If
// another grader has been faster, its outcome is the same.
func (o *Outcome) store(dir string) error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(o.Dir, outcomeFile), text, 0o644); err != nil {
		return err
	}
	if err := os.Rename(o.Dir, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
