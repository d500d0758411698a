//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
	"time"
)

var errNeedsLinux = errors.New("grading runs students' code in a sandbox, which needs Linux 5.13 or later. " +
	"Grade in WSL 2, a Linux virtual machine or container, or on Gradescope; see docs/grading.md")

// CheckLandlock says how to get a sandbox.
func CheckLandlock() error { return errNeedsLinux }

// Build refuses.
func (b *Box) Build(*exec.Cmd) error { return errNeedsLinux }

// Run refuses.
func (b *Box) Run(*exec.Cmd, time.Duration) error { return errNeedsLinux }
