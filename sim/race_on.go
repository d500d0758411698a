//go:build race

package sim

import "runtime"

// racesFound is how many reports the detector has made.
func racesFound() int { return runtime.RaceErrors() }
