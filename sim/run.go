package sim

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/sim/trace"
)

// storyLength is how many events a failure shows.
const storyLength = 12

var kernel = simrt.Runtime

// run is the one run of this process.
var run struct {
	job       Job
	seed      uint64 // the job's RootSeed
	began     int64
	result    Result
	stuck     bool // see FailStuck
	finishing bool
	failing   string // the property, from the moment that Fail is called

	only    Selection      // the job's Keep
	offered map[string]int // how far each Series has come
}

// CurrentJob returns the job of this process, which must be a run.
func CurrentJob() (job Job) {
	if err := json.Unmarshal([]byte(os.Getenv(JobVariable)), &job); err != nil {
		log.Fatalf("sim: reading %s: %v", JobVariable, err)
	}
	return job
}

// List answers a Job without a Scenario.
func List(scenarios []Listing) {
	for _, listing := range scenarios {
		send(listing)
	}
}

// Main runs scenario, reports the result and ends the process.
func Main(job Job, scenario func()) {
	simrt.Enter()
	warmUp()
	run.job, run.seed, run.began = job, job.RootSeed(), kernel.Now()
	run.result.Counts, run.result.Steps, run.offered = map[string]int{}, Selection{}, map[string]int{}
	var err error
	if run.only, err = ParseSelection(job.Keep); err != nil {
		log.Fatalf("sim: reading %s: %v", JobVariable, err)
	}
	kernel.Begin(deriveSeed(run.seed, "scheduler"), abort)
	if job.Tracing != nil {
		startTracing(*job.Tracing)
	}
	if job.Tracing == nil || !job.Tracing.Debugged {
		startWatchdog()
	}
	Go(dispatchEvents)
	After(0, checkWorkLimits)
	scenario()
	if run.failing != "" {
		Fail(run.failing, "The evidence cannot be shown: a String or Error method of the solution's never returned.")
	}
	finish(Passed, "", "")
}

// Seed returns the run's seed as the user gives it. A scenario with a few cases
// can take them in turn by it, so that its first seeds cover them all.
func Seed() uint64 { return run.job.Seed }

// warmUp does the standard library's lazy set-up. Whichever goroutine did it
// first would otherwise happen before all later users, and hide their races.
func warmUp() {
	time.Now().Zone() //nolint:staticcheck // it loads the local zone
	time.NewTimer(time.Hour).Stop()
	rand.Int()
}

// Fail ends the run because property does not hold.
func Fail(property, format string, args ...any) {
	simrt.Enter()
	run.failing = property
	finish(Failed, property, fmt.Sprintf(format, args...))
}

// FailStuck is Fail for progress that did not come. If goroutines are stuck on
// locks the report names them, and if they wait for each other, the deadlock.
func FailStuck(property, format string, args ...any) {
	simrt.Enter()
	waits, deadlock := describeLockWaits()
	run.stuck = waits == ""
	if deadlock {
		property = PropertyDeadlock
	}
	finish(Failed, property, fmt.Sprintf(format, args...)+waits)
}

// SkipNotStarted ends the run because the solution lacks an optional interface.
func SkipNotStarted(format string, args ...any) {
	simrt.Enter()
	finish(NotStarted, "", fmt.Sprintf(format, args...))
}

// Logf adds an event to the story that a failure tells.
func Logf(format string, args ...any) { tell(trace.Story, fmt.Sprintf(format, args...)) }

// LogFault is Logf for a fault.
func LogFault(format string, args ...any) { tell(trace.Fault, fmt.Sprintf(format, args...)) }

func tell(kind trace.Kind, text string) {
	Trace(trace.Event{Kind: kind, Text: text})
	story := &run.result.Story
	if len(*story) == storyLength {
		*story = slices.Delete(*story, 0, 1)
	}
	*story = append(*story, Event{At: Now(), Text: text})
}

// Note records something worth telling the student that does not fail the run.
func Note(text string) {
	simrt.Enter()
	defer simrt.Leave()
	if !slices.Contains(run.result.Notes, text) {
		run.result.Notes = append(run.result.Notes, text)
	}
}

// Count adds n to a named figure of the run, such as "commits".
func Count(name string, n int) { run.result.Counts[name] += n }

// Fingerprint makes the run's fingerprint depend on value.
func Fingerprint(value uint64) { kernel.Mix(value) }

// abort is called by the runtime where the process would otherwise die.
func abort(cause string, value any) {
	if run.finishing {
		return
	}
	simrt.Enter()
	self := runningGoroutine()
	if cause == "exit" {
		finish(Failed, PropertyExit, fmt.Sprintf("%s called log.Fatal or os.Exit(%v):%s",
			nodeName(self.Node), value, formatStack(self)))
	}
	finish(Failed, PropertyPanic, fmt.Sprintf("%s: %s: %v%s", nodeName(self.Node), cause, value, formatStack(self)))
}

func finish(verdict Verdict, property, message string) {
	run.finishing = true
	result := &run.result
	result.Verdict, result.Property, result.Message = verdict, property, message
	result.Fingerprint, result.Simulated = kernel.Fingerprint(), Now()
	for branch, count := range simrt.BranchCounts() {
		if count > 0 {
			result.Behaviour = result.Behaviour*1099511628211 + uint64(branch) // FNV's prime
		}
	}
	reportRaces(result)
	if !result.Broke() {
		result.Story = nil
	}
	// Only the goroutine that has the turn may touch the trace, and the watchdog never has.
	if tracer != nil && property != PropertyEndlessLoop && property != PropertyMemory {
		tracer.finish(result, run.stuck)
	}
	send(result)
	exit()
}

var resultPipe *os.File

func send[T Listing | *Result | StepRecord](record T) {
	if resultPipe == nil {
		resultPipe = os.NewFile(ResultDescriptor, "result")
	}
	if err := json.NewEncoder(resultPipe).Encode(record); err != nil {
		fmt.Fprintln(os.Stderr, "sim: reporting the result:", err)
		syscall.Exit(1)
	}
}
