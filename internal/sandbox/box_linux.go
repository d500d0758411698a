package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// With OtherUsers, a run cannot read what the build read or wrote.
const (
	buildUser = 65531
	runUser   = 65532
)

// CheckLandlock says how to get a sandbox, if this kernel offers none.
func CheckLandlock() error {
	_, err := llsyscall.LandlockGetABIVersion()
	if err == nil && !seccomp.Supported() {
		err = errors.New("it has no seccomp")
	}
	if err != nil {
		return fmt.Errorf("grading runs students' code in a Landlock sandbox, which this system does not offer (%w). "+
			"Use Linux 5.13 or later with landlock in /sys/kernel/security/lsm, as Ubuntu 22.04, Debian 12 and later have; "+
			"in a container, use Docker 23 or later without gVisor; or grade on Gradescope. See docs/grading.md", err)
	}
	return nil
}

// system returns the named subfolders of the system's and the C compiler's prefixes.
// All of /usr would be too much: a course may be checked out in /usr/src.
func (b *Box) system(subfolders ...string) []string {
	paths := []string{"/etc/ld.so.cache", "/nix/store"}
	for _, prefix := range []string{"/", "/usr", filepath.Dir(filepath.Dir(b.Compiler))} {
		for _, subfolder := range subfolders {
			paths = append(paths, filepath.Join(prefix, subfolder))
		}
	}
	return paths
}

// Build runs the go command. No student code runs then, but the compiler reads it.
func (b *Box) Build(cmd *exec.Cmd) error {
	goroot := filepath.Dir(filepath.Dir(cmd.Path))
	toolchain := []string{goroot}
	for _, linked := range []string{"src", "lib", "pkg/include"} { // Debian keeps these elsewhere
		toolchain = append(toolchain, filepath.Join(goroot, linked))
	}
	c := confinement{
		Landlock: b.Landlock,
		Read:     slices.Concat([]string{cmd.Dir}, toolchain, b.BuildReads, b.system("bin", "lib", "lib64", "libexec", "include")),
		Write:    b.BuildWrites,
		Build:    true,
		Limits: map[int]uint64{
			unix.RLIMIT_CPU: uint64(maxBuildCPU.Seconds()), unix.RLIMIT_DATA: maxBuildMemory, unix.RLIMIT_FSIZE: maxBuildFileSize,
		},
	}
	if b.OtherUsers {
		c.User = buildUser
		if err := errors.Join(os.Chmod(cmd.Dir, 0o700), b.handOver(buildUser, append([]string{cmd.Dir}, b.BuildWrites...)...)); err != nil {
			return err
		}
	}
	cmd.Env = append(slices.Clone(b.BuildEnv), cmd.Env...)
	if err := start(cmd, c); err != nil {
		return err
	}
	err := cmd.Wait()
	if err != nil && cpuOf(cmd.ProcessState) >= maxBuildCPU*9/10 { // the kernel counts coarsely
		return exceeded("", "compiling took more than %v of CPU time.", maxBuildCPU)
	}
	return err
}

// Run runs a test binary, which may write its scratch folder and nothing else.
func (b *Box) Run(cmd *exec.Cmd, cpu time.Duration) error {
	c := confinement{
		Landlock: b.Landlock,
		Read:     append(b.system("lib", "lib64"), cmd.Path),
		Write:    []string{cmd.Dir},
		Limits: map[int]uint64{
			// The watcher ends a run sooner, and can say why.
			unix.RLIMIT_CPU: uint64(2*cpu.Seconds() + 1), unix.RLIMIT_FSIZE: maxRunFileSize, unix.RLIMIT_NOFILE: maxOpenFiles,
		},
	}
	// The binary may hold a reference solution. Being unreadable, it also makes the
	// kernel close the process's own memory in /proc to it.
	if err := os.Chmod(cmd.Path, 0o111); err != nil {
		return err
	}
	if b.OtherUsers {
		c.User, c.Limits[unix.RLIMIT_NPROC] = runUser, 16*maxThreads
		if err := errors.Join(b.openWayTo(cmd.Path), b.handOver(runUser, cmd.Dir)); err != nil {
			return err
		}
	}
	cmd.Env = append([]string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "TZ=UTC"}, cmd.Env...)
	w := newWatcher(cmd, b.Limits, cpu)
	if err := start(cmd, c); err != nil {
		return err
	}
	return w.wait()
}

// start starts this program in cmd's place, which confines itself and then
// becomes cmd. An error is the machine's fault, as no student code has run.
func start(cmd *exec.Cmd, c confinement) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	c.Path, c.Args, c.Status, c.Parent = cmd.Path, cmd.Args, 3+len(cmd.ExtraFiles), os.Getpid()
	orders, err := json.Marshal(c)
	if err != nil {
		return errors.Join(err, writer.Close())
	}
	cmd.Path, cmd.Args = "/proc/self/exe", []string{launcherName, string(orders)}
	cmd.ExtraFiles = append(cmd.ExtraFiles, writer)
	// In a session of its own it has no terminal, and Ctrl-C is no verdict.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	if err := errors.Join(cmd.Start(), writer.Close()); err != nil {
		return err
	}
	if status, _ := io.ReadAll(reader); string(status) != launched {
		ended := cmd.Wait()
		return fmt.Errorf("the sandbox could not start %s (%s): %s", c.Path, fmt.Sprint(ended), strings.TrimPrefix(string(status), launched))
	}
	return nil
}

// handOver gives folders, and all in them, to a user.
func (b *Box) handOver(user int, folders ...string) error {
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !owns(user, entry) { // in a container, even a needless change copies the file
				err = os.Lchown(path, user, user)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil // another build's temporary file
			}
			return err
		})
		if err = errors.Join(err, b.openWayTo(folder)); err != nil {
			return err
		}
	}
	return nil
}

func owns(user int, entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == user
}

// openWayTo lets any user pass through, but not list, the folders from Home to path.
func (b *Box) openWayTo(path string) error {
	for dir := filepath.Dir(path); strings.HasPrefix(dir, b.Home); dir = filepath.Dir(dir) {
		if err := os.Chmod(dir, 0o711); err != nil {
			return err
		}
	}
	return nil
}

func cpuOf(state *os.ProcessState) time.Duration { return state.UserTime() + state.SystemTime() }
