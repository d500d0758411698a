package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/raftlab/raftlab/sim/patch"
)

// knownGoodToolchain builds the runs when the patch does not fit the installed Go.
const knownGoodToolchain = "go1.27.5"

const installAdvice = "Install Go 1.27 from https://go.dev/dl/ and put it first on PATH"

// A toolchain is a Go installation together with the patch for it.
type toolchain struct {
	goEnv
	overlay  string
	cacheDir string // the folder for the patch, binaries and sessions
}

type goEnv struct {
	GOROOT, GOVERSION, GOCACHE, GOMODCACHE, GOMOD, GOEXPERIMENT, CGO_ENABLED, CC string
}

func findToolchain(ctx context.Context, dir string) (*toolchain, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("the simulator needs Linux or macOS: on Windows, run it inside WSL")
	}
	installed, err := readGoEnv(ctx, dir)
	if err != nil {
		return nil, err
	}
	tools, err := patched(installed)
	mismatch, ok := errors.AsType[*patch.MismatchError](err)
	if !ok {
		return tools, err
	}
	knownGood, err := readGoEnv(ctx, dir, "GOROOT=", "GOTOOLCHAIN="+knownGoodToolchain)
	if err == nil {
		tools, err = patched(knownGood)
	}
	if err != nil {
		return nil, fmt.Errorf("the simulator does not support %s (%w), and could not use %s in its place: %w\n%s",
			installed.GOVERSION, mismatch, knownGoodToolchain, err, installAdvice)
	}
	return tools, nil
}

func readGoEnv(ctx context.Context, dir string, settings ...string) (env goEnv, err error) {
	cmd := command(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOCACHE", "GOMODCACHE", "GOMOD", "GOEXPERIMENT", "CGO_ENABLED", "CC")
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), settings...) // sets PWD, so a path through a link stays as it is
	out, err := cmd.Output()
	if err != nil {
		return env, fmt.Errorf("go env: %w\n%s", err, strings.TrimSpace(stderr.String()))
	}
	return env, json.Unmarshal(out, &env)
}

func patched(env goEnv) (*toolchain, error) {
	return patchedIn(env, filepath.Join(env.GOCACHE, "raftlab"))
}

func patchedIn(env goEnv, cacheDir string) (*toolchain, error) {
	tools := &toolchain{goEnv: env, cacheDir: cacheDir}
	if err := os.MkdirAll(tools.cacheDir, 0o755); err != nil {
		return nil, err
	}
	// The go command refuses to overlay files in the module cache, which is where
	// it puts a toolchain that it downloads. It accepts them through a link.
	if strings.HasPrefix(env.GOROOT, env.GOMODCACHE+string(filepath.Separator)) {
		tools.GOROOT = filepath.Join(tools.cacheDir, "goroot-"+shortHash(env.GOROOT))
		if err := os.Symlink(env.GOROOT, tools.GOROOT); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	var err error
	tools.overlay, err = patch.Write(tools.GOROOT, tools.cacheDir)
	return tools, err
}

// checkRaceSupport says what to install if -race cannot work.
func (t *toolchain) checkRaceSupport() error {
	if runtime.GOOS == "darwin" || t.CGO_ENABLED == "1" {
		return nil
	}
	return fmt.Errorf("the race detector needs cgo and a C compiler: install %s "+
		"(on Debian or Ubuntu, apt install build-essential) and leave CGO_ENABLED unset", t.CC)
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
