//go:build race && unix

package simtest

import (
	"os"
	"strings"
	"syscall"
)

// A binary with the race detector sleeps for a second as it exits, which is a
// quarter of a lab's time. Only the environment that it starts with can turn that
// off, so it starts again.
func init() {
	const option = "atexit_sleep_ms"
	options := os.Getenv("GORACE")
	self, err := os.Executable()
	if err == nil && !strings.Contains(options, option) && os.Setenv("GORACE", options+" "+option+"=0") == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // if that fails, the test is only slower
	}
}
