package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// A timeline is a recording with a present moment, which can move both ways.
type timeline struct {
	course    *Course
	recording scene.Recording
	frame     *scene.Frame // of the present

	film   film
	spares *spares
	run    *run // nil, or at any time of the recording
}

// blank stands in until a run has shown its first frame, which a broken one never does.
var blank = &scene.Frame{Config: scene.Config{Voters: []int{}}}

// newTimeline returns one at time 0, whose first frame is yet to be fetched.
func newTimeline(course *Course, recording scene.Recording) *timeline {
	return &timeline{
		course: course, recording: recording, frame: blank,
		spares: &spares{course: course, waiting: map[scene.Millis]*run{}},
	}
}

func (l *timeline) close() {
	l.spares.close()
	l.replaceRun(nil)
}

func (l *timeline) now() scene.Millis { return l.frame.Time }

func (l *timeline) replaceRun(r *run) {
	if l.run != nil {
		l.run.close()
	}
	l.run = r
}

// approach picks the run that has the least to replay in order to reach t.
func (l *timeline) approach(ctx context.Context, t scene.Millis) error {
	var reached scene.Millis
	if l.run != nil && l.run.time > t {
		l.replaceRun(nil)
	}
	if l.run != nil {
		reached = l.run.time
	}
	// A run that is nearly there costs less than making a spare again.
	if spare := l.spares.take(reached+longestRequest, t); spare != nil {
		l.replaceRun(spare)
	}
	if l.run != nil {
		return nil
	}
	r, err := l.course.start(ctx, l.recording.Setup)
	l.replaceRun(r)
	return err
}

// show makes a run's reply the present.
func (l *timeline) show(ctx context.Context, reply *scene.Reply, err error) error {
	if err != nil {
		l.replaceRun(nil)
		return err
	}
	l.frame = reply.Frame
	l.film.add(l.frame)
	if l.now() >= l.recording.End {
		l.recording.End, l.recording.Fingerprint = l.now(), reply.Fingerprint
	}
	l.spares.keepUp(ctx, l.recording)
	return nil
}

// runTo brings a run, and the present, to exactly t. That may extend the recording.
func (l *timeline) runTo(ctx context.Context, t scene.Millis) error {
	if err := l.approach(ctx, t); err != nil {
		return err
	}
	reply, err := l.run.follow(&l.recording, t)
	return l.show(ctx, reply, err)
}

// seek moves the present to t, or at most tolerance before it if that saves a replay.
func (l *timeline) seek(ctx context.Context, t, tolerance scene.Millis) error {
	if frame := l.film.near(t, tolerance); frame != nil {
		l.frame = frame
		return nil
	}
	return l.runTo(ctx, t)
}

// catchUp brings a run to the present, if a seek has left it elsewhere.
func (l *timeline) catchUp(ctx context.Context) error {
	if l.run != nil && l.run.time == l.now() {
		return nil
	}
	return l.runTo(ctx, l.now())
}

// step moves on until something happens, for a second at most.
func (l *timeline) step(ctx context.Context) error {
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	reply, err := l.run.step(&l.recording, min(l.now()+1000, scene.MaxTime))
	return l.show(ctx, reply, err)
}

// act takes an action now. If the cluster accepts it, it replaces the recording's future.
func (l *timeline) act(ctx context.Context, action scene.Action) error {
	if err := l.catchUp(ctx); err != nil {
		return err
	}
	if l.run.taken >= scene.MaxActions {
		return fmt.Errorf("a recording holds at most %d actions; rewind, or start a new cluster", scene.MaxActions)
	}
	action.At = l.now()
	reply, err := l.run.exchange(scene.Request{Actions: []scene.Action{action}, Until: action.At})
	if err == nil && reply.Refusal != "" {
		return errors.New(reply.Refusal)
	}
	if err == nil {
		// Spares and exports still read the old slices.
		r := &l.recording
		r.Actions = append(slices.Clip(r.Actions[:l.run.taken]), action)
		r.Captions, r.End = r.Captions[:r.CaptionAt(action.At)], action.At
		l.run.taken++
		l.film.dropAfter(action.At)
		l.spares.dropAfter(action.At)
	}
	return l.show(ctx, reply, err)
}
