package demo

import (
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// withLeader returns five servers led by S1.
func withLeader(t *testing.T) lecturer {
	t.Helper()
	l := newLecturer(t, must(reference())(t), five())
	l.elect()
	return l
}

func TestALinkCutInOneDirection(t *testing.T) {
	l := withLeader(t)
	l.act(scene.Action{Do: scene.Cut, Server: 2, To: 1, OneWay: true}, scene.Action{Do: scene.Crash, Server: 4},
		scene.Action{Do: scene.Crash, Server: 5}, write(1, "1"))
	l.wait(300)
	f := l.frame()
	if f.Server(2).LastIndex() != 1 || latest(f).Outcome != scene.Waiting || !strings.Contains(f.Answers[0].Text, "has not had their replies") {
		t.Fatalf("S2 should get the entry and S1 no reply, but the answers are %v and\n%s", f.Answers, describe(f))
	}
	l.act(scene.Action{Do: scene.Mend, Server: 1, To: 2})
	l.until("the write to commit", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
}

func TestOneMessageHeldOrDropped(t *testing.T) {
	for _, ending := range []scene.Verb{scene.Release, scene.Drop} {
		l := newLecturer(t, must(reference())(t), scene.Setup{Seed: 1, Servers: 2, Delay: scene.DefaultDelay})
		l.act(scene.Action{Do: scene.Timeout, Server: 1})
		request := l.until("a request", func(f *scene.Frame) bool { return len(f.Messages) > 0 }).Messages[0]
		l.act(scene.Action{Do: scene.Hold, Message: request.ID})
		l.wait(100)
		if f := l.frame(); !f.Messages[0].Held || f.Server(2).Term != 0 {
			t.Fatalf("the held request is %+v, and\n%s", f.Messages[0], describe(f))
		}
		l.act(scene.Action{Do: ending, Message: request.ID})
		l.wait(100)
		if f := l.frame(); (f.Leader().ID == 1) != (ending == scene.Release) {
			t.Errorf("after %q:\n%s", ending, describe(f))
		}
		wantError(t, l.Do(Command{Op: "act", Action: &scene.Action{Do: scene.Drop, Message: request.ID}}), "no longer on its way")
	}
}

func TestAPausedLeaderIsReplaced(t *testing.T) {
	l := withLeader(t)
	l.act(scene.Action{Do: scene.Pause, Server: 1})
	l.until("another leader", func(f *scene.Frame) bool { return f.Leader().ID > 1 && f.Server(1).Role == scene.Leader })
	l.wait(60_000)
	l.act(scene.Action{Do: scene.Resume, Server: 1})
	if len(l.frame().Messages) == 0 {
		t.Error("no request waited for S1")
	}
	l.until("S1 to step down", func(f *scene.Frame) bool { return f.Server(1).Role == scene.Follower })
}

func TestMembershipFromOneServerToNineAndBack(t *testing.T) {
	l := newLecturer(t, must(reference())(t), scene.Setup{Seed: 1, Servers: 1, Delay: scene.DefaultDelay})
	l.elect()
	for i, voters := range [][]int{{1, 2, 3, 4, 5, 6, 7, 8, 9}, {9}, {2, 9}} {
		value := string(rune('a' + i))
		l.act(scene.Action{Do: scene.Members, Voters: voters})
		f := l.until("the change", func(f *scene.Frame) bool {
			leader := f.Leader()
			return slices.Equal(f.Config.Voters, voters) && len(f.Servers) == len(voters) && leader.ID != 0 && leader.Log.Commit == leader.LastIndex()
		})
		l.act(write(f.Leader().ID, value))
		l.until("the write", func(f *scene.Frame) bool { return everyStoreHas(f, x(value)) })
	}
}

func TestAnActionThatMakesNoSenseIsRefusedAndNotRecorded(t *testing.T) {
	l := withLeader(t)
	l.act(scene.Action{Do: scene.Crash, Server: 2})
	before := l.Recording()
	for words, action := range map[string]scene.Action{
		"no server 7":            {Do: scene.Crash, Server: 7},
		"S2 has crashed":         write(2, "1"),
		"S3 has not crashed":     {Do: scene.Restart, Server: 3},
		"has no election timer":  {Do: scene.Timeout, Server: 1},
		"leads already":          {Do: scene.Transfer, Server: 1},
		"applied nothing":        {Do: scene.Snapshot, Server: 1},
		"no such action":         {Do: "explode"},
		"from 1 to 9, not -1":    {Do: scene.Crash, Server: -1},
		"names server 1 twice":   {Do: scene.Partition, Groups: [][]int{{1}, {1, 2}}},
		"from 0 to 100, not 101": {Do: scene.SetLoss, Amount: 101},
		"control character":      write(1, "\x1b[2J"),
	} {
		wantError(t, l.Do(Command{Op: "act", Action: &action}), words)
	}
	l.wait(0)
	if after := l.Recording(); len(after.Actions) != len(before.Actions) || after.Fingerprint != before.Fingerprint {
		t.Errorf("the recording went from %+v to %+v", before, after)
	}
}

func TestWhyAnEntryIsNotCommitted(t *testing.T) {
	course := must(reference())(t)
	for _, c := range []struct {
		lesson string
		scene  int
		want   string
	}{
		{"replication", 2, "It is on 1 of the 5 voters (S1), and a majority is 3."},
		{"replication", 4, "the news has not reached S2, S3, S4 and S5"},
		{"minority", 4, "another entry is committed at index 2"},
		{"figure-8", 4, "it is from term 2 and S1 leads term 4"},
		{"joint-consensus", 3, "It is on 1 of the 3 new voters (S1)"},
	} {
		l := newLecturer(t, course, five())
		l.do(Command{Op: "lesson", Lesson: c.lesson})
		for state := l.shown(); state.Scene < c.scene || state.Rate != 0; state = l.shown() {
			l.do(Command{Op: "next"})
		}
		if answers := l.frame().Answers; !slices.ContainsFunc(answers, func(a scene.Answer) bool { return strings.Contains(a.Text, c.want) }) {
			t.Errorf("in scene %d of %s the answers are %v, want %q", c.scene, c.lesson, answers, c.want)
		}
	}
}
