//go:build !linux

package runner

import (
	"os"
	"os/exec"
)

// command is plain here: a run's own watchdog notices that its parent has gone.
var command = exec.CommandContext

// privatePipe is plain too, as only Linux grades.
var privatePipe = os.Pipe
