package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// parentVariable holds the id of the process that this one must not outlive.
const parentVariable = "RAFTLAB_PARENT"

// goToolFolder matches where "go tool" and "go run" keep what they start.
var goToolFolder = regexp.MustCompile(`[/\\]([0-9a-f]{64}-d|b001[/\\]exe)$`)

// startedByGo reports whether the parent is the go command. It stays between the
// user and this process, and cannot pass on a kill -9.
func startedByGo() bool {
	self, err := os.Executable()
	return err == nil && goToolFolder.MatchString(filepath.Dir(self))
}

// Tied returns the environment for a child that ends when this process does.
func Tied() []string { return tiedTo(os.Getpid()) }

func tiedTo(pid int) []string { return append(os.Environ(), parentVariable+"="+strconv.Itoa(pid)) }

// FollowParent makes the process exit, as abruptly as a crash, once the one that it
// was tied to is gone.
func FollowParent() {
	pid, err := strconv.Atoi(os.Getenv(parentVariable))
	if err != nil {
		return
	}
	_ = os.Unsetenv(parentVariable)
	go func() {
		awaitParent(pid)
		os.Exit(128 + 9) // what shells report for kill -9
	}()
}
