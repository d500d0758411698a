package grade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
	"github.com/raftlab/raftlab/internal/sandbox"
	"github.com/raftlab/raftlab/sim/runner"
)

// With TrimPath, trees in different folders share what is compiled.
var buildOptions = runner.BuildOptions{Race: true, TrimPath: true}

// A workshop builds solutions. The staff's own build cache holds the references,
// so it keeps another, into which only skeletons are ever built. Each solution
// gets a private cache of links into that one, which it cannot write.
type workshop struct {
	kit    *Kit
	box    sandbox.Box // what all boxes have in common
	runner *runner.Runner
	notice func(string)

	temp          string                  // holds the benches
	builds, mods  string                  // the lasting caches
	moduleSources string                  // a GOPROXY
	warm          map[string]func() error // by lab
}

func newWorkshop(ctx context.Context, options Options) (w *workshop, err error) {
	w = &workshop{kit: options.Kit, notice: options.Notice, warm: map[string]func() error{}}
	w.box = sandbox.Box{Isolation: options.Isolation, Limits: options.Limits}
	if err := w.findTools(ctx); err != nil {
		return nil, err
	}
	if w.temp, err = os.MkdirTemp("", "raftlab-grade-"); err != nil {
		return nil, err
	}
	if options.Isolation.OtherUsers {
		err = os.Chmod(w.temp, 0o711)
	}
	// The module's go line may pick the toolchain, as it does for students.
	if err = errors.Join(err, os.WriteFile(filepath.Join(w.temp, "go.mod"), w.kit.Files["go.mod"], 0o644)); err == nil {
		w.runner, err = runner.New(ctx, w.temp)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(w.temp))
	}
	for _, lab := range w.kit.Labs {
		w.warm[lab.Name] = sync.OnceValue(func() error { return w.warmUp(ctx, lab) })
	}
	return w, nil
}

func (w *workshop) close() {
	w.runner.Close()
	_ = os.RemoveAll(w.temp)
}

