//go:build unix

package sim

import (
	"runtime"
	"syscall"
	"time"
)

// resourceUse returns this process's CPU time and its peak resident bytes.
func resourceUse() (cpu time.Duration, resident int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	resident = int64(usage.Maxrss)                     //nolint:unconvert // it has 32 bits on some systems
	if runtime.GOOS != "darwin" {
		resident *= 1024
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), resident
}
