package runner

import (
	"bytes"
	"cmp"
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
	// These take its place in a sandbox.
	maxRunCPU     = time.Minute
	maxListingCPU = 5 * time.Second

	defaultOutputKept = 64 << 10
	maxTraceSize      = 64 << 20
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
	if process.limit != nil || json.Unmarshal(process.records, &run.Result) != nil || run.Verdict == "" {
		run.Result = p.explainDeath(process)
	}
	return run, nil
}

// List returns the scenarios of the given parts. If the package dies before it
// can say, the error is a *BuildError.
func (p *Package) List(ctx context.Context, parts []string) (scenarios []sim.Listing, err error) {
	process, err := p.start(ctx, Spec{Part: "(" + strings.Join(parts, "|") + ")"})
	if err != nil {
		return nil, err
	}
	if !process.state.Success() || process.limit != nil {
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
	state   *os.ProcessState
	limit   *LimitError // what ended it, if it did not end by itself
	records []byte
	output  string
}

func (p *Package) start(ctx context.Context, spec Spec) (process *endedProcess, err error) {
	if _, err := p.binary[spec.Race](); err != nil { // a build may need the core
		return nil, err
	}
	err = p.runner.onFreeCore(ctx, func() error {
		process, err = p.execute(ctx, spec)
		return err
	})
	return process, err
}

// onFreeCore calls work once a core is free, and holds that core meanwhile.
func (r *Runner) onFreeCore(ctx context.Context, work func() error) error {
	select {
	case r.cores <- struct{}{}:
		defer func() { <-r.cores }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// child returns the process for spec, not yet started. Its Dir is a new scratch
// folder, which the caller must remove.
func (p *Package) child(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	binary, err := p.binary[spec.Race]()
	if err != nil {
		return nil, err
	}
	job, err := json.Marshal(spec.Job)
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, binary, "-test.run=^"+spec.Part+"$")
	if cmd.Dir, err = os.MkdirTemp(p.runner.session, "run-"); err != nil {
		return nil, err
	}
	cmd.Env = slices.Concat([]string{"GOGC=400"}, p.runner.environ(cmd), p.env, spec.Env, []string{
		"GOMAXPROCS=1",
		"GOTRACEBACK=single",
		"GORACE=atexit_sleep_ms=0 log_path=" + sim.RaceLogName,
		sim.JobVariable + "=" + string(job),
		sim.SeedVariable + "=" + strconv.FormatUint(spec.RootSeed(), 10),
	})
	cmd.WaitDelay = 5 * time.Second
	return cmd, nil
}

func (p *Package) execute(ctx context.Context, spec Spec) (*endedProcess, error) {
	cmd, err := p.child(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(cmd.Dir) }()
	reader, writer, err := privatePipe()
	if err != nil {
		return nil, err
	}
	records, limit := make(chan []byte), int64(maxResultSize)
	if spec.Tracing != nil {
		limit += maxTraceSize
	}
	go func() {
		read, _ := io.ReadAll(io.LimitReader(reader, limit)) // half a record is none
		_ = reader.Close()
		records <- read
	}()
	output := &headAndTail{limit: max(spec.OutputKept, defaultOutputKept)}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{writer}
	err = p.runner.runChild(cmd, spec)
	_ = writer.Close()

	process := &endedProcess{state: cmd.ProcessState, records: <-records, output: output.String()}
	_, failed := errors.AsType[*exec.ExitError](err) // the record decides, not the exit status
	if failed || errors.As(err, &process.limit) || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return process, cmp.Or(ctx.Err(), err)
}

// runChild runs cmd to its end. In a sandbox no limit is on real time, so that
// the machine's load cannot change a grade.
func (r *Runner) runChild(cmd *exec.Cmd, spec Spec) error {
	switch {
	case r.sandbox != nil && spec.Scenario == "":
		return r.sandbox.Run(cmd, maxListingCPU)
	case r.sandbox != nil:
		return r.sandbox.Run(cmd, maxRunCPU)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	deadline := time.AfterFunc(maxRealTime, func() { _ = cmd.Process.Kill() })
	if err := cmd.Wait(); deadline.Stop() {
		return err
	}
	return &LimitError{"real time", fmt.Sprintf(
		"the run took more than %v of real time. Does it wait for a file, a socket or a process, or loop in an init function?", maxRealTime)}
}

// explainDeath gives a verdict on a process that sent no result.
func (p *Package) explainDeath(process *endedProcess) sim.Result {
	crash := regexp.MustCompile(`(?m)^(panic|fatal error): .*`).FindStringIndex(process.output)
	switch {
	case process.limit != nil:
		return sim.Result{Verdict: sim.NeedsReview, Property: process.limit.Property, Message: process.limit.Message}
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
