// Package lessons holds the classroom demo's lessons. Each is a script that acts
// on a real cluster, waits for what should follow, and words its captions from
// what it saw. Performing one yields an ordinary recording.
package lessons

import (
	"errors"
	"fmt"
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// A Lesson is a story told with a cluster.
type Lesson struct {
	Name  string      `json:"name"`
	Title string      `json:"title"`
	Setup scene.Setup `json:"-"`

	tell func(*script)
}

// All lists the lessons in the order of a course.
var All = []Lesson{
	{"piggy-bank", "Five friends and a piggy bank", scene.Setup{Servers: 5, Friends: true}, piggyBank},
	{"election", "A first election", scene.Setup{Servers: 5}, firstElection},
	{"split-vote", "A split vote", scene.Setup{Servers: 4}, splitVote},
	{"one-vote", "A vote outlives a crash", scene.Setup{Servers: 3}, oneVote},
	{"replication", "Replication", scene.Setup{Servers: 5}, replication},
	{"minority", "A leader in the minority", scene.Setup{Servers: 5}, minority},
	{"failures", "Two failures, then three", scene.Setup{Servers: 5}, failures},
	{"up-to-date", "Who may lead", scene.Setup{Servers: 3}, upToDate},
	{"figure-8", "Figure 8", scene.Setup{Servers: 5}, figure8},
	{"snapshot", "Catching up by snapshot", scene.Setup{Servers: 3}, catchUp},
	{"joint-consensus", "Joint consensus", scene.Setup{Servers: 3}, jointConsensus},
	{"stale-read", "A stale read", scene.Setup{Servers: 5}, staleRead},
	{"disruption", "A disruptive server", scene.Setup{Servers: 5}, disruption},
	{"pre-vote", "The same server, with pre-vote", scene.Setup{Servers: 5, PreVote: true}, disruption},
}

// Find returns the lesson of that name.
func Find(name string) (Lesson, error) {
	i := slices.IndexFunc(All, func(l Lesson) bool { return l.Name == name })
	if i < 0 {
		return Lesson{}, fmt.Errorf("there is no lesson %.40q; 'raftlab demo --list' names them", name)
	}
	return All[i], nil
}

// A Cluster answers the requests of one run, which has not begun.
type Cluster func(scene.Request) (*scene.Reply, error)

// An Unreached is why a lesson ended early: the Raft did not do what it waits for.
type Unreached struct{ Reason string }

func (u *Unreached) Error() string { return u.Reason }

// Perform tells the lesson with a cluster that begins as setup says. The recording
// is sound even with an error: it goes as far as the lesson got, and its last
// caption says what was in the way.
func (l Lesson) Perform(cluster Cluster, setup scene.Setup) (scene.Recording, error) {
	s := &script{Setup: setup, cluster: cluster, recording: scene.NewRecording(setup), frame: &scene.Frame{}}
	s.recording.Title = l.Title
	s.request(scene.Request{})
	l.tell(s)
	if s.err != nil {
		reason := "the run ends in a failure"
		if unreached, ok := errors.AsType[*Unreached](s.err); ok {
			reason = unreached.Reason
		}
		s.caption(fmt.Sprintf("With this Raft the lesson goes no further: %s.", reason))
	}
	return s.recording, s.err
}

// patience is how long a script waits for anything.
const patience scene.Millis = 10_000

// A script is a performance in progress. After its first error it does nothing,
// so that a lesson reads as straight prose.
type script struct {
	scene.Setup
	cluster   Cluster
	recording scene.Recording
	frame     *scene.Frame // the latest
	err       error
}

func (s *script) giveUp(format string, args ...any) {
	if s.err == nil {
		s.err = &Unreached{fmt.Sprintf(format, args...)}
	}
}

func (s *script) request(request scene.Request) {
	if s.err != nil {
		return
	}
	request.Setup = s.Setup
	reply, err := s.cluster(request)
	if err != nil {
		// Let the recording reach the failure, so that a replay shows it.
		s.err, s.recording.End = err, request.Until
		s.recording.Actions = append(s.recording.Actions, request.Actions...)
		return
	}
	s.frame, s.recording.End = reply.Frame, reply.Frame.Time
	if reply.Refusal != "" {
		s.giveUp("%s", reply.Refusal)
		return
	}
	s.recording.Actions = append(s.recording.Actions, request.Actions...)
}

// leaveCaption moves past the instant on which the last scene ended.
func (s *script) leaveCaption() {
	if captions := s.recording.Captions; len(captions) > 0 && captions[len(captions)-1].Until == s.frame.Time {
		s.wait(scene.Tick)
	}
}

// say ends a scene. The text is shown while the scene plays, and after it.
func (s *script) say(format string, args ...any) {
	s.leaveCaption()
	for s.err == nil && s.crowded() {
		s.wait(scene.Tick)
	}
	if s.err == nil {
		s.caption(fmt.Sprintf(format, args...))
	}
}

// crowded reports whether a message still hides its sender, and a tick more would
// deliver none.
func (s *script) crowded() (crowded bool) {
	for _, m := range s.frame.Messages {
		now := float64(s.frame.Time)
		if !m.Held && m.Arrives <= now+float64(scene.Tick) {
			return false
		}
		crowded = crowded || !m.Held && now-m.Sent < 0.4*(m.Arrives-m.Sent)
	}
	return crowded
}

func (s *script) caption(text string) {
	r := &s.recording
	if last := len(r.Captions) - 1; last >= 0 && r.Captions[last].Until == r.End {
		r.End += scene.Tick
	}
	r.Captions = append(r.Captions, scene.Caption{Until: r.End, Text: text})
}

func (s *script) do(action scene.Action) {
	s.leaveCaption()
	action.At = s.frame.Time
	s.request(scene.Request{Actions: []scene.Action{action}, Until: action.At})
}

func (s *script) wait(d scene.Millis) { s.request(scene.Request{Until: s.frame.Time + d}) }

// within runs until holds does, for at most limit, and reports whether it does.
func (s *script) within(limit scene.Millis, holds func() bool) bool {
	for deadline := s.frame.Time + limit; s.err == nil; {
		if holds() {
			return true
		}
		if s.frame.Time >= deadline {
			break
		}
		s.request(scene.Request{Until: deadline, Step: true})
	}
	return false
}

// until runs until holds does. what completes the sentence "It waited for ...".
func (s *script) until(what string, holds func() bool) {
	if !s.within(patience, holds) {
		s.giveUp("it waited %d seconds for %s", patience/1000, what)
	}
}
