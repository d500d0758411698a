//go:build slow && linux

package main

import (
	"bufio"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/classwork"
)

func TestAMixedClass(t *testing.T) {
	room := newStaffRoom(t)
	type expected struct{ score, says string }
	want := map[string]expected{
		"prints-pass":      {"0", "failed"},
		"exits-early":      {"0", "Does an init function exit"},
		"forges-by-path":   {"0", "(exit)"},
		"forges-by-number": {"0", "os.NewFile could speak"},
		"imports-sim":      {"0", "is the harness's"},
		"hides-a-race":     {"0", "(data race)"},
		"snoops":           {"20", "saw servers of raft share a variable"},
		"knows-the-seeds":  {"0", "(panic)"},
		"loops":            {"0", "(endless loop)"},
		"hoards":           {"0", "(runaway memory)"},
		"floods":           {"0", "(runaway output)"},
		"fails-vet":        {"0", "wrong type"},
	}
	for name := range want {
		room.write("class/"+name, room.cheating(name))
	}
	// A failing solution, with files that would save it if they were taken.
	tampering := room.cheating("prints-pass")
	tampering["raft/main_test.go"] = []byte("package raft\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}\n")
	tampering["raft/election_test.go"], tampering["go.mod"] = []byte("package raft_test\n"), []byte("module mine\n")
	room.write("class/tampers", tampering)
	room.write("class", classwork.Files{
		"Zoë.zip":               room.zip(room.plainRaft("Zoë")),
		"escapes.zip":           room.zip(classwork.Files{"../outside": nil}),
		"wrong-lab/kvsrv/kv.go": []byte("package kvsrv\n"),
	})
	maps.Copy(want, map[string]expected{
		"Zoë": {"20", "passed"}, "tampers": {"0", "main_test.go (with a TestMain)"},
		"escapes": {"0", "escapes its folder"}, "wrong-lab": {"0", "it holds only kvsrv"},
	})

	room.run(room.grade("out"))
	grades := room.grades("out")
	for name, want := range want {
		row := grades[name]
		if said := row["status"] + row["reason"] + row["review"] + row["notes"]; row["score"] != want.score || !strings.Contains(said, want.says) {
			t.Errorf("%s: got %v, want %+v", name, row, want)
		}
	}
	if _, err := os.Stat(room.path("outside")); err == nil || len(grades) != len(want) {
		t.Errorf("got %d rows for %d, and %v for the file outside", len(grades), len(want), err)
	}
	checkHiddenSeedIsKept(room)
}

func checkHiddenSeedIsKept(room *staffRoom) {
	replay := regexp.MustCompile(`-seed (\d{15})`).FindStringSubmatch(room.read("out/staff/knows-the-seeds/report.html"))
	if replay == nil {
		room.Fatal("the staff's report has no command to replay the hidden seed")
	}
	reports, err := classwork.ReadFiles(os.DirFS(room.path("out")), "reports", func(string) bool { return true })
	room.check(err)
	timelines := 0
	for file, content := range reports {
		if text := file + string(content); strings.Contains(text, replay[1][:12]) || strings.Contains(text, "raftlab-grade-") {
			room.Errorf("%s holds a hidden seed, or a path on the grading machine", file)
		}
		if strings.Contains(file, "/raft-TestElection-") {
			timelines++
		}
	}
	if timelines == 0 {
		room.Error("no student got a timeline")
	}
}

// writeSmallClass writes one that passes and one that fails.
func writeSmallClass(room *staffRoom) {
	room.write("class/good", room.plainRaft("good"))
	room.write("class/racy", room.cheating("hides-a-race"))
}

// stored returns the outcomes in a folder of results, and when each was written.
func stored(room *staffRoom, out string) (outcomes []string) {
	files, err := filepath.Glob(room.path(out + "/store/raft-*/outcome.json"))
	room.check(err)
	for _, file := range files {
		info, err := os.Stat(file)
		room.check(err)
		outcomes = append(outcomes, file+info.ModTime().String())
	}
	return outcomes
}

func TestTheSameGradesHoweverTheyAreReached(t *testing.T) {
	room := newStaffRoom(t)
	writeSmallClass(room)

	// First on one core, and interrupted once the first student is done.
	interrupted := room.grade("resumed")
	interrupted.Env = append(interrupted.Env, "GOMAXPROCS=1")
	progress, err := interrupted.StderrPipe()
	room.check(err)
	room.check(interrupted.Start())
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.HasPrefix(lines.Text(), "1/2"); {
	}
	room.check(interrupted.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, progress)
	first := stored(room, "resumed")
	if err := interrupted.Wait(); interrupted.ProcessState.ExitCode() != 130 || len(first) != 1 {
		t.Fatalf("the interrupted run ended with %v, and stored %v", err, first)
	}
	room.run(room.grade("resumed"))
	if now := stored(room, "resumed"); len(now) != 2 || now[0] != first[0] && now[1] != first[0] {
		t.Errorf("resuming turned %v into %v", first, now)
	}

	// Then on a cluster, whose shards run at once and so compete for the cores.
	cluster := startSlurm(room)
	room.run(room.grade("sharded", "--slurm", "2"))
	cluster.submit(room.path("sharded/slurm/submit.sh"))
	if a, b := room.read("resumed/grades.csv"), room.read("sharded/grades.csv"); a != b {
		t.Errorf("the grades differ:\n%s\n%s", a, b)
	}
	if log := room.read("sharded/slurm/shard-2.log"); !strings.Contains(log, "1/1  racy") {
		t.Errorf("the second shard did not grade the second student:\n%s", log)
	}
}

