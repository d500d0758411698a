package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	watchInterval = 25 * time.Millisecond
	// Most runs are over before the first look at their folder and threads.
	closeLookEvery = 8
	clockTick      = 10 * time.Millisecond // the unit of times in /proc
)

// A watcher holds a run to the limits that the kernel cannot. The race detector
// rules out a limit on address space, and cgroups need an administrator.
type watcher struct {
	cmd     *exec.Cmd
	limits  Limits
	cpu     time.Duration
	printed atomic.Int64
	used    usage
}

// newWatcher must be called before cmd starts, whose two outputs must be one.
func newWatcher(cmd *exec.Cmd, limits Limits, cpu time.Duration) *watcher {
	w := &watcher{cmd: cmd, limits: limits, cpu: cpu}
	output := io.MultiWriter(w, cmd.Stdout)
	cmd.Stdout, cmd.Stderr = output, output
	return w
}

func (w *watcher) Write(printed []byte) (int, error) {
	w.printed.Add(int64(len(printed)))
	return len(printed), nil
}

// wait stands in for cmd.Wait.
func (w *watcher) wait() error {
	ended := make(chan error, 1)
	go func() { ended <- w.cmd.Wait() }()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for looks := 1; ; looks++ {
		select {
		case err := <-ended:
			return w.afterEnd(err)
		case <-ticker.C:
		}
		w.lookAtProcess()
		if looks%closeLookEvery == 0 {
			w.lookAtFolder()
			if w.allThreadsSleep() {
				w.used.idle += closeLookEvery * watchInterval
			}
		}
		if limit := w.limits.judge(w.used, w.cpu); limit != nil {
			_ = w.cmd.Process.Kill() // it may just have ended
			<-ended                  //nolint:errcheck // it was killed, and the limit says why
			return limit
		}
	}
}

// afterEnd looks once more, so that a verdict does not depend on when the last
// look fell.
func (w *watcher) afterEnd(err error) error {
	state := w.cmd.ProcessState
	if state == nil {
		return err
	}
	w.used.cpu, w.used.out = cpuOf(state), w.printed.Load()
	w.lookAtFolder()
	if limit := w.limits.judge(w.used, w.cpu); limit != nil {
		return limit
	}
	// A run can send none of these.
	fromOutside := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}
	if status, _ := state.Sys().(syscall.WaitStatus); status.Signaled() && slices.Contains(fromOutside, status.Signal()) {
		return fmt.Errorf("a run was ended from outside (%v); is the machine short of memory?", state)
	}
	return err
}

func (w *watcher) lookAtProcess() {
	w.used.out = w.printed.Load()
	if stat := readStat(fmt.Sprintf("/proc/%d/stat", w.cmd.Process.Pid)); stat != nil {
		w.used.cpu = time.Duration(stat.number(14)+stat.number(15)) * clockTick
		w.used.threads = stat.number(20)
		w.used.memory = stat.number(24) * int64(os.Getpagesize())
	}
}

func (w *watcher) lookAtFolder() {
	w.used.files, w.used.disk = 0, 0
	_ = filepath.WalkDir(w.cmd.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if os.IsPermission(err) { // a folder made to hide files in
			w.used.files += maxRunFiles
		}
		if w.used.files++; w.used.files > maxRunFiles {
			return fs.SkipAll
		}
		if err == nil {
			if info, err := entry.Info(); err == nil {
				w.used.disk += info.Size()
			}
		}
		return nil
	})
}

// allThreadsSleep is false for a process that waits for a core or the disk.
func (w *watcher) allThreadsSleep() bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", w.cmd.Process.Pid)) // the pattern is well formed
	return !slices.ContainsFunc(threads, func(file string) bool {
		stat := readStat(file)
		return stat != nil && stat.field(3) != "S"
	})
}

// A stat holds the fields of /proc/PID/stat that follow the program's name.
type stat []string

// readStat returns nil if the process or thread has gone.
func readStat(file string) stat {
	text, _ := os.ReadFile(file)
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) < 22 {
		return nil
	}
	return fields
}

// field counts as proc_pid_stat(5) does.
func (s stat) field(n int) string { return s[n-3] }

func (s stat) number(n int) int64 {
	value, _ := strconv.ParseInt(s.field(n), 10, 64)
	return value
}
