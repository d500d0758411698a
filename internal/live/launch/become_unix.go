//go:build unix

package launch

import (
	"os"
	"syscall"
	"time"
)

// Become runs program in place of this process, with the same arguments and process
// id. It returns only if that fails.
func Become(program string) error {
	environment := os.Environ()
	if startedByGo() {
		environment = tiedTo(os.Getppid())
	}
	return syscall.Exec(program, append([]string{program}, os.Args[1:]...), environment)
}

func awaitParent(pid int) {
	for os.Getppid() == pid {
		time.Sleep(20 * time.Millisecond)
	}
}
