package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/live/launch"
)

// servers are the processes of one store.
type servers struct {
	dir     string
	running []*exec.Cmd
}

// freeAddresses returns n different ones on loopback.
func freeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (s *servers) dataDir(i int) string { return filepath.Join(s.dir, strconv.Itoa(i)) }

func (s *servers) start(program string, args ...string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(s.dir, "output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, launch.Tied()
	if err := cmd.Start(); err != nil {
		return err
	}
	s.running = append(s.running, cmd)
	return nil
}

// lastWords returns the end of what the servers have printed.
func (s *servers) lastWords() []byte {
	output, _ := os.ReadFile(filepath.Join(s.dir, "output"))
	return output[max(0, len(output)-2000):]
}

func (s *servers) kill() {
	for _, cmd := range s.running {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}

// cpuTime is what the servers and this process have used. It is 0 except on Linux.
func (s *servers) cpuTime() time.Duration {
	total := cpuTimeOf(os.Getpid())
	for _, cmd := range s.running {
		total += cpuTimeOf(cmd.Process.Pid)
	}
	return total
}

func cpuTimeOf(pid int) time.Duration {
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond // counted from after the name; see proc(5)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}
