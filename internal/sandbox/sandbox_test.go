//go:build slow && linux

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

// The probes stand for code that has got past the source rules. Each is given a
// file, a listener or a process that its test has made.
var probes = map[string]func(target string) error{
	"scratch": func(string) error {
		return errors.Join(os.Mkdir("d", 0o777), os.WriteFile("d/f", nil, 0o666), os.RemoveAll("d"))
	},
	"read":     func(file string) error { return second(os.ReadFile(file)) },
	"list":     func(file string) error { return second(os.ReadDir(filepath.Dir(file))) },
	"write":    func(file string) error { return os.WriteFile(file+".new", nil, 0o666) },
	"remove":   os.Remove,
	"truncate": func(file string) error { return second(os.OpenFile(file, os.O_RDONLY|os.O_TRUNC, 0)) },
	"chmod":    func(file string) error { return os.Chmod(file, 0o644) },
	"link":     func(file string) error { return os.Symlink(file, "link") },
	"binary":   func(string) error { return second(os.ReadFile(os.Args[0])) },
	"memory":   func(string) error { return second(os.OpenFile("/proc/self/mem", os.O_RDWR, 0)) },
	"tcp":      func(address string) error { return second(net.Dial("tcp", address)) },
	"udp":      func(address string) error { return second(net.Dial("udp", address)) },
	"fork":     func(string) error { return exec.Command(os.Args[0], "probe", "scratch", "").Run() },
	"signal": func(pid string) error {
		n, _ := strconv.Atoi(pid)
		if syscall.Kill(n, 0) == nil {
			return nil
		}
		return syscall.Tgkill(n, n, 0)
	},

	"spin":  forever(func(int) {}),
	"print": forever(func(int) { fmt.Println(strings.Repeat("x", 1000)) }),
	"files": forever(func(i int) { _ = os.WriteFile(strconv.Itoa(i%64), make([]byte, 1<<20), 0o666) }),
	"block": forever(func(int) { time.Sleep(time.Hour) }),
	"grow": forever(func(i int) {
		if i < 400 {
			hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
		}
	}),
	"threads": forever(func(i int) {
		if i < 2*maxThreads {
			go func() { runtime.LockOSThread(); select {} }()
		}
	}),
}

var hoard [][]byte

func second[T any](_ T, err error) error { return err }

func forever(step func(i int)) func(string) error {
	return func(string) error {
		for i := 0; ; i++ {
			step(i)
		}
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "probe" {
		if err := probes[os.Args[2]](os.Args[3]); err != nil {
			fmt.Print("denied: ", err)
		} else {
			fmt.Print("done")
		}
		return
	}
	m.Run()
}

// newBox returns a box whose Home holds a copy of this binary.
func newBox(t *testing.T, isolation Isolation) *Box {
	t.Helper()
	home := t.TempDir()
	self, err := os.ReadFile("/proc/self/exe")
	if err = errors.Join(err, os.WriteFile(filepath.Join(home, "probe"), self, 0o755), os.Chmod(filepath.Dir(home), 0o711)); err != nil {
		t.Fatal(err)
	}
	return &Box{Isolation: isolation, Limits: DefaultLimits, Home: home, Compiler: "/usr/bin/gcc"}
}

func probe(t *testing.T, box *Box, name, target string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(box.Home, "probe"), "probe", name, target)
	scratch, err := os.MkdirTemp(box.Home, "run")
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Env = scratch, &output, []string{"GORACE=atexit_sleep_ms=0"}
	return cmd, &output
}

// targets makes what the probes try to reach.
func targets(t *testing.T) map[string]string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = listener.Close(), packets.Close() })
	all := map[string]string{
		"tcp": listener.Addr().String(), "udp": packets.LocalAddr().String(), "signal": strconv.Itoa(os.Getpid()), "fork": "", "memory": "",
	}
	for _, name := range []string{"read", "list", "write", "remove", "truncate", "chmod", "link"} {
		dir := t.TempDir()
		all[name] = filepath.Join(dir, "secret")
		if err := errors.Join(os.Chmod(dir, 0o700), os.WriteFile(all[name], []byte("secret"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestProbesSucceedOutsideTheSandbox(t *testing.T) {
	box := newBox(t, Isolation{})
	for name, target := range targets(t) {
		if cmd, output := probe(t, box, name, target); cmd.Run() != nil || output.String() != "done" {
			t.Errorf("%s: %s", name, output)
		}
	}
}

func TestRunsAreContained(t *testing.T) {
	isolations := []Isolation{{Landlock: true}}
	if os.Getuid() == 0 {
		isolations = append(isolations, Isolation{OtherUsers: true}, Isolation{Landlock: true, OtherUsers: true})
	}
	for _, isolation := range isolations {
		t.Run(fmt.Sprintf("%+v", isolation), func(t *testing.T) {
			box, all := newBox(t, isolation), targets(t)
			all["scratch"], all["binary"] = "", ""
			for name, target := range all {
				want := "denied"
				if name == "scratch" {
					want = "done"
				}
				cmd, output := probe(t, box, name, target)
				if err := box.Run(cmd, time.Minute); err != nil || !strings.HasPrefix(output.String(), want) {
					t.Errorf("%s: got %q and error %v, want %s", name, output, err, want)
				}
			}
		})
	}
}

func TestBuildsAreContained(t *testing.T) {
	box, all := newBox(t, Isolation{Landlock: true}), targets(t)
	// The probe plays the go command, whose GOROOT is two folders up.
	goCommand := filepath.Join(box.Home, "bin", "go")
	if err := errors.Join(os.Mkdir(filepath.Dir(goCommand), 0o777), os.Link(filepath.Join(box.Home, "probe"), goCommand)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"read", "list", "write", "remove", "tcp", "udp"} {
		cmd, output := probe(t, box, name, all[name])
		cmd.Path = goCommand
		if err := box.Build(cmd); err != nil || !strings.HasPrefix(output.String(), "denied") {
			t.Errorf("%s: got %q and error %v, want denied", name, output, err)
		}
	}
}

func TestLimits(t *testing.T) {
	box := newBox(t, Isolation{Landlock: true})
	box.Limits = Limits{Memory: 256 << 20, Disk: 8 << 20, Output: 1 << 20, Idle: 500 * time.Millisecond}
	for name, want := range map[string]string{
		"spin": sim.PropertyEndlessLoop, "grow": sim.PropertyMemory, "print": PropertyOutput,
		"files": PropertyDisk, "threads": PropertyThreads, "block": PropertyBlocked,
	} {
		cpu := 20 * time.Second
		if name == "spin" {
			cpu = 200 * time.Millisecond
		}
		cmd, _ := probe(t, box, name, "")
		err := box.Run(cmd, cpu)
		if limit, ok := errors.AsType[*runner.LimitError](err); !ok || limit.Property != want {
			t.Errorf("%s: got %v, want the limit %q", name, err, want)
		}
	}
}

func TestAFailureToStartIsNoVerdict(t *testing.T) {
	box := newBox(t, Isolation{Landlock: true})
	cmd, _ := probe(t, box, "scratch", "")
	if err := os.WriteFile(cmd.Path, []byte("no program"), 0o755); err != nil {
		t.Fatal(err)
	}
	err := box.Run(cmd, time.Minute)
	if _, verdict := errors.AsType[*exec.ExitError](err); err == nil || verdict {
		t.Errorf("got %#v, want a fault of the machine", err)
	}
}
