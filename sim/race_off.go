//go:build !race

package sim

import "os"

func racesFound() int { return 0 }

// exit writes the counts of go test -cover, which syscall.Exit would not.
func exit() { os.Exit(0) }
