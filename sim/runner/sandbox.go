package runner

import (
	"os/exec"
	"path/filepath"
	"time"
)

// A Sandbox contains the processes that compile or run a solution that is not
// trusted. Its methods stand in for cmd.Run and return the same errors, or else
// a *LimitError. A command's Env holds only what the runner itself sets.
type Sandbox interface {
	// Build runs the go command in a module's root.
	Build(cmd *exec.Cmd) error
	// Run runs a test binary in its scratch folder, for at most so much CPU time.
	Run(cmd *exec.Cmd, cpu time.Duration) error
}

// A LimitError says that a [Sandbox] ended a process for using too much.
type LimitError struct {
	Property string // as in sim.Result
	Message  string
}

func (e *LimitError) Error() string { return e.Message }

// Confine returns a runner that shares r's toolchain and cores, but builds the
// module at root with a build cache of its own, and starts nothing outside
// sandbox. It keeps its own files in the folder temp, and needs no Close.
func (r *Runner) Confine(root, cache, temp string, sandbox Sandbox) (*Runner, error) {
	env := r.tools.goEnv
	env.GOCACHE, env.GOMOD = cache, filepath.Join(root, "go.mod")
	tools, err := patchedIn(env, temp)
	if err != nil {
		return nil, err
	}
	return &Runner{tools: tools, cores: r.cores, session: temp, sandbox: sandbox}, nil
}

// GoVersion names the toolchain that builds the runs.
func (r *Runner) GoVersion() string { return r.tools.GOVERSION }

// GoCommand returns the path of that toolchain's go command.
func (r *Runner) GoCommand() string { return filepath.Join(r.tools.GOROOT, "bin", "go") }

// environ returns the variables that cmd starts from. The user's own may hold
// secrets, which must not enter a sandbox.
func (r *Runner) environ(cmd *exec.Cmd) []string {
	if r.sandbox != nil {
		return nil
	}
	return cmd.Environ()
}
