package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/raftlab/raftlab/sim"
)

const (
	// maxRealTime ends a run that its own watchdog cannot: one stuck in a package's
	// init or in a system call.
	maxRealTime = 2 * time.Minute

	defaultOutputKept = 64 << 10
	maxResultSize     = 4 << 20
)

// A Spec asks for one run.
type Spec struct {
	sim.Job
	Race       bool     // use the binary with the race detector
	OutputKept int      // bytes of print-outs to keep from the start, and from the end
	Env        []string // added to this process's environment
}

// A Run is a finished one.
type Run struct {
	Spec
	sim.Result
	Output string // what it printed
	CPU    time.Duration
}

// Run performs one run when a core is free. An error is a fault of the build or
// of the machine; whatever the solution does gives a verdict.
func (p *Package) Run(ctx context.Context, spec Spec) (*Run, error) {
	process, err := p.start(ctx, spec)
	if err != nil {
		return nil, err
	}
	run := &Run{Spec: spec, Output: process.output, CPU: process.state.UserTime() + process.state.SystemTime()}
	if json.Unmarshal(process.records, &run.Result) != nil || run.Verdict == "" {
		run.Result = p.explainDeath(process)
	}
	return run, nil
}

// List returns the scenarios of the given parts. If the package dies before it
// can say, the error is a *BuildError.
func (p *Package) List(ctx context.Context, parts []string) (scenarios []sim.Listing, err error) {
	process, err := p.start(ctx, Spec{Job: sim.Job{Part: "(" + strings.Join(parts, "|") + ")"}})
	if err != nil {
		return nil, err
	}
	if !process.state.Success() {
		return nil, &BuildError{"the package fails as it starts: " + p.explainDeath(process).Message + "\n" + process.output}
	}
	for records := json.NewDecoder(bytes.NewReader(process.records)); records.More(); {
		var listing sim.Listing
		if err := records.Decode(&listing); err != nil {
			return nil, fmt.Errorf("listing the scenarios of %s: %w", p.dir, err)
		}
		scenarios = append(scenarios, listing)
	}
	return scenarios, nil
}

// An endedProcess is what a run's process left behind.
type endedProcess struct {
	state    *os.ProcessState
	timedOut bool
	records  []byte
	output   string
}

func (p *Package) start(ctx context.Context, spec Spec) (*endedProcess, error) {
	binary, err := p.binary[spec.Race]()
	if err != nil {
		return nil, err
	}
	select {
	case p.runner.cores <- struct{}{}:
		defer func() { <-p.runner.cores }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	scratch, err := os.MkdirTemp(p.runner.session, "run-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	job, err := json.Marshal(spec.Job)
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, maxRealTime)
	defer cancel()
	cmd := command(limited, binary, "-test.run=^"+spec.Part+"$")
	cmd.Dir = scratch
	cmd.Env = slices.Concat([]string{"GOGC=400"}, cmd.Environ(), spec.Env, []string{
		"GOMAXPROCS=1",
		"GOTRACEBACK=single",
		"GORACE=atexit_sleep_ms=0 log_path=" + sim.RaceLogName,
		sim.JobVariable + "=" + string(job),
		sim.SeedVariable + "=" + strconv.FormatUint(spec.RootSeed(), 10),
	})
	process, err := collect(cmd, max(spec.OutputKept, defaultOutputKept))
	if err = errors.Join(ctx.Err(), err); err != nil {
		return nil, err
	}
	process.timedOut = limited.Err() != nil
	return process, nil
}

func collect(cmd *exec.Cmd, outputKept int) (*endedProcess, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	output := &headAndTail{limit: outputKept}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{writer}
	cmd.WaitDelay = 5 * time.Second
	if err := errors.Join(cmd.Start(), writer.Close()); err != nil {
		return nil, err
	}
	records, err := io.ReadAll(io.LimitReader(reader, maxResultSize))
	_ = cmd.Wait() // the record decides, not the exit status
	return &endedProcess{state: cmd.ProcessState, records: records, output: output.String()}, err
}

// explainDeath gives a verdict on a process that sent no result.
func (p *Package) explainDeath(process *endedProcess) sim.Result {
	crash := regexp.MustCompile(`(?m)^(panic|fatal error): .*`).FindStringIndex(process.output)
	switch {
	case process.timedOut:
		return sim.Result{Verdict: sim.NeedsReview, Property: "real time", Message: fmt.Sprintf(
			"the run took more than %v of real time. Does it wait for a file, a socket or a process, or loop in an init function?", maxRealTime)}
	case crash != nil:
		return sim.Result{Verdict: sim.Failed, Property: sim.PropertyPanic,
			Message: process.output[crash[0]:crash[1]] + p.crashSite(process.output[crash[1]:])}
	case !process.state.Exited():
		return sim.Result{Verdict: sim.NeedsReview, Property: "killed", Message: fmt.Sprintf(
			"the run's process ended with %q. The machine may be short of memory.", process.state)}
	}
	return sim.Result{Verdict: sim.Failed, Property: sim.PropertyExit, Message: fmt.Sprintf(
		"the run's process ended (%v) before its scenario did.", process.state)}
}

// crashSite returns the solution's innermost line in a crash's traceback.
func (p *Package) crashSite(traceback string) string {
	frames := sim.ParseFrames(traceback)
	i := slices.IndexFunc(frames, func(frame runtime.Frame) bool {
		file := p.Shorten(frame.File)
		return file != frame.File && !sim.IsMachinery(file)
	})
	if i < 0 {
		return ""
	}
	return "\n    " + sim.FormatFrame(frames[i])
}
