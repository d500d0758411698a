//go:build unix

package local

import (
	"os"
	"syscall"
)

func suspend(p *os.Process, paused bool) error {
	if paused {
		return p.Signal(syscall.SIGSTOP)
	}
	return p.Signal(syscall.SIGCONT)
}
