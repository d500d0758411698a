//go:build slow && unix

package live

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/handout"
	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/internal/mutants"
)

// A shell runs the raftlab command in a folder, as a user does.
type shell struct {
	t       *testing.T
	dir     string
	raftlab []string
	data    string
	peers   []string // as ID=ADDRESS
}

func newShell(t *testing.T, dir string, servers int, raftlab ...string) *shell {
	s := &shell{t: t, dir: dir, raftlab: raftlab, data: t.TempDir()}
	for id := 1; id <= servers; id++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer func() { _ = listener.Close() }()
		s.peers = append(s.peers, fmt.Sprintf("%d=%s", id, listener.Addr()))
	}
	return s
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(patiently(s.t), s.raftlab[0], append(s.raftlab[1:len(s.raftlab):len(s.raftlab)], args...)...)
	cmd.Dir = s.dir
	return cmd
}

func (s *shell) serveArgs(id int) []string {
	return []string{"serve", "--id", fmt.Sprint(id), "--peers", strings.Join(s.peers, ","), "--data", filepath.Join(s.data, fmt.Sprint(id))}
}

// serve returns once the server listens. Its log is in the command's Stderr.
func (s *shell) serve(id int) *exec.Cmd {
	cmd := s.command(s.serveArgs(id)...)
	cmd.Stderr = new(bytes.Buffer)
	output, err := cmd.StdoutPipe()
	check(s.t, err)
	check(s.t, cmd.Start())
	s.t.Cleanup(func() { kill(cmd) })
	line, _ := bufio.NewReader(output).ReadString('\n')
	if _, err := fmt.Sscanf(line, local.ReadyLine, new(int), new(int), new(string)); err != nil {
		kill(cmd)
		s.t.Fatalf("server %d did not start: %s", id, cmd.Stderr)
	}
	return cmd
}

// kill returns once no process holds the command's output, so a survivor hangs it.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func (s *shell) kv(args ...string) (output string, code int) {
	_, address, _ := strings.Cut(s.peers[0], "=")
	cmd := s.command(append([]string{"kv", "--servers", address}, args...)...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *shell) expect(want string, args ...string) {
	s.t.Helper()
	if got, code := s.kv(args...); got != want || code != 0 {
		s.t.Fatalf("kv %.40q: got %.200q and code %d, want %.40q", args, got, code, want)
	}
}

// surviveKills writes, kills every server and reads.
func (s *shell) surviveKills() {
	servers := []*exec.Cmd{s.serve(1), s.serve(2), s.serve(3)}
	s.expect("", "put", "a", "1")
	kill(servers[2])
	s.expect("", "append", "a", "2")
	kill(servers[0])
	kill(servers[1])
	s.serve(1)
	s.serve(3)
	s.expect("12\n", "get", "a")
}

func install(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "raftlab")
	check(t, handout.Go(t.Context(), ".", "build", "-o", program, "../../cmd/raftlab"))
	return program
}

func TestInstalledCommand(t *testing.T) {
	program := install(t)
	t.Run("OutsideAnyTree", func(t *testing.T) { newShell(t, t.TempDir(), 3, program).surviveKills() })
	t.Run("FullDisk", func(t *testing.T) { fullDisk(t, program) })
	t.Run("Console", func(t *testing.T) { console(t, program) })
}

// The limit on the size of a file stands in for the end of the disk.
func fullDisk(t *testing.T, program string) {
	s := newShell(t, ".", 1, program)
	kill(s.serve(1)) // this compiles it, which takes larger files
	s.raftlab = []string{"sh", "-c", `ulimit -f 200 && exec "$0" "$@"`, program}
	server := s.serve(1)
	s.raftlab = []string{program}

	value, acknowledged := strings.Repeat("v", 30_000), ""
	for {
		if output, code := s.kv("--timeout", "5s", "append", "a", value); code == 4 {
			break
		} else if acknowledged += value; code != 0 || len(acknowledged) > 300_000 {
			t.Fatalf("after %d bytes, got code %d: %s", len(acknowledged), code, output)
		}
	}
	if err := server.Wait(); err == nil || !strings.Contains(fmt.Sprint(server.Stderr), "file too large") {
		t.Errorf("the server ended with %v: %s", err, server.Stderr)
	}
	s.serve(1)
	s.expect(acknowledged+"\n", "get", "a")
}

func console(t *testing.T, program string) {
	s := newShell(t, ".", 0, program)
	session := func(input string, want ...string) {
		cmd := s.command("cluster", "--data", s.data)
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(input, "; ", "\n") + "\nquit\n")
		output, err := cmd.CombinedOutput()
		for _, text := range want {
			if err != nil || !strings.Contains(string(output), text) {
				t.Fatalf("%s: got %v and\n%s\nwant %q", input, err, output, text)
			}
		}
	}
	session("put a 1; isolate 1; cut 2 3; get a --timeout 1s; heal; kill 9; add; pause 2; append a 2; dance",
		"get: timed out", `kill: there is no server "9"`, "dance: the commands are")
	session("kill 1; list", "4 servers are running", "a\t12\n")
}

// The student has the kvraft that is handed out at first, and then one that works on a
// Raft with nothing but the classic methods.
func TestStudentsRepository(t *testing.T) {
	course, err := handout.Open(raftlab.Tree)
	check(t, err)
	dir := t.TempDir()
	_, err = course.Write(t.Context(), dir, handout.Options{Labs: []string{"kvraft"}})
	check(t, err)
	s := newShell(t, dir, 3, "go", "tool", "raftlab")
	refused := func(want string) {
		if output, err := s.command(s.serveArgs(1)...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Fatalf("got %v and %s, want %q", err, output, want)
		}
	}
	refused("do the kvraft lab first")
	check(t, os.WriteFile(filepath.Join(dir, "raft", "raft.go"), []byte("package raft\nfunc Make("), 0o666))
	refused("raft.go:2")

	suite, err := mutants.Load(raftlab.Tree)
	check(t, err)
	plain, err := suite.PlainRaft()
	check(t, err)
	for _, lab := range course.Labs {
		if lab.Name != "raft" && lab.Name != "rsm" && lab.Name != "kvraft" {
			continue
		}
		solution, err := classwork.ReadSolution(raftlab.Tree, lab)
		check(t, err)
		for file, source := range solution {
			_ = os.Remove(filepath.Join(dir, file))
			if lab.Name != "raft" {
				check(t, os.WriteFile(filepath.Join(dir, file), source, 0o666))
			}
		}
	}
	for file, source := range plain.Files() {
		check(t, os.WriteFile(filepath.Join(dir, file), source, 0o666))
	}
	s.surviveKills()
	if output, code := s.kv("remove", "2"); code != 2 || !strings.Contains(output, "unsupported") {
		t.Errorf("a removal got code %d: %s", code, output)
	}
}
