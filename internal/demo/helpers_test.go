package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

var (
	opened  []*Course
	raftDir = sync.OnceValues(func() (string, error) { return filepath.Abs("../../raft") })
	// reference is shared, so that the tests build it once.
	reference = sync.OnceValues(func() (*Course, error) { return openCourse() })
)

func openCourse(switches ...Switch) (*Course, error) {
	dir, err := raftDir()
	if err != nil {
		return nil, err
	}
	course, err := OpenCourse(context.Background(), dir, switches, nil)
	if err == nil {
		opened = append(opened, course)
	}
	return course, err
}

func TestMain(m *testing.M) {
	// go test's cache knows nothing of the run's sources unless they are opened.
	for _, pattern := range []string{"stage/*.go", "../../raft/*.go"} {
		files, _ := filepath.Glob(pattern) // the patterns are sound
		for _, file := range files {
			_, _ = os.Stat(file)
		}
	}
	m.Run()
	for _, course := range opened {
		course.Close()
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// A lecturer drives a paused session as a page would.
type lecturer struct {
	*Session
	t testing.TB
}

func five() scene.Setup { return scene.Setup{Seed: 1, Servers: 5, Delay: scene.DefaultDelay} }

func newLecturer(t testing.TB, course *Course, setup scene.Setup) lecturer {
	t.Helper()
	l := lecturer{must(NewSession(context.Background(), course, scene.NewRecording(setup)))(t), t}
	t.Cleanup(l.Close)
	l.do(Command{Op: "pause"})
	return l
}

func (l lecturer) do(command Command) {
	l.t.Helper()
	if err := l.Do(command); err != nil {
		l.t.Fatalf("%s %+v: %v", command.Op, command.Action, err)
	}
}

func (l lecturer) act(actions ...scene.Action) {
	l.t.Helper()
	for _, action := range actions {
		l.do(Command{Op: "act", Action: &action})
	}
}

// shown returns what a page has been sent.
func (l lecturer) shown() (state State) {
	l.t.Helper()
	if err := json.Unmarshal(must(l.audience.current().json())(l.t), &state); err != nil {
		l.t.Fatal(err)
	}
	return state
}

func (l lecturer) frame() *scene.Frame { return l.shown().Frame }

// wait lets time pass without the real clock.
func (l lecturer) wait(d scene.Millis) {
	l.t.Helper()
	if err := l.change(func() error { return l.timeline.runTo(l.ctx, l.timeline.now()+d) }); err != nil {
		l.t.Fatal(err)
	}
}

func (l lecturer) until(what string, holds func(*scene.Frame) bool) *scene.Frame {
	l.t.Helper()
	for deadline := l.frame().Time + 10_000; ; l.do(Command{Op: "step"}) {
		state := l.shown()
		if holds(state.Frame) {
			return state.Frame
		}
		if state.Frame.Time > deadline || state.Failure != "" {
			l.t.Fatalf("waited in vain for %s. %s\n%s", what, state.Failure, describe(state.Frame))
		}
	}
}

// elect makes S1 the leader of a cluster that has just started.
func (l lecturer) elect() {
	l.t.Helper()
	l.act(scene.Action{Do: scene.Timeout, Server: 1})
	l.until("S1 to lead", func(f *scene.Frame) bool { return f.Leader().ID == 1 })
	l.wait(50)
}

func write(server int, value string) scene.Action {
	return scene.Action{Do: scene.Write, Server: server, Key: "x", Value: value}
}

func describe(f *scene.Frame) string {
	var text strings.Builder
	_ = printFrame(&text, f, scene.Setup{}) // a Builder does not fail
	return text.String()
}

// stores lists the stores of the servers that run, as in "S1 x=1; S3 x=1".
func stores(f *scene.Frame) string {
	var all []string
	for _, s := range f.Servers {
		text := s.Name
		for _, pair := range s.Store {
			text += fmt.Sprintf(" %s=%s", pair.Key, pair.Value)
		}
		if s.Role != scene.Down {
			all = append(all, text)
		}
	}
	return strings.Join(all, "; ")
}

func everyStoreHas(f *scene.Frame, pairs ...scene.Pair) bool {
	return !slices.ContainsFunc(f.Servers, func(s scene.Server) bool { return s.Role != scene.Down && !slices.Equal(s.Store, pairs) })
}

func latest(f *scene.Frame) scene.Operation { return f.Operations[len(f.Operations)-1] }

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %q, want one that says %q", err, words)
	}
}
