package launch

import (
	"os"
	"os/exec"
)

// Become runs program with this process's arguments, and exits as it does. Windows
// cannot replace a process, so the two are tied together instead.
func Become(program string) error {
	if startedByGo() {
		go func() {
			awaitParent(os.Getppid())
			os.Exit(1)
		}()
	}
	cmd := exec.Command(program, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, Tied()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

func awaitParent(pid int) {
	if parent, err := os.FindProcess(pid); err == nil {
		_, _ = parent.Wait()
	}
}
