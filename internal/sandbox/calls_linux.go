package sandbox

import (
	"os"
	"slices"
	"strings"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// runCalls are all the system calls of a run: those of Go's runtime, the C
// library and plain work on files. Missing on purpose are sockets, new processes,
// signals to others, links, and changes to a file's owner, mode or times, which
// Landlock does not govern.
var runCalls = strings.Fields(`
	execve exit exit_group clone clone3 gettid getpid getppid getuid geteuid getgid getegid uname sysinfo getrandom
	arch_prctl prctl set_tid_address set_robust_list rseq getrlimit prlimit64 getrusage sched_getaffinity sched_yield
	brk mmap munmap mremap mprotect madvise mincore futex membarrier
	rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack tgkill restart_syscall
	clock_gettime clock_getres gettimeofday nanosleep clock_nanosleep setitimer timer_create timer_settime timer_delete
	epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 pipe2 poll ppoll
	open openat close read write readv writev pread64 pwrite64 lseek fcntl fsync fdatasync ftruncate
	stat fstat newfstatat fstatat statx access faccessat faccessat2 readlink readlinkat getcwd chdir fchdir getdents64
	mkdirat unlinkat renameat renameat2`)

// notForBuilds are refused to a build, whose tools vary too much for an allow-list.
var notForBuilds = strings.Fields(`
	socket io_uring_setup ptrace process_vm_readv process_vm_writev pidfd_getfd kill truncate
	mount unshare setns bpf keyctl add_key request_key perf_event_open`)

// absent is how a call fails that the kernel lacks.
const absent = seccomp.ActionErrno | seccomp.Action(unix.ENOSYS)

func (c *confinement) limitCalls() error {
	if c.User != 0 && !seccomp.Supported() {
		return nil // the container's own sandbox has taken its place
	}
	system, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	known := func(names ...string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, exists := system.SyscallNames[name]
			return !exists
		})
	}
	if c.Build {
		return load(seccomp.ActionAllow, seccomp.SyscallGroup{Action: seccomp.ActionErrno, Names: known(notForBuilds...)})
	}
	for _, refusal := range refusedUses() {
		if len(known(refusal.Name)) == 0 {
			continue
		}
		group := seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{refusal}}
		if err := load(seccomp.ActionAllow, group); err != nil {
			return err
		}
	}
	// A filter cannot see clone3's flags. The C library falls back on clone.
	if err := load(seccomp.ActionAllow, seccomp.SyscallGroup{Action: absent, Names: []string{"clone3"}}); err != nil {
		return err
	}
	return load(seccomp.ActionErrno, seccomp.SyscallGroup{Action: seccomp.ActionAllow, Names: known(runCalls...)})
}

// refusedUses narrows some of runCalls by their arguments.
func refusedUses() []seccomp.NameWithConditions {
	when := func(name string, conditions ...seccomp.Condition) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: name, Conditions: conditions}
	}
	argument := func(n uint32, is seccomp.Operation, value uint64) seccomp.Condition {
		return seccomp.Condition{Argument: n, Operation: is, Value: value}
	}
	// Before its third version, Landlock lets a reader truncate.
	truncatingRead := func(flags uint32) []seccomp.Condition {
		return []seccomp.Condition{argument(flags, seccomp.BitsSet, unix.O_TRUNC), argument(flags, seccomp.BitsNotSet, unix.O_ACCMODE)}
	}
	return []seccomp.NameWithConditions{
		when("clone", argument(0, seccomp.BitsNotSet, unix.CLONE_THREAD)),
		when("tgkill", argument(0, seccomp.NotEqual, uint64(os.Getpid()))),
		when("prlimit64", argument(0, seccomp.NotEqual, 0)),
		when("open", truncatingRead(1)...),
		when("openat", truncatingRead(2)...),
	}
}

// load adds a filter. Of all that a process has, the strictest answer holds.
func load(otherwise seccomp.Action, group seccomp.SyscallGroup) error {
	return seccomp.LoadFilter(seccomp.Filter{Policy: seccomp.Policy{DefaultAction: otherwise, Syscalls: []seccomp.SyscallGroup{group}}})
}
