//go:build !linux

package runner

import "os/exec"

// command is plain here: a run's own watchdog notices that its parent has gone.
var command = exec.CommandContext
