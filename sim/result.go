package sim

import (
	"fmt"
	"strings"
	"time"
)

// A run's process finds its Job as JSON in the variable JobVariable, and writes
// its Result as JSON to the descriptor ResultDescriptor. A process that ends
// without doing so has not passed, whatever it printed or returned.
const (
	JobVariable      = "RAFTLAB_JOB"
	SeedVariable     = "RAFTLAB_SEED" // read by the runtime before any package's init
	ResultDescriptor = 3
	RaceLogName      = "race-report" // in the working directory, plus ".PID"
)

// A Job names a run. One without a Scenario asks for the list of scenarios.
type Job struct {
	Part     string // a top-level test
	Scenario string
	Seed     uint64
	// Keep is a [Selection]. Of each series that it names, only those steps are taken.
	Keep string
	// Tracing, if set, has the run record what happens.
	Tracing *TraceOptions
}

// RootSeed is what all of the run's randomness derives from. Scenarios that
// share a seed share nothing else.
func (j Job) RootSeed() uint64 { return deriveSeed(j.Seed, j.Scenario) }

// A Listing describes a scenario to the process that will run it.
type Listing struct {
	Part     string
	Scenario string
	Seeds    int // how many a default run tries
}

// A Verdict is how a run ended.
type Verdict string

const (
	Passed     Verdict = "passed"
	Failed     Verdict = "failed"
	NotStarted Verdict = "not started" // the solution lacks an optional interface
	// NeedsReview means that a limit on real time or memory ended the run, so
	// another machine might decide otherwise. It is never a pass.
	NeedsReview Verdict = "needs review"
)

// A Result is what a run reports.
type Result struct {
	Verdict  Verdict
	Property string // what broke, in a few words
	Message  string // the evidence

	Fingerprint uint64 // equal for two runs that took the same steps
	Behaviour   uint64 // in a hunt, equal for two runs that took the same set of branches
	Simulated   time.Duration
	Counts      map[string]int // see Count
	Steps       Selection      // those that the run took
	Notes       []string       // see Note
	Story       []Event        // the last ones before a failure
	Trace       []byte         // see [trace.Trace.Pack]
}

// Broke reports whether the run counts against the solution.
func (r *Result) Broke() bool { return r.Verdict == Failed || r.Verdict == NeedsReview }

// Properties that the simulator itself reports.
const (
	PropertyPanic       = "panic"
	PropertyExit        = "exit"
	PropertyDeadlock    = "deadlock"
	PropertyDataRace    = "data race"
	PropertyEndlessLoop = "endless loop"
	PropertyMemory      = "runaway memory"
	PropertyWork        = "runaway work"
)

// An Event is one line of a run's story.
type Event struct {
	At   time.Duration
	Text string
	// A traced run's story has these too: see [trace.Line].
	Number, Weight int
}

func (e Event) String() string {
	if strings.HasPrefix(e.Text, " ") { // it adds to the line above
		return fmt.Sprintf("%9s  %s", "", e.Text)
	}
	return fmt.Sprintf("%8.3fs  %s", e.At.Seconds(), e.Text)
}
