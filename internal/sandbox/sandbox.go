// Package sandbox contains the processes that build and run students' code.
//
// Landlock limits the files that they reach, seccomp the system calls, and
// resource limits and a watcher what they use. None of this needs root or an
// install. As root, other user ids can take Landlock's place.
package sandbox

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// Isolation is how a sandbox keeps processes from the machine's files.
type Isolation struct {
	Landlock bool
	// OtherUsers builds and runs under two user ids that own nothing. It needs root,
	// and protects only the files that are closed to other users.
	OtherUsers bool
}

// Limits are what one run may use, besides its CPU time.
type Limits struct {
	Memory int64 // resident bytes
	Disk   int64 // bytes in its scratch folder
	Output int64 // bytes printed
	// Idle is how long it may wait for the operating system, where a simulated run
	// has nothing to wait for. Waiting for a core does not count.
	Idle time.Duration
}

// DefaultLimits leave room for the simulator's own, whose reports say more.
var DefaultLimits = Limits{Memory: 2560 << 20, Disk: 128 << 20, Output: 256 << 20, Idle: 10 * time.Second}

const (
	maxRunFileSize = 32 << 20
	maxRunFiles    = 4096 // in the scratch folder
	maxOpenFiles   = 256
	maxThreads     = 128

	// These hold for each process of a build.
	maxBuildCPU      = 2 * time.Minute
	maxBuildMemory   = 2 << 30
	maxBuildFileSize = 256 << 20
)

// The properties that a run breaks by passing a limit, besides the simulator's.
const (
	PropertyDisk    = "runaway files"
	PropertyOutput  = "runaway output"
	PropertyThreads = "runaway threads"
	PropertyBlocked = "blocked"
)

// A Box is a [runner.Sandbox] for one solution at a time.
type Box struct {
	Isolation
	Limits
	// Home holds all that is this solution's: its tree, build cache and scratch folders.
	Home string
	// Compiler is the path of the C compiler, which the race detector needs.
	Compiler string

	// Builds get these variables, and may read and write these folders besides the
	// toolchain and the module. Runs get none of them.
	BuildEnv, BuildReads, BuildWrites []string
}

var _ runner.Sandbox = (*Box)(nil)

func exceeded(property, format string, args ...any) *runner.LimitError {
	return &runner.LimitError{Property: property, Message: "the grader stopped it: " + fmt.Sprintf(format, args...)}
}

// A usage is what a run has used so far.
type usage struct {
	cpu, idle                         time.Duration
	memory, threads, files, disk, out int64
}

// judge returns the first limit that used passes, or nil.
func (l Limits) judge(used usage, cpu time.Duration) *runner.LimitError {
	switch {
	case used.out > l.Output:
		return exceeded(PropertyOutput, "the run printed more than %d MiB. Turn the print-outs off before you hand in.", l.Output>>20)
	case used.disk > l.Disk || used.files > maxRunFiles:
		return exceeded(PropertyDisk, "the run wrote more than %d MiB or %d files.", l.Disk>>20, maxRunFiles)
	case used.memory > l.Memory:
		return exceeded(sim.PropertyMemory, "the run used more than %d MiB of memory.", l.Memory>>20)
	case used.threads > maxThreads:
		return exceeded(PropertyThreads, "the run had more than %d operating-system threads.", maxThreads)
	case used.cpu > cpu:
		return exceeded(sim.PropertyEndlessLoop, "the run used more than %v of CPU time. Is there an endless loop, perhaps in an init function?", cpu)
	case used.idle > l.Idle:
		return exceeded(PropertyBlocked, "the run waited %v for the operating system. Does it read a pipe or a terminal?", l.Idle)
	}
	return nil
}
