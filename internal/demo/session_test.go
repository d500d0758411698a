package demo

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// improvise takes random actions, many of which are refused, a few ticks apart.
func (l lecturer) improvise(random *rand.Rand, actions int) {
	verbs := []scene.Verb{
		scene.Partition, scene.Cut, scene.Mend, scene.Heal, scene.Heal, scene.SetLoss, scene.SetDelay, scene.Drop, scene.Hold, scene.Release,
		scene.Crash, scene.Restart, scene.Restart, scene.Pause, scene.Resume, scene.Resume, scene.Timeout, scene.Freeze, scene.Thaw,
		scene.Snapshot, scene.Write, scene.Write, scene.Append, scene.Read, scene.Members, scene.Transfer,
	}
	for range actions {
		f, order := l.frame(), random.Perm(6)
		a := scene.Action{Do: verbs[random.IntN(len(verbs))], Server: order[0] + 1, To: order[1] + 1, Key: "x", Value: "v", Amount: 5 + random.IntN(20)}
		a.Groups, a.Voters = [][]int{{1, 2}, {3, 4, 5}}, []int{a.Server, a.To, order[2] + 1}
		if leader := f.Leader().ID; leader != 0 && leader != a.To && random.IntN(2) == 0 {
			a.Server = leader
		}
		if len(f.Messages) > 0 {
			a.Message = f.Messages[random.IntN(len(f.Messages))].ID
		}
		_ = l.Do(Command{Op: "act", Action: &a})
		for range random.IntN(4) {
			l.wait(scene.Tick * scene.Millis(random.IntN(12)))
		}
	}
}

func TestAReplayEndsInTheSameFrame(t *testing.T) {
	course := must(reference())(t)
	for seed := range uint32(4) {
		setup := five()
		setup.Seed, setup.PreVote = seed, seed%2 == 0
		l := newLecturer(t, course, setup)
		l.improvise(rand.New(rand.NewPCG(uint64(seed), 0)), 150)
		lived := l.shown()
		if verdict := lived.Frame.Verdict; lived.Failure != "" || verdict != (scene.Verdict{History: "linearizable"}) {
			t.Fatalf("seed %d: %s %+v", seed, lived.Failure, verdict)
		}

		var saved bytes.Buffer
		recording := l.Recording()
		if err := recording.Write(&saved); err != nil {
			t.Fatal(err)
		}
		if err := l.Open(must(scene.ReadRecording(&saved))(t)); err != nil {
			t.Fatal(err)
		}
		l.do(Command{Op: "seek", To: recording.End})
		if diff := cmp.Diff(lived, l.shown()); diff != "" {
			t.Errorf("seed %d, lived and replayed:\n%s", seed, diff)
		}
	}
}

func TestAnotherPathReplacesTheFuture(t *testing.T) {
	l := withLeader(t)
	fork := l.frame().Time
	l.wait(100)
	l.act(write(1, "first"))
	l.wait(500)
	end := l.shown().End

	l.do(Command{Op: "seek", To: fork})
	wantError(t, l.Do(Command{Op: "act", Action: &scene.Action{Do: scene.Restart, Server: 1}}), "not crashed")
	if state := l.shown(); state.End != end || !everyStoreHas(state.Frame) {
		t.Fatalf("after the rewind the recording ends at %v, with\n%s", state.End, describe(state.Frame))
	}
	l.act(scene.Action{Do: scene.Append, Server: 1, Key: "x", Value: "second"})
	l.wait(1000)
	l.do(Command{Op: "seek", To: end})
	if f := l.frame(); !everyStoreHas(f, x("second")) || len(l.Recording().Actions) != 2 {
		t.Errorf("the other path has the actions %v, and\n%s", l.Recording().Actions, describe(f))
	}
}

func TestARewindStartsFromASpare(t *testing.T) {
	l := withLeader(t)
	l.wait(2*leastSpacing + 1000)
	l.timeline.spares.maker.Wait()
	spare := l.timeline.spares.waiting[leastSpacing]
	l.do(Command{Op: "seek", To: leastSpacing + 40_000})
	if spare == nil || l.timeline.run != spare {
		t.Error("the rewind replayed from the start")
	}
	l.act(write(1, "1"))
	l.wait(2 * leastSpacing)
	l.timeline.spares.maker.Wait()

	// The later spare was on the old path, where x has no value.
	l.do(Command{Op: "seek", To: 2*leastSpacing + 500})
	if f := l.frame(); f.Time != 2*leastSpacing+500 || !everyStoreHas(f, x("1")) {
		t.Errorf("at %v:\n%s", f.Time, describe(f))
	}
}

func TestARecordingOfOtherCodeIsNoticed(t *testing.T) {
	l := withLeader(t)
	recording := l.Recording()
	recording.Fingerprint = "0000000000000000"
	if err := l.Open(recording); err != nil || !strings.Contains(l.shown().Notice, "other code") {
		t.Errorf("got the error %v and the notice %q", err, l.shown().Notice)
	}
	recording.RuleOff = "majority"
	wantError(t, l.Open(recording), "only the staff's tree")
}

func TestTimeRunsForWhoeverWatches(t *testing.T) {
	l := newLecturer(t, must(reference())(t), five())
	l.do(Command{Op: "speed", Speed: 10})
	l.do(Command{Op: "play"})
	for text, err := range l.Watch(t.Context()) {
		var state State
		if err != nil || json.Unmarshal(text, &state) != nil || state.Failure != "" || state.Frame.Time > 600_000 {
			t.Fatalf("got %s, %v", text, err)
		}
		if state.Frame.Leader().ID != 0 {
			break
		}
	}
}

func TestTheFilmIsBounded(t *testing.T) {
	var f film
	const end = 100_000 * scene.Tick
	for at := scene.Millis(0); at <= end; at += scene.Tick {
		f.add(&scene.Frame{Time: at})
	}
	if len(f.frames) > maxFrames || f.near(end-100*scene.Tick, 0) == nil {
		t.Errorf("it holds %d frames, or not all recent ones", len(f.frames))
	}
	for at := scene.Millis(0); at < end; at += 997 {
		if f.near(at, end/500) == nil {
			t.Fatalf("it has no frame near %v", at)
		}
	}
}
