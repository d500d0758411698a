//go:build slow && unix

package sim_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func goTest(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", append([]string{"test", "./" + probesDir}, args...)...)
	cmd.Dir = dir
	return cmd
}

func expectOutput(t *testing.T, cmd *exec.Cmd, passes bool, want, unwanted string) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if (err == nil) != passes || !regexp.MustCompile(`(?s)`+want).Match(output) ||
		unwanted != "" && regexp.MustCompile(unwanted).Match(output) {
		t.Errorf("%v: got error %v, want passes %v and output with %q but not %q:\n%s", cmd.Args, err, passes, want, unwanted, output)
	}
	return string(output)
}

func TestGoTestFlags(t *testing.T) {
	for _, test := range []struct {
		args           string
		passes         bool
		want, unwanted string
	}{
		{"-run Flags/Fails -v", false, `seed=1 fingerprint=[0-9a-f]{16} .*passed.*seed=2 .*failed.*seed=3 .*passed.*-seed 2\n`, "Prints"},
		{"-run Flags/Fails -short", true, "ok", ""},
		{"-run Flags/Fails -seed 3 -seeds 2 -v", true, "seed=3 .*seed=4 ", "seed=[25]"},
		{"-run Flags/Prints -seed 9 -v", true, "printed under seed 9", "seed=10"},
		{"-run Flags/Prints -count 2 -v", true, "seed=2 .*seed=2 ", ""},
		{"-run Flags/Optional -v", true, "not started: there is no such method.*--- SKIP", ""},
		{"-run Flags -failfast -v", false, "the planted failure", "Later199"},
		{"-run Flags -seed x", false, "a seed is a whole number", ""},
		{"-run Flags -seeds 0", false, "from 1 to", ""},
	} {
		t.Run(test.args, func(t *testing.T) {
			t.Parallel()
			expectOutput(t, goTest(testRunner.Root(), strings.Fields("-count 1 "+test.args)...), test.passes, test.want, test.unwanted)
		})
	}
}

func TestJSONChargesOutputToItsScenario(t *testing.T) {
	output := expectOutput(t, goTest(testRunner.Root(), "-json", "-run", "Flags/Fails|Prints"), false, "planted", "")
	for line := range strings.Lines(output) {
		var event struct{ Test, Output string }
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		if strings.Contains(event.Output, "planted") && event.Test != "TestFlags/FailsOnSeed2" {
			t.Errorf("the failure is charged to %q", event.Test)
		}
	}
}

// eventually polls, and relies on go test's own timeout if holds never does.
func eventually(holds func() bool) {
	for !holds() {
		time.Sleep(20 * time.Millisecond)
	}
}

// startHang starts go test on a probe that hangs, and returns the process id of
// that run, or 0 if go test ended before it began.
func startHang(t *testing.T, timeout time.Duration) (goTestID, runID int, ended <-chan error) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	cmd := goTest(testRunner.Root(), "-count=1", "-run=Mistakes/Hang", "-timeout="+timeout.String())
	cmd.Env = append(cmd.Environ(), "PROBE_PID_FILE="+pidFile)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exit := make(chan error, 1)
	go func() { exit <- cmd.Wait() }()
	eventually(func() bool {
		text, _ := os.ReadFile(pidFile)
		runID, _ = strconv.Atoi(string(text))
		return runID != 0 || len(exit) > 0
	})
	return cmd.Process.Pid, runID, exit
}

func TestNoRunOutlivesGoTest(t *testing.T) {
	for _, test := range []struct {
		name    string
		timeout time.Duration
		end     func(pid int) error
	}{
		{"Ctrl-C", time.Minute, func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) }},
		{"kill -9", time.Minute, func(pid int) error { return syscall.Kill(pid, syscall.SIGKILL) }},
		{"timeout", 2 * time.Second, func(int) error { return nil }},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			goTestID, runID, ended := startHang(t, test.timeout)
			for timeout := 2 * test.timeout; runID == 0; timeout *= 2 { // the build used up the time
				if timeout > 5*time.Minute {
					t.Fatalf("the run never began: %v", <-ended)
				}
				goTestID, runID, ended = startHang(t, timeout)
			}
			if err := test.end(goTestID); err != nil {
				t.Fatal(err)
			}
			if <-ended == nil {
				t.Error("go test passed")
			}
			eventually(func() bool { return hasEnded(runID) })
		})
	}
}

// hasEnded counts a zombie as ended, since a container's first process may reap none.
func hasEnded(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

// copyModule copies what the probes need to a path with a space in it.
func copyModule(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "a module")
	for _, folder := range []string{"sim", "labrpc", "labgob", "internal"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(testRunner.Root(), folder))); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(testRunner.Root(), name))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestACachedPassIsNeverStale(t *testing.T) {
	t.Parallel()
	dir := copyModule(t)
	test := func() *exec.Cmd { return goTest(dir, "-run", "Flags/OnlyInRuns") }
	// The go command caches no result that rests on files only seconds old.
	eventually(func() bool {
		return strings.Contains(expectOutput(t, test(), true, "ok", ""), "(cached)") || t.Failed()
	})

	edited := "//go:build raftlab_sim\n\npackage probes\n\nfunc onlyInRuns() bool { return false }\n"
	if err := os.WriteFile(filepath.Join(dir, probesDir, "run_only.go"), []byte(edited), 0o644); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, test(), false, "the edit was seen", "cached")
}
