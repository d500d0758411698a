package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// launcherName as its first argument makes any program that links this package
	// the launcher, with a confinement as the second.
	launcherName = "raftlab-sandbox"
	// launched is all that a launcher which succeeds writes to its Status descriptor.
	launched = "+"
)

// A confinement is the launcher's orders.
type confinement struct {
	Path   string
	Args   []string
	Status int
	Parent int

	Landlock    bool
	Read, Write []string
	User        int // 0 keeps the grader's
	Build       bool
	Limits      map[int]uint64 // by resource
}

// Most of what follows holds for one thread. Go runs init on the main thread
// alone, and exec ends the others.
func init() {
	if len(os.Args) != 2 || os.Args[0] != launcherName {
		return
	}
	var c confinement
	err := json.Unmarshal([]byte(os.Args[1]), &c)
	if err == nil {
		syscall.CloseOnExec(c.Status)
		err = c.enter()
	}
	if err == nil {
		_, _ = syscall.Write(c.Status, []byte(launched)) // if that fails, so does the start
		err = syscall.Exec(c.Path, c.Args, os.Environ())
	}
	_, _ = syscall.Write(c.Status, []byte(err.Error()))
	syscall.Exit(1)
}

func (c *confinement) enter() error {
	// Short of memory, the kernel should end this process and not the grader.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	syscall.Umask(0o077)
	for _, step := range []struct {
		name string
		take func() error
	}{
		{"limiting resources", c.limitResources},
		{"refusing new privileges", func() error { return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) }},
		{"limiting files", c.limitFiles},
		{"dropping privileges", c.dropPrivileges},
		{"tying itself to the grader", c.dieWithParent}, // a change of user undoes this
		{"limiting system calls", c.limitCalls},
	} {
		if err := step.take(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

func (c *confinement) limitResources() error {
	c.Limits[unix.RLIMIT_CORE] = 0
	for resource, limit := range c.Limits {
		var now syscall.Rlimit
		if err := syscall.Getrlimit(resource, &now); err != nil {
			return err
		}
		limit = min(limit, now.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	return nil
}

func (c *confinement) limitFiles() error {
	if !c.Landlock {
		return nil
	}
	rules := []landlock.Rule{landlock.RWFiles(os.DevNull), landlock.RWDirs(c.Write...)}
	for _, path := range c.Read {
		switch info, err := os.Stat(path); {
		case err != nil: // systems differ in which they have
		case info.IsDir():
			rules = append(rules, landlock.RODirs(path))
		default:
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	// limitCalls refuses whatever the first version of Landlock cannot.
	ruleset, flags, err := landlock.V6.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	if ruleset < 0 {
		return errors.New("the kernel has no Landlock")
	}
	return llsyscall.LandlockRestrictSelf(ruleset, flags)
}

func (c *confinement) dropPrivileges() error {
	if c.User != 0 {
		return errors.Join(syscall.Setgroups(nil), syscall.Setgid(c.User), syscall.Setuid(c.User))
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var have, keep [2]unix.CapUserData
	if err := unix.Capget(&header, &have[0]); err != nil {
		return err
	}
	if c.Build { // under sudo the toolchain may be in a user's closed home
		keep[0].Permitted = have[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
		keep[0].Effective = keep[0].Permitted
	}
	return unix.Capset(&header, &keep[0])
}

func (c *confinement) dieWithParent() error {
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if os.Getppid() != c.Parent {
		return errors.New("it has gone")
	}
	return nil
}