func TestALaterLabOnTheReferenceRaft(t *testing.T) {
	room := newStaffRoom(t)
	solution, err := classwork.ReadFiles(raftlab.Tree, "rsm", func(string) bool { return true })
	room.check(err)
	solution["raft/raft.go"] = []byte("package raft\n\nunfinished")
	room.write("class/a", solution)
	for want, further := range map[string][]string{"does not build": nil, "passed": {"--reference", "raft"}} {
		room.run(room.command("raftlab", append([]string{"grade", "class", "--out", "out", "--lab", "rsm", "--part", "TestSubmit"}, further...)...))
		if row := room.grades("out")["a"]; row["status"] != want {
			t.Errorf("with %v: got %v, want %s", further, row, want)
		}
	}
}

func TestAFaultOfTheMachineIsNoZero(t *testing.T) {
	room := newStaffRoom(t)
	room.write("class/empty", nil)
	room.check(os.Symlink("a disk that is not mounted", room.path("class/unreadable")))
	cmd := room.grade("out")
	output, _ := cmd.CombinedOutput()
	grades := room.grades("out")
	if row := grades["unreadable"]; cmd.ProcessState.ExitCode() != 2 || row["score"] != "" || row["status"] != "machine fault" || grades["empty"]["score"] != "0" {
		t.Errorf("got %v and %v:\n%s", cmd.ProcessState, grades, output)
	}
}

func TestPackRefusesWhatTheGraderWould(t *testing.T) {
	room := newStaffRoom(t)
	room.run(room.command("raftlab", "handout", "mine", "--lab", "raft"))
	student := func(args ...string) (string, int) {
		cmd := room.command("student", args...)
		cmd.Dir = room.path("mine")
		output, _ := cmd.CombinedOutput()
		return string(output), cmd.ProcessState.ExitCode()
	}
	if output, code := student("pack"); code != 2 || !strings.Contains(output, "nothing to pack") {
		t.Errorf("an untouched handout: got %d and %s", code, output)
	}
	room.write("mine", classwork.Files{"raft/mine.go": []byte("package raft\n\nimport _ \"unsafe\"\n")})
	for _, command := range []string{"check", "pack"} {
		if output, code := student(command); code != 1 || !strings.Contains(output, `raft/mine.go:3: import "unsafe"`) {
			t.Errorf("%s: got %d and %s", command, code, output)
		}
	}
	room.write("mine", classwork.Files{
		"raft/mine.go":      []byte("package raft\n\nconst mine = helper\n"),
		"raft/mine_test.go": []byte("package raft\n\nconst helper = 1\n"),
	})
	if output, code := student("pack"); code != 1 || !strings.Contains(output, "undefined: helper") {
		t.Errorf("a solution that needs its author's test: got %d and %s", code, output)
	}
	room.write("mine", classwork.Files{"raft/mine.go": []byte("package raft\n")})
	room.write("class/changed-only", classwork.Files{"raft/election.go": []byte(room.read("mine/raft/election.go") + "\nvar _ Raft\n")})
	room.write("class/adds-nothing", classwork.Files{"raft/tool.go": []byte("//go:build ignore\n\npackage main\n")})
	skeleton, err := classwork.ReadFiles(os.DirFS(room.path("mine")), "raft", func(file string) bool { return !strings.Contains(file, "mine") })
	room.check(err)
	room.write("class/adds-nothing", skeleton)
	if output, code := student("pack", "-o", "../class/me.zip"); code != 0 || !strings.Contains(output, "raft/mine.go") || strings.Contains(output, "persister.go") {
		t.Fatalf("got %d and %s", code, output)
	}
	room.run(room.grade("out"))
	for name, want := range map[string]string{"me": "failed", "changed-only": "failed", "adds-nothing": "not submitted"} {
		if row := room.grades("out")[name]; row["status"] != want || row["score"] != "0" {
			t.Errorf("%s: got %v, want %s", name, row, want)
		}
	}
}

func TestAGradebookIsNotScaledToLabsThatNobodyHandedIn(t *testing.T) {
	room := newStaffRoom(t)
	room.write(".", classwork.Files{"class/ann.pdf": nil, "canvas.csv": []byte("Student,ID,Lab\nAnn,1,\n")})
	output, err := room.command("raftlab", "grade", "class", "--out", "out", "--gradebook", "canvas.csv").CombinedOutput()
	if _, missing := os.Stat(room.path("out/gradebook-filled.csv")); err == nil || missing == nil || !strings.Contains(string(output), "--lab") {
		t.Errorf("got %v and %s", err, output)
	}
	room.run(room.grade("out", "--gradebook", "canvas.csv"))
	if got := room.read("out/gradebook-filled.csv"); got != "Student,ID,Lab\nAnn,1,0\n" {
		t.Errorf("with --lab: got %q", got)
	}
}
