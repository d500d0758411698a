package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// Speeds are in simulated seconds a real second.
const (
	DefaultSpeed = 0.05
	minSpeed     = 0.005
	maxSpeed     = 200
)

const (
	// framePeriod is the least real time between frames. The page moves smoothly in between.
	framePeriod = 33 * time.Millisecond
	// longestScene is how long a lesson's scene may play before it is sped up.
	longestScene = 9 * time.Second
	maxMarks     = 200
)

// A State is all that a page shows.
type State struct {
	Frame *scene.Frame `json:"frame"`
	Setup scene.Setup  `json:"setup"`
	Title string       `json:"title,omitempty"`
	// Caption is that of scene number Scene, from 1. It is empty off the script.
	Caption scene.Caption `json:"caption,omitzero"`
	Scene   int           `json:"scene"`
	Scenes  int           `json:"scenes"`

	End   scene.Millis   `json:"end"`
	Marks []scene.Millis `json:"marks,omitempty"` // the times of the latest actions
	Speed float64        `json:"speed"`
	Rate  float64        `json:"rate"` // at which time passes just now; 0 while paused

	Notice  string `json:"notice,omitempty"`  // about the recording as a whole
	Failure string `json:"failure,omitempty"` // that stops time from going on
}

// A Session is the one cluster that a presenter controls and all viewers see. It
// is safe for concurrent use.
type Session struct {
	course *Course
	ctx    context.Context // bounds its runs
	stop   context.CancelFunc
	clock  sync.WaitGroup
	wake   chan struct{} // has the clock look again

	mu       sync.Mutex
	timeline *timeline
	// script is the recording as it was opened. The clicker returns to it after
	// the presenter has strayed.
	script  scene.Recording
	strayed bool
	scene   int // the index of the caption last shown

	speed    float64
	rate     float64
	stopAt   scene.Millis
	playedAt time.Time // the real time that the present frame stands for
	notice   string
	failure  string

	audience audience
}

// NewSession opens a recording. One that is empty plays as soon as anyone watches.
func NewSession(ctx context.Context, course *Course, recording scene.Recording) (*Session, error) {
	s := &Session{course: course, speed: DefaultSpeed, wake: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(ctx)
	if err := s.Open(recording); err != nil {
		s.stop()
		return nil, err
	}
	s.clock.Go(s.keepTime)
	return s, nil
}

// Close ends the session's runs.
func (s *Session) Close() {
	s.stop()
	s.clock.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeline.close()
}

// Recording returns the path that the session is on.
func (s *Session) Recording() scene.Recording {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.timeline.recording
}

// Open replaces the session's recording. After an error the old one is still there.
func (s *Session) Open(recording scene.Recording) error {
	if _, err := s.course.Build(recording.Setup); err != nil {
		return err
	}
	return s.change(func() error {
		s.script, s.scene, s.notice = recording, 0, ""
		s.returnToScript()
		if recording.Fingerprint != "" {
			// A failure on the way shows again when the presenter gets there.
			if s.timeline.runTo(s.ctx, recording.End) != nil || s.timeline.recording.Fingerprint != recording.Fingerprint {
				s.notice = "This recording was made with other code, so the same actions now lead elsewhere."
			}
			s.timeline.frame = blank
		}
		if err := s.timeline.runTo(s.ctx, 0); err != nil {
			return err
		}
		switch {
		case len(recording.Captions) > 0:
			s.playScene(0)
		case recording.End == 0:
			s.play(scene.MaxTime, s.speed)
		}
		return nil
	})
}

func (s *Session) returnToScript() {
	if s.timeline != nil {
		s.timeline.close()
	}
	s.timeline, s.strayed, s.rate = newTimeline(s.course, s.script), false, 0
}

// change runs f under the lock and shows the result. A failure of the Raft is
// part of that result, and no error.
func (s *Session) change(f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	timeline, frame := s.timeline, (*scene.Frame)(nil)
	if timeline != nil {
		frame = timeline.frame
	}
	err := f()
	if failure, ok := errors.AsType[*Failure](err); ok {
		s.failure, s.rate, err = failure.Report, 0, nil
	} else if s.timeline != timeline || s.timeline.frame != frame {
		s.failure = ""
	}
	s.audience.show(s.state())
	return err
}

func (s *Session) state() *State {
	r := &s.timeline.recording
	state := &State{
		Frame: s.timeline.frame, Setup: r.Setup, Title: r.Title, Scenes: len(s.script.Captions),
		End: r.End, Marks: marks(r.Actions), Speed: s.speed, Rate: s.rate, Notice: s.notice, Failure: s.failure,
	}
	if i := r.CaptionAt(s.timeline.now()); i < len(r.Captions) {
		s.scene, state.Caption = i, r.Captions[i]
	}
	state.Scene = min(s.scene+1, state.Scenes)
	return state
}

func marks(actions []scene.Action) (times []scene.Millis) {
	for _, action := range actions[max(len(actions)-maxMarks, 0):] {
		times = append(times, action.At)
	}
	return slices.Compact(times)
}

func (s *Session) play(until scene.Millis, rate float64) {
	if s.timeline.now() < until {
		s.stopAt, s.rate, s.playedAt = until, rate, time.Now()
		s.wakeClock()
	}
}

func (s *Session) playScene(i int) {
	until := s.script.Captions[i].Until
	s.play(until, max(s.speed, float64((until-s.timeline.now()).Duration())/float64(longestScene)))
}

func (s *Session) wakeClock() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// keepTime moves the present on while the session plays and anyone watches.
func (s *Session) keepTime() {
	for {
		var due <-chan time.Time
		if wait, playing := s.untilNextFrame(); playing {
			due = time.After(wait)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-s.wake:
		case <-due:
			_ = s.change(s.advance) // advance leaves no error but a Failure
		}
	}
}

func (s *Session) untilNextFrame() (wait time.Duration, playing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rate == 0 || s.audience.empty() {
		return 0, false
	}
	return time.Until(s.playedAt.Add(s.period())), true
}

// stride is how far one frame is from the next.
func (s *Session) stride() scene.Millis {
	ticks := scene.Millis(s.rate*float64(framePeriod)/float64(scene.Tick.Duration())) + 1
	return ticks * scene.Tick
}

func (s *Session) period() time.Duration {
	return time.Duration(float64(s.stride().Duration()) / s.rate)
}

func (s *Session) advance() error {
	if s.rate == 0 {
		return nil
	}
	// Time that was lost to a slow run, or to an empty room, is not made up.
	if s.playedAt = s.playedAt.Add(s.period()); time.Since(s.playedAt) > s.period() {
		s.playedAt = time.Now()
	}
	goal := min(s.timeline.now()+s.stride(), s.stopAt)
	if goal == s.stopAt {
		s.rate = 0
	}
	switch err := s.timeline.runTo(s.ctx, goal); {
	case err != nil:
		return &Failure{err.Error()}
	case goal == scene.MaxTime:
		return &Failure{fmt.Sprintf("A run ends after %v of simulated time.", scene.MaxTime.Duration().Round(time.Hour))}
	}
	return nil
}