func (w *workshop) findTools(ctx context.Context) error {
	var env struct{ GOCACHE, GOMODCACHE, GOPROXY, CC string }
	output, err := exec.CommandContext(ctx, "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "CC").Output()
	if err != nil {
		return fmt.Errorf("grading needs Go on the PATH: go env: %w", err)
	}
	if err := json.Unmarshal(output, &env); err != nil {
		return err
	}
	if !filepath.IsAbs(env.GOCACHE) {
		return errors.New("grading needs a build cache: set GOCACHE or HOME")
	}
	name, _, _ := strings.Cut(env.CC, " ")
	if w.box.Compiler, err = exec.LookPath(name); err != nil {
		return fmt.Errorf("the race detector needs a C compiler (on Debian or Ubuntu, apt install build-essential): %w", err)
	}
	lasting := filepath.Join(env.GOCACHE, "raftlab", "grading")
	w.builds, w.mods = filepath.Join(lasting, "builds"), filepath.Join(lasting, "modules")
	w.moduleSources = "file://" + filepath.ToSlash(filepath.Join(env.GOMODCACHE, "cache", "download")) + "," + env.GOPROXY
	w.box.BuildReads = []string{w.builds, w.mods}
	w.box.BuildEnv = []string{
		"PATH=" + os.Getenv("PATH"), "CC=" + env.CC, "CGO_ENABLED=1", "GOMODCACHE=" + w.mods,
		"GOENV=off", "GOWORK=off", "GOPROXY=off", "GOFLAGS=-buildvcs=false", "GOGC=300",
	}
	return errors.Join(os.MkdirAll(w.builds, 0o755), os.MkdirAll(w.mods, 0o755))
}

// A bench is a folder with all that one solution's builds and runs may touch.
type bench struct{ home, tree, temp string }

func (w *workshop) newBench(solution classwork.Files) (b bench, err error) {
	if b.home, err = os.MkdirTemp(w.temp, "bench-"); err != nil {
		return b, err
	}
	b.tree, b.temp = filepath.Join(b.home, "tree"), filepath.Join(b.home, "temp")
	if err := errors.Join(os.Mkdir(b.tree, 0o700), os.Mkdir(b.temp, 0o700)); err != nil {
		return b, err
	}
	root, err := os.OpenRoot(b.tree)
	if err != nil {
		return b, err
	}
	return b, errors.Join(w.kit.tree(solution).Write(root), root.Close())
}

// clear may leave what a run has made unreadable. That is no reason to stop.
func (b bench) clear() { _ = os.RemoveAll(b.home) }

// open builds a lab on the bench, so many packages at a time.
func (w *workshop) open(ctx context.Context, b bench, lab manifest.Lab, cache string, cores int) (*check.Lab, error) {
	box := w.box
	box.Home, box.BuildWrites = b.home, []string{cache, b.temp}
	box.BuildEnv = append(slices.Clone(box.BuildEnv), "TMPDIR="+b.temp, "GOMAXPROCS="+strconv.Itoa(cores))
	confined, err := w.runner.Confine(b.tree, cache, b.temp, &box)
	if err != nil {
		return nil, err
	}
	return check.Open(ctx, confined, w.kit.Course, lab, buildOptions)
}

// build builds a solution with a cache of its own. The caller clears the bench.
func (w *workshop) build(ctx context.Context, lab manifest.Lab, solution classwork.Files) (*check.Lab, bench, error) {
	b, err := w.newBench(solution)
	if err != nil {
		return nil, b, err
	}
	cache := filepath.Join(b.home, "cache")
	if err := w.withLock(ctx, (*flock.Flock).TryRLockContext, func() error { return mirror(w.builds, cache) }); err != nil {
		return nil, b, err
	}
	built, err := w.open(ctx, b, lab, cache, 1)
	return built, b, err
}

// withLock holds the lock on the lasting caches, which other graders share.
func (w *workshop) withLock(ctx context.Context, take func(*flock.Flock, context.Context, time.Duration) (bool, error), work func() error) error {
	lock := flock.New(w.builds + ".lock")
	if _, err := take(lock, ctx, 50*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(work(), lock.Close())
}

// slowWarmUp is how long a warm-up may take without a word.
const slowWarmUp = 10 * time.Second

// warmUp builds a lab's skeleton into the lasting cache, with every package that
// a solution may import. That this builds and starts is also the proof that a
// solution which does not is at fault, and not the machine.
func (w *workshop) warmUp(ctx context.Context, lab manifest.Lab) error {
	defer time.AfterFunc(slowWarmUp, func() {
		w.notice("compiling the tests of " + lab.Name + "; the first time, this includes Go's standard library and takes a minute or two")
	}).Stop()
	source := "package " + path.Base(lab.Dir) + "\n"
	for _, imported := range slices.Concat(rules.Standard, w.kit.Course.Grading.Imports) {
		source += fmt.Sprintf("import _ %q\n", imported)
	}
	skeletons := w.kit.Files.Where(w.kit.Course.Owns)
	skeletons[path.Join(lab.Dir, "all_imports.go")] = []byte(source)
	b, err := w.newBench(skeletons)
	defer b.clear()
	if err != nil {
		return err
	}
	err = w.withLock(ctx, (*flock.Flock).TryLockContext, func() error {
		if err := errors.Join(keepAfterRest(w.builds), w.fetchModules(ctx, b, lab)); err != nil {
			return err
		}
		built, err := w.open(ctx, b, lab, w.builds, w.runner.Cores())
		if err == nil && built.Package == nil {
			err = errors.New(built.Rejection())
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("this machine cannot grade %s, as not even its skeleton builds and starts: %w", lab.Name, err)
	}
	return nil
}

// fetchModules copies in the modules that the lab needs, from the user's module
// cache if they are there. That cache itself may hold a copy of the course.
func (w *workshop) fetchModules(ctx context.Context, b bench, lab manifest.Lab) error {
	cmd := exec.CommandContext(ctx, w.runner.GoCommand(), "list", "-deps", "-test", "-f", "", "./"+lab.Dir)
	var complaints strings.Builder
	cmd.Dir, cmd.Stderr = b.tree, &complaints
	cmd.Env = append(cmd.Environ(), "GOROOT=", "GOTOOLCHAIN=local", "GOWORK=off", "GOFLAGS=-modcacherw -buildvcs=false",
		"GOMODCACHE="+w.mods, "GOPROXY="+w.moduleSources)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("fetching modules: %w\n%s", err, complaints.String())
	}
	return nil
}
