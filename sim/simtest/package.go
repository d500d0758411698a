//go:build !raftlab_sim

package simtest

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

// A testPackage is the package under test, shared by all of its tests.
type testPackage struct {
	*runner.Package
	shown      sync.Map // see showOnce
	causes     sync.Map // the test that has first shown each, by explain.Key
	causeCount atomic.Int32
	notStarted sync.Map // what a solution lacks, by part
}

var ownPackage = sync.OnceValues(func() (*testPackage, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	r, err := runner.New(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	if err := openSources(r.Root()); err != nil {
		return nil, err
	}
	r.Announce = announce
	go exitWithParent()
	return &testPackage{Package: r.Package(context.Background(), dir, ownBuildOptions())}, nil
})

// isRequired reports whether a test is a part of a lab, and not an optional one.
func (p *testPackage) isRequired(test string) bool {
	course, err := manifest.Load(os.DirFS(p.Root()))
	return err == nil && slices.ContainsFunc(course.Labs, func(lab manifest.Lab) bool {
		return lab.Dir == filepath.ToSlash(p.Dir()) &&
			slices.ContainsFunc(lab.Parts, func(part manifest.Part) bool { return part.Test == test && !part.Optional })
	})
}

// openSources makes go test's cached result depend on the module's source. The
// cache knows only this binary and the files that it opens, and the runs execute
// code that this binary lacks.
func openSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // what cannot be read is not part of the build
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			if file, err := os.Open(path); err == nil {
				return file.Close()
			}
		}
		return nil
	})
}

// exitWithParent ends this process, and so its runs, if go test has been killed.
func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(100 * time.Millisecond)
	}
	os.Exit(1)
}

func announce(notice string) {
	out := os.Stderr
	// Without -v, go test holds back what a passing test prints.
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer func() { _ = terminal.Close() }()
		if !testing.Verbose() {
			out = terminal
		}
	}
	_, _ = fmt.Fprintln(out, "raftlab: "+notice)
}
