// Package launch turns the raftlab command, which links no lab, into the program
// that links this tree's raft and kvraft.
package launch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/usercache"
)

const mainPackage = "kvraft/raftlab-node"

// Program returns the path of the program for the tree around the working folder
// or, outside any tree, for builtIn, which may be nil. It is built only if the source
// differs from that of every earlier call, and then progress gets a line.
func Program(ctx context.Context, builtIn fs.FS, progress io.Writer) (string, error) {
	tree := builtIn
	_, root, err := manifest.Find(".")
	if err == nil {
		tree = os.DirFS(root)
	} else if builtIn == nil || !errors.Is(err, manifest.ErrNotFound) {
		return "", err
	}
	if _, err := fs.Stat(tree, mainPackage); err != nil {
		return "", errors.New("a real cluster runs the kvraft lab, which this repository does not have yet")
	}
	key, err := fingerprint(tree)
	if err != nil {
		return "", err
	}
	cache, err := usercache.Open("raftlab-node")
	if err != nil {
		return "", err
	}
	program := filepath.Join(cache.Use(key), path.Base(mainPackage))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if exists(program) {
		return program, nil
	}

	lock := flock.New(filepath.Join(string(cache), "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if exists(program) {
		return program, nil // another command has built it meanwhile
	}
	fmt.Fprintln(progress, "raftlab: compiling raft and kvraft")
	cache.Prune()
	if root == "" {
		if root, err = usercache.Unpack(builtIn); err != nil {
			return "", err
		}
	}
	return program, build(ctx, root, program)
}

// fingerprint takes a few milliseconds, where asking the go command takes hundreds.
func fingerprint(tree fs.FS) (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.Version(), runtime.GOOS, runtime.GOARCH, os.Getenv("GOFLAGS"))
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." || errors.Is(err, fs.ErrPermission) {
			return nil // the go command will say so if it needs what is there
		} else if err != nil {
			return err
		}
		ignored := manifest.IgnoredByGo(entry.Name())
		if entry.IsDir() {
			if _, err := fs.Stat(tree, path.Join(name, "go.mod")); err == nil || ignored || name == "vendor" {
				return fs.SkipDir
			}
			return nil
		}
		if ignored || name != "go.mod" && (path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go")) {
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		fmt.Fprintln(hash, name, len(source))
		hash.Write(source)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), err
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// build compiles the tree at root.
func build(ctx context.Context, root, program string) error {
	draft := program + ".draft"
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", draft, "./"+mainPackage)
	cmd.Dir = root
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return fmt.Errorf("the labs do not compile:\n%s", bytes.TrimSpace(output))
	} else if err != nil {
		return fmt.Errorf("compiling the labs takes Go: %w", err)
	}
	return os.Rename(draft, program)
}
