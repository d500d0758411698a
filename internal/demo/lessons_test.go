package demo

import (
	"regexp"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
)

func x(value string) scene.Pair { return scene.Pair{Key: "x", Value: value} }
func y(value string) scene.Pair { return scene.Pair{Key: "y", Value: value} }

// morals holds what each lesson's last frame must show, whatever its captions claim.
var morals = map[string]func(f *scene.Frame) bool{
	"piggy-bank": func(f *scene.Frame) bool { return everyStoreHas(f, scene.Pair{Key: "coins", Value: "+5+3-6"}) },
	"election":   func(f *scene.Frame) bool { return f.Leader().Term >= 2 && strings.Count(stores(f), "S") == 4 },
	"split-vote": func(f *scene.Frame) bool { return f.Leader().Term >= 2 },
	"one-vote": func(f *scene.Frame) bool {
		return f.Server(3).Role == scene.Candidate && strings.Contains(f.Server(2).Refusal, "has voted for S1")
	},
	"replication": func(f *scene.Frame) bool {
		return everyStoreHas(f, x("3"), y("2")) && f.Server(4).Role == scene.Follower
	},
	"minority":   func(f *scene.Frame) bool { return everyStoreHas(f, x("3")) && f.Operations[1].Outcome == scene.Lost },
	"failures":   func(f *scene.Frame) bool { return latest(f).Outcome == scene.Done && f.Leader().Store[0] == x("3") },
	"up-to-date": func(f *scene.Frame) bool { return f.Leader().ID == 3 && everyStoreHas(f, y("8")) },
	"figure-8":   func(f *scene.Frame) bool { return f.Leader().ID == 5 && everyStoreHas(f, x("3"), y("1")) },
	"snapshot": func(f *scene.Frame) bool {
		return f.Server(3).Compacted == 5 && everyStoreHas(f, x("5"), y("4"), scene.Pair{Key: "z", Value: "6"})
	},
	"joint-consensus": func(f *scene.Frame) bool { return stores(f) == "S1 x=3; S4 x=3; S5 x=3" },
	"stale-read":      func(f *scene.Frame) bool { return f.Verdict.History == "not linearizable" && latest(f).Result == "2" },
	"disruption":      func(f *scene.Frame) bool { return f.Leader().Term > 4 && latest(f).Outcome == scene.Refused },
	"pre-vote": func(f *scene.Frame) bool {
		return f.Leader().Term == 1 && everyStoreHas(f, x("2"))
	},
}

// checkMoral is for a session that shows the end of a lesson.
func checkMoral(t *testing.T, lesson string, state State) {
	t.Helper()
	f := state.Frame
	sound := f.Verdict.Broken == "" && (f.Verdict.History == "linearizable" || lesson == "stale-read")
	if strings.Contains(state.Caption.Text, "goes no further") || state.Scene != state.Scenes || !sound || !morals[lesson](f) {
		t.Errorf("the lesson ends in scene %d of %d, with %q and\n%s", state.Scene, state.Scenes, state.Caption.Text, describe(f))
	}
}

// sitThrough clicks through a lesson, and returns its last state.
func (l lecturer) sitThrough(lesson, ruleOff string) State {
	l.t.Helper()
	l.do(Command{Op: "lesson", Lesson: lesson, RuleOff: ruleOff})
	for l.Do(Command{Op: "next"}) == nil {
		if state := l.shown(); state.Failure != "" {
			l.t.Fatal(state.Failure)
		} else if state.Rate == 0 {
			l.t.Logf("%v: %s", state.Frame.Time, state.Caption.Text)
		}
	}
	return l.shown()
}

func TestEachLessonEndsAsItClaims(t *testing.T) {
	course := must(reference())(t)
	for _, lesson := range lessons.All {
		t.Run(lesson.Name, func(t *testing.T) {
			checkMoral(t, lesson.Name, newLecturer(t, course, five()).sitThrough(lesson.Name, ""))
		})
	}
}

func TestTheClickerReturnsToTheScript(t *testing.T) {
	l := newLecturer(t, must(reference())(t), five())
	end := l.sitThrough("replication", "")
	l.do(Command{Op: "previous"})
	before := l.shown()
	l.act(scene.Action{Do: scene.Crash, Server: 1})
	if strayed := l.shown(); strayed.Caption.Text != "" || strayed.Frame.Leader().ID != 0 {
		t.Fatalf("after straying, the caption is %q and\n%s", strayed.Caption.Text, describe(strayed.Frame))
	}
	l.do(Command{Op: "next"})
	if back := l.shown(); back.Caption != before.Caption || back.Frame.Leader().ID != 1 || back.End != end.End {
		t.Errorf("the clicker led to %q and\n%s", back.Caption.Text, describe(back.Frame))
	}
}

func TestARecordingWithNoCaptionsIsToldAnActionAtATime(t *testing.T) {
	recording := scene.NewRecording(five())
	recording.Actions = []scene.Action{{At: 0, Do: scene.Timeout, Server: 1}, {At: 500, Do: scene.Crash, Server: 1}}
	recording.End = 3 * longestRequest
	var text strings.Builder
	if err := must(reference())(t).Narrate(t.Context(), &text, recording, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`(?s)1/2 .*S1 wins term 1.*2/2 .*S1 crashes.*wins term`).MatchString(text.String()) {
		t.Errorf("the narration is\n%s", &text)
	}
}

func TestALessonInTheTerminal(t *testing.T) {
	course := must(reference())(t)
	recording := must(course.Perform(t.Context(), "minority", ""))(t)
	var text strings.Builder
	pauses := 0
	if err := course.Narrate(t.Context(), &text, recording, func() error { pauses++; return nil }); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"A leader in the minority", "1:x=1 (1:x=2)", "The network splits: S1 and S2 | S3, S4 and S5.", "x=2 at S1: lost"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the narration lacks %q:\n%s", want, &text)
		}
	}
	if pauses != len(recording.Captions)-1 {
		t.Errorf("it paused %d times between %d scenes", pauses, len(recording.Captions))
	}
}
