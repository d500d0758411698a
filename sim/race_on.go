//go:build race

package sim

import (
	"runtime"
	"syscall"
)

// racesFound is how many reports the detector has made.
func racesFound() int { return runtime.RaceErrors() }

// exit passes over the second that the detector would sleep in os.Exit.
func exit() { syscall.Exit(0) }
