// Package runner builds a package's tests against the patched runtime and runs
// each scenario and seed in a process of its own, on all cores. It links no lab,
// so package variables, leaked goroutines, exits and hangs belong to one run.
package runner

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// keptBinaries is how many test binaries stay cached, the most recently used.
const keptBinaries = 48

// A Runner runs the scenarios of one module. It is safe for concurrent use.
type Runner struct {
	// Announce, if set before any build, is told once why a build is slow.
	Announce  func(notice string)
	announced sync.Once

	tools   *toolchain
	cores   chan struct{} // holds a token for each run in progress
	sandbox Sandbox       // nil unless the runner came from Confine

	// session holds this process's binaries and scratch folders. Its lock tells
	// later runners whether it is still in use.
	session string
	lock    *flock.Flock
}

// New returns a runner for the module that contains dir.
func New(ctx context.Context, dir string) (*Runner, error) {
	tools, err := findToolchain(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &Runner{tools: tools, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
	r.tidyCache()
	if r.session, err = os.MkdirTemp(tools.cacheDir, "session-"); err != nil {
		return nil, err
	}
	r.lock = flock.New(filepath.Join(r.session, "lock"))
	return r, r.lock.Lock()
}

// Root returns the module's directory.
func (r *Runner) Root() string { return filepath.Dir(r.tools.GOMOD) }

// Cores returns how many runs proceed at once.
func (r *Runner) Cores() int { return cap(r.cores) }

// Close deletes the runner's files. If it is never called, the next runner does.
func (r *Runner) Close() {
	_ = os.RemoveAll(r.session)
	_ = r.lock.Close()
}

// tidyCache deletes the sessions of dead processes and old binaries. A failure
// costs only disk space, and the next runner tries again.
func (r *Runner) tidyCache() {
	for _, session := range r.cached("session-") {
		lock := flock.New(filepath.Join(session.path, "lock"))
		if time.Since(session.used) < time.Minute {
			continue // its owner may not have locked it yet
		}
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(session.path)
			_ = lock.Close()
		}
	}
	for i, binary := range r.cached("binary-") {
		if i >= keptBinaries && time.Since(binary.used) > 10*time.Minute {
			_ = os.RemoveAll(binary.path)
		}
	}
}

type cacheEntry struct {
	path string
	used time.Time
}

// cached lists the cache's entries of one kind, the most recently used first.
func (r *Runner) cached(prefix string) (entries []cacheEntry) {
	all, _ := os.ReadDir(r.tools.cacheDir)
	for _, entry := range all {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) {
			entries = append(entries, cacheEntry{filepath.Join(r.tools.cacheDir, entry.Name()), info.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b cacheEntry) int { return b.used.Compare(a.used) })
	return entries
}
