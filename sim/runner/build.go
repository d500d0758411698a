package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/raftlab/raftlab/sim"
)

// BuildOptions are what a build takes over from the go command's flags.
type BuildOptions struct {
	Race     bool // the detector is available to runs that ask for it
	Tags     string
	GCFlags  string // one value of -gcflags
	TrimPath bool
	// Vet makes Build fail on the checks that go test runs before any test.
	Vet bool
	// CoverMode, if set, has the runs without the detector write their coverage to GOCOVERDIR.
	CoverMode string
	// Debug keeps what a debugger needs, and leaves the module's code unoptimized.
	Debug bool
	// Replace holds source files to build in place of those on disk, which stay as they are.
	Replace Replacements
}

// A Package is a directory of scenarios. Its two binaries, with and without the
// race detector, are each built when first needed.
type Package struct {
	runner  *Runner
	dir     string
	options BuildOptions
	binary  map[bool]func() (string, error) // by whether it has the detector
	env     []string                        // see WithEnv
}

// A BuildError holds what the compiler or go vet said of a package.
type BuildError struct{ Output string }

func (e *BuildError) Error() string { return e.Output }

// Package prepares the package in the absolute directory dir. ctx bounds its builds.
func (r *Runner) Package(ctx context.Context, dir string, options BuildOptions) *Package {
	p := &Package{runner: r, dir: dir, options: options}
	p.binary = map[bool]func() (string, error){
		false: sync.OnceValues(func() (string, error) { return p.build(ctx, false) }),
		true:  sync.OnceValues(func() (string, error) { return p.build(ctx, true) }),
	}
	return p
}

// WithEnv returns a package that shares p's binaries, and adds a setting such as
// "NAME=value" to the environment of all its runs.
func (p *Package) WithEnv(setting string) *Package {
	with := *p
	with.env = append([]string{setting}, p.env...)
	return &with
}

// Root returns the directory of the package's module.
func (p *Package) Root() string { return p.runner.Root() }

// Dir returns the package's directory, from Root.
func (p *Package) Dir() string {
	dir, _ := filepath.Rel(p.Root(), p.dir) // a build fails if this does
	return dir
}

// Cores returns how many runs proceed at once.
func (p *Package) Cores() int { return p.runner.Cores() }

// Build builds both binaries at once.
func (p *Package) Build() error {
	go p.binary[false]() //nolint:errcheck // the error is kept for the call below
	_, err := p.binary[p.options.Race]()
	_, plainErr := p.binary[false]()
	return cmp.Or(err, plainErr)
}

// uninstrumented are the packages that only ever run quietly. They are faster
// without calls into a race detector that would ignore them.
var uninstrumented = []string{"sim", "sim/simtest", "labrpc/...", "labgob", "internal/simrt", "internal/harness/..."}

func (p *Package) build(ctx context.Context, race bool) (binary string, err error) {
	if race {
		if err := p.runner.tools.checkRaceSupport(); err != nil {
			return "", err
		}
	}
	overlay, err := p.overlay()
	if err != nil {
		return "", err
	}
	// Only some builds put append's first buffer on the stack. Capacities, and
	// with them aliasing bugs, must be the same in all.
	const sameCapacities = "-d=variablemakehash=qn"
	flags := []string{
		"-overlay=" + overlay, "-tags=raftlab_sim," + p.options.Tags,
		"-race=" + strconv.FormatBool(race), "-trimpath=" + strconv.FormatBool(p.options.TrimPath),
		"-gcflags=all=" + sameCapacities,
	}
	if race || !p.options.Vet {
		flags = append(flags, "-vet=off")
	}
	if p.options.Debug {
		flags = append(flags, "-gcflags="+sim.Module+"...=-N -l "+sameCapacities)
	} else {
		flags = append(flags, "-ldflags=-w")
	}
	if p.options.CoverMode != "" && !race {
		flags = append(flags, "-covermode="+p.options.CoverMode)
	}
	if p.options.GCFlags != "" {
		flags = append(flags, "-gcflags="+p.options.GCFlags+" "+sameCapacities)
	}
	experiments := p.runner.tools.GOEXPERIMENT
	if race {
		// These packages would call allocators that do not tell the detector, and it would
		// hold the last user of some memory against the next.
		experiments += ",nosizespecializedmalloc"
		// The linker may hand these packages' copy of a generic function to student
		// code, so their atomics must stay calls that the detector sees.
		const quiet = "=-race=false -d=ssa/intrinsics/off " + sameCapacities
		for _, pattern := range uninstrumented {
			flags = append(flags, "-gcflags="+sim.Module+pattern+quiet)
		}
	}
	defer time.AfterFunc(slowBuild, p.runner.announceSlowBuild).Stop()
	err = p.runner.firstAlone(ctx, fmt.Sprint(race, p.options.TrimPath), func() error {
		binary, err = p.compileTests(ctx, experiments, flags...)
		return err
	})
	if broken, ok := errors.AsType[*BuildError](err); ok && strings.HasPrefix(broken.Output, "# runtime\n") {
		return "", fmt.Errorf("the simulator does not support %s. %s, or set GOTOOLCHAIN=%s\n%.1000s",
			p.runner.tools.GOVERSION, installAdvice, knownGoodToolchain, broken.Output)
	}
	return binary, err
}

