package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/raftlab/raftlab/sim"
)

// maxExchangeTime is maxRealTime for one request of a stepped run.
const maxExchangeTime = time.Minute

// A Stepped is a run whose scenario calls [sim.Serve], and so goes on only when asked.
// It holds no core while it waits. It is not safe for concurrent use.
type Stepped struct {
	pkg      *Package
	cmd      *exec.Cmd
	requests io.Writer
	pipe     *os.File
	records  *bufio.Scanner
	output   *headAndTail
}

// An EndedError says that a stepped run has ended instead of replying.
type EndedError struct{ sim.Result }

func (e *EndedError) Error() string { return e.Property + ": " + e.Message }

// StartStepped starts a run that lasts until Close, or the end of ctx.
func (p *Package) StartStepped(ctx context.Context, spec Spec) (*Stepped, error) {
	if p.runner.sandbox != nil {
		return nil, errors.New("a stepped run cannot be sandboxed")
	}
	cmd, err := p.child(ctx, spec)
	if err != nil {
		return nil, err
	}
	reader, writer, err := privatePipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = writer.Close() }()
	s := &Stepped{pkg: p, cmd: cmd, pipe: reader, records: bufio.NewScanner(reader), output: &headAndTail{limit: defaultOutputKept}}
	s.records.Buffer(nil, maxResultSize)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = s.output, s.output, []*os.File{writer}
	if s.requests, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return s, nil
}

// Exchange sends a request, and decodes the answer into reply. Whatever the
// solution does to end the run is an *EndedError.
func (s *Stepped) Exchange(request, reply any) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	deadline := time.AfterFunc(maxExchangeTime, func() { _ = s.cmd.Process.Kill() })
	_, _ = s.requests.Write(append(text, '\n')) // if the run has ended, its record says why
	var record sim.StepRecord
	answered := s.records.Scan() && json.Unmarshal(s.records.Bytes(), &record) == nil
	inTime := deadline.Stop()
	switch {
	case answered && record.Reply != nil:
		return json.Unmarshal(record.Reply, reply)
	case answered && record.Result != nil:
		return &EndedError{*record.Result}
	}

	s.Close()
	process := &endedProcess{state: s.cmd.ProcessState, output: s.output.String()}
	if !inTime {
		process.limit = &LimitError{"real time", fmt.Sprintf(
			"the run did not answer within %v of real time. Does it wait for a file, a socket or a process?", maxExchangeTime)}
	}
	return &EndedError{s.pkg.explainDeath(process)}
}

// Close ends the run. It may be called more than once.
func (s *Stepped) Close() {
	if s.cmd.ProcessState == nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait() // it reports the kill
		_ = s.pipe.Close()
		_ = os.RemoveAll(s.cmd.Dir)
	}
}
