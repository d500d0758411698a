package runner

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// command returns a process that dies with this one.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// privatePipe returns the two ends of a channel for a run's result. It is a pair
// of sockets, as a solution could open a pipe by its name in /proc/self/fd.
func privatePipe() (reader, writer *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(ends[0]), "result"), os.NewFile(uintptr(ends[1]), "result"), nil
}