// firstAlone runs build, and lets no other build of its kind run beside the first one
// ever. Each would compile the patched standard library for itself.
func (r *Runner) firstAlone(ctx context.Context, kind string, build func() error) error {
	built := filepath.Join(r.tools.cacheDir, "built-"+shortHash(r.tools.overlay, kind))
	isBuilt := func() bool {
		_, err := os.Stat(built)
		return err == nil
	}
	if r.sandbox != nil || isBuilt() { // a sandbox's cache is made ready beforehand
		return build()
	}
	lock := flock.New(built + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if isBuilt() {
		_ = lock.Close()
		return build()
	}
	if err := build(); err != nil {
		return err
	}
	return os.WriteFile(built, nil, 0o644)
}

// slowBuild is how long a build may take without a word.
const slowBuild = 5 * time.Second

func (r *Runner) announceSlowBuild() {
	if r.Announce != nil {
		r.announced.Do(func() {
			r.Announce("compiling for the simulator; the first time, this includes Go's standard library and takes up to a minute")
		})
	}
}

// compileTests returns a binary that later builds leave alone. The go command
// writes to a lasting place, where it can skip a link that is up to date.
func (p *Package) compileTests(ctx context.Context, experiments string, flags ...string) (binary string, err error) {
	key := shortHash(append([]string{p.dir, p.runner.tools.GOROOT}, flags...)...)
	folder := filepath.Join(p.runner.tools.cacheDir, "binary-"+key)
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chtimes(folder, time.Now(), time.Now())); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	lasting := filepath.Join(folder, "run.test")
	relative, err := filepath.Rel(p.runner.Root(), p.dir)
	if err != nil {
		return "", err
	}
	args := append(append([]string{"test", "-c", "-o", lasting}, flags...), "./"+relative)
	if err := p.runner.runGo(ctx, experiments, args...); err != nil {
		return "", err
	}
	private, err := os.MkdirTemp(p.runner.session, "binary-")
	if err != nil {
		return "", err
	}
	binary = filepath.Join(private, filepath.Base(p.dir)+".test")
	return binary, os.Link(lasting, binary)
}

// machineTrouble matches what the go command says when the code is not at fault.
var machineTrouble = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m): (no space left on device|disk quota exceeded|input/output error|read-only file system|` +
		`permission denied|too many open files.*|resource temporarily unavailable|cannot allocate memory|signal: killed)$`)
})

// runGo runs the go command in the module's root. The error is a *BuildError if
// the code is at fault.
func (r *Runner) runGo(ctx context.Context, experiments string, args ...string) (err error) {
	cmd := command(ctx, r.GoCommand(), args...)
	printed := &headAndTail{limit: defaultOutputKept}
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Root(), printed, printed
	cmd.Env = append(r.environ(cmd), "GOROOT="+r.tools.GOROOT, "GOCACHE="+r.tools.GOCACHE, "GOTOOLCHAIN=local", "GOEXPERIMENT="+experiments)
	if r.sandbox == nil {
		err = cmd.Run()
	} else { // a whole class builds, so builds too must wait their turn
		err = r.onFreeCore(ctx, func() error { return r.sandbox.Build(cmd) })
	}
	output := strings.TrimSpace(printed.String())
	exit, failed := errors.AsType[*exec.ExitError](err)
	limit, limited := errors.AsType[*LimitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited:
		return &BuildError{limit.Message}
	case failed && (!exit.Exited() || machineTrouble().MatchString(output)):
		return fmt.Errorf("the go command failed (%w): %.1000s", err, output)
	case failed, err == nil && strings.Contains(output, "[no test files]"):
		return &BuildError{output}
	}
	return err
}
