package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/sim/runner"
)

// longestRequest keeps each request well within a run's limits on work and real time.
const longestRequest scene.Millis = 30_000

// A Failure is the end of a run at the hands of the Raft: a panic, say, or an endless loop.
type Failure struct{ Report string }

func (f *Failure) Error() string { return f.Report }

// A run is a process that has followed a recording up to some time.
type run struct {
	process *runner.Stepped
	pkg     *runner.Package
	setup   scene.Setup
	time    scene.Millis
	taken   int // how many of the recording's actions
}

// start returns a run at time 0, which lasts at most as long as ctx.
func (c *Course) start(ctx context.Context, setup scene.Setup) (*run, error) {
	pkg, err := c.Build(setup)
	if err != nil {
		return nil, err
	}
	process, err := pkg.StartStepped(ctx, runner.Spec{
		Part: "TestDemo", Scenario: "Demo", Seed: uint64(setup.Seed),
		Env: []string{"GOGC=100"}, // a dozen of them may be waiting
	})
	if err != nil {
		return nil, err
	}
	return &run{process: process, pkg: pkg, setup: setup}, nil
}

func (r *run) close() { r.process.Close() }

// exchange makes one request. After an error the run is of no more use.
func (r *run) exchange(request scene.Request) (*scene.Reply, error) {
	request.Setup = r.setup
	reply := &scene.Reply{}
	err := r.process.Exchange(request, reply)
	if ended, ok := errors.AsType[*runner.EndedError](err); ok {
		return nil, &Failure{r.pkg.Shorten(strings.TrimSpace(fmt.Sprintf("The run has ended (%s).\n%s", ended.Property, ended.Message)))}
	}
	if err != nil {
		return nil, err
	}
	if reply.Frame == nil {
		return nil, errors.New("the run answered without a frame")
	}
	r.time = reply.Frame.Time
	return reply, nil
}

// follow takes the run along the recording to time t.
func (r *run) follow(recording *scene.Recording, t scene.Millis) (*scene.Reply, error) {
	var events []scene.Event
	for {
		until := min(t, r.time+longestRequest)
		due := recording.ActionsBy(until)
		reply, err := r.exchange(scene.Request{Actions: recording.Actions[r.taken:due], Until: until})
		if r.taken = due; err != nil {
			return nil, err
		}
		if events = append(events, reply.Events...); until == t {
			reply.Events = events
			return reply, nil
		}
	}
}

// step is follow, but stops as soon as something has happened.
func (r *run) step(recording *scene.Recording, latest scene.Millis) (*scene.Reply, error) {
	if r.taken < len(recording.Actions) {
		latest = min(latest, recording.Actions[r.taken].At)
	}
	reply, err := r.exchange(scene.Request{Until: min(latest, r.time+longestRequest), Step: true})
	if err != nil || recording.ActionsBy(r.time) == r.taken {
		return reply, err
	}
	events := reply.Events
	if reply, err = r.follow(recording, r.time); err == nil {
		reply.Events = append(events, reply.Events...)
	}
	return reply, err
}
