package local

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"

	"github.com/raftlab/raftlab/internal/live/launch"
)

// ReadyLine is the format of what a server prints once it accepts connections.
const ReadyLine = "server %d (pid %d) is listening on %s\n"

// A process is one life of a server.
type process struct {
	cmd     *exec.Cmd
	address string
	exited  chan struct{}
}

// startProcess returns once the server is ready. Each line that it prints goes to log.
func startProcess(program string, args []string, log func(line string)) (*process, error) {
	p := &process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = launch.Tied()
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.cmd.Stderr = p.cmd.Stdout
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}

	lines := bufio.NewScanner(output)
	var early bytes.Buffer
	for p.address == "" && lines.Scan() {
		if _, err := fmt.Sscanf(lines.Text()+"\n", ReadyLine, new(int), new(int), &p.address); err != nil {
			fmt.Fprintln(&early, lines.Text())
		}
	}
	go func() {
		for lines.Scan() {
			log(lines.Text())
		}
		_, _ = io.Copy(io.Discard, output) // a line was too long, and the server must not block
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	if p.address == "" {
		p.kill()
		return nil, fmt.Errorf("it did not start:\n%s", bytes.TrimSpace(early.Bytes()))
	}
	return p, nil
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}
