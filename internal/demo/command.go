package demo

import (
	"errors"
	"fmt"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// A Command is what a presenter asks of a session.
type Command struct {
	// Op is one of the cases in [Session.Do].
	Op string `json:"op"`

	Action  *scene.Action `json:"action,omitempty"`  // for "act"
	To      scene.Millis  `json:"to,omitempty"`      // for "seek"
	Speed   float64       `json:"speed,omitempty"`   // for "speed"
	Setup   *scene.Setup  `json:"setup,omitempty"`   // for "new"
	Lesson  string        `json:"lesson,omitempty"`  // for "lesson"
	RuleOff string        `json:"ruleOff,omitempty"` // for "lesson"
}

// A MalformedError is a command that would be wrong in any state of a session.
type MalformedError struct{ error }

func (c Command) check() error {
	switch {
	case c.Op == "new" && c.Setup == nil:
		return errors.New(`the command "new" needs a setup`)
	case c.Op == "new":
		return c.Setup.Check()
	case c.Op == "act" && c.Action == nil:
		return errors.New(`the command "act" needs an action`)
	case c.Op == "act":
		return c.Action.Check()
	case c.Op == "lesson" && c.Lesson == "" && c.RuleOff == "":
		return errors.New(`the command "lesson" needs a lesson's name`)
	case c.Op == "speed" && (c.Speed < minSpeed || c.Speed > maxSpeed):
		return fmt.Errorf("the speed is from %v to %v, not %v", minSpeed, maxSpeed, c.Speed)
	case c.Op == "seek" && c.To < 0:
		return fmt.Errorf("there is no time %d", c.To)
	}
	return nil
}

// Do carries out a command. An error says why it changed nothing.
func (s *Session) Do(command Command) error {
	if err := command.check(); err != nil {
		return &MalformedError{err}
	}
	switch command.Op {
	case "new":
		return s.Open(scene.NewRecording(*command.Setup))
	case "lesson":
		recording, err := s.course.Perform(s.ctx, command.Lesson, command.RuleOff)
		if err != nil {
			return err
		}
		return s.Open(recording)
	case "act":
		return s.change(func() error { return s.act(*command.Action) })
	case "play":
		return s.change(func() error { s.play(scene.MaxTime, s.speed); return nil })
	case "pause":
		return s.change(func() error { s.rate = 0; return nil })
	case "speed":
		return s.change(func() error { s.setSpeed(command.Speed); return nil })
	case "step":
		return s.change(func() error { s.rate = 0; return s.timeline.step(s.ctx) })
	case "back":
		return s.change(func() error { return s.scrub(s.timeline.frame.Before) })
	case "seek":
		return s.change(func() error { return s.scrub(command.To) })
	case "next":
		return s.change(s.nextScene)
	case "previous":
		return s.change(s.previousScene)
	}
	return &MalformedError{fmt.Errorf("there is no command %.20q", command.Op)}
}

func (s *Session) act(action scene.Action) error {
	if err := s.timeline.act(s.ctx, action); err != nil {
		return err
	}
	s.strayed, s.notice = true, ""
	if s.rate != 0 { // the scene that was playing has lost its end
		s.stopAt, s.rate = scene.MaxTime, s.speed
	}
	return nil
}

func (s *Session) setSpeed(speed float64) {
	if s.speed = speed; s.rate != 0 {
		s.play(s.stopAt, speed)
	}
}

// scrub pauses at about time t. It may be off by a pixel or two of the slider.
func (s *Session) scrub(t scene.Millis) error {
	end := s.timeline.recording.End
	s.rate = 0
	return s.timeline.seek(s.ctx, min(t-t%scene.Tick, end), end/500)
}

// nextScene plays on to the end of a caption, or jumps there if it is playing already.
func (s *Session) nextScene() error {
	captions := s.script.Captions
	i := s.script.CaptionAt(s.timeline.now() + 1)
	switch {
	case len(captions) == 0:
		return errors.New("this recording has no scenes; choose a lesson")
	case s.strayed || s.timeline.now() > captions[len(captions)-1].Until:
		return s.endOfScene(s.scene)
	case i == len(captions):
		return errors.New("that was the last scene")
	case s.rate != 0:
		return s.endOfScene(i)
	}
	s.playScene(i)
	return nil
}

func (s *Session) previousScene() error {
	if len(s.script.Captions) == 0 {
		return errors.New("this recording has no scenes; choose a lesson")
	}
	return s.endOfScene(max(s.scene-1, 0))
}

func (s *Session) endOfScene(i int) error {
	if s.rate = 0; s.strayed {
		s.returnToScript()
	}
	return s.timeline.seek(s.ctx, s.script.Captions[i].Until, 0)
}
