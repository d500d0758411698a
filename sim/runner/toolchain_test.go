//go:build unix

package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeGo puts a go command on PATH that describes installed, or knownGood when
// asked for that toolchain. With no knownGood, that download fails.
func fakeGo(t *testing.T, installed goEnv, knownGood *goEnv) {
	answer := func(env goEnv) string {
		text, err := json.Marshal(env)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("echo '%s'", text)
	}
	download := "echo 'no network' >&2; exit 1"
	if knownGood != nil {
		download = answer(*knownGood)
	}
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nif [ \"$GOTOOLCHAIN\" = %s ]; then %s; else %s; fi\n", knownGoodToolchain, download, answer(installed))
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("GOTOOLCHAIN", "local")
}

func realAndFutureGo(t *testing.T) (actual, future goEnv) {
	actual, err := readGoEnv(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	actual.GOCACHE = t.TempDir()
	future = actual
	future.GOROOT, future.GOVERSION = t.TempDir(), "go1.99.0"
	return actual, future
}

func TestAnUnsupportedGoGivesWayToAKnownOne(t *testing.T) {
	actual, future := realAndFutureGo(t)
	fakeGo(t, future, &actual)
	tools, err := findToolchain(t.Context(), ".")
	if err != nil || tools.GOVERSION != actual.GOVERSION {
		t.Errorf("got %+v and error %v, want %s", tools, err, actual.GOVERSION)
	}
}

func TestAnUnsupportedGoSaysWhatToInstall(t *testing.T) {
	_, future := realAndFutureGo(t)
	fakeGo(t, future, nil)
	_, err := findToolchain(t.Context(), ".")
	for _, want := range []string{"does not support go1.99.0", "no network", "Install Go 1.27"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want it to say %q", err, want)
		}
	}
}
