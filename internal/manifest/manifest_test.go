package manifest_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/manifest"
)

const course = `format = 1
extra_dir = "extra"

[handout]
files = ["labrpc/*.go"]

[[lab]]
name = "warmup"
dir = "labs/warmup"
title = "Warm-up"
text = "docs/warmup.md"
part = [{test = "TestEcho", title = "Echo", points = 5}]

[[lab]]
name = "raft"
dir = "raft"
title = "Raft"
text = "raft/README.md"
supplied = ["persister.go", "election_test.go"]
part = [
  {test = "TestElection", title = "Election", points = 20},
  {test = "TestSpeed", title = "Speed", points = 3, optional = true},
]

[[lab]]
name = "rsm"
dir = "rsm"
title = "State machine"
text = "rsm/README.md"
needs = ["raft"]
part = [{test = "TestSubmit", title = "Submit", points = 10}]

[[lab]]
name = "kv"
dir = "kv"
title = "Store"
text = "kv/README.md"
needs = ["rsm"]
part = [{test = "TestStore", title = "Store", points = 10}]
`

func parse(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestBadEditsNameTheirCause(t *testing.T) {
	for _, edit := range []struct{ from, to, want string }{
		{"format = 1", "", "must be format = 1"},
		{"format = 1", "format = 2\nnovelty = 1", "has format 2"},
		{"points = 20", "pionts = 20", `unknown key "lab.part.pionts"`},
		{"points = 20", `points = "20"`, `lab raft: part "TestElection" needs points`},
		{"points = 20", "points = 12.5", `lab raft: part "TestElection" needs points, as a whole number`},
		{", points = 20", "", `lab raft: part "TestElection" needs points`},
		{"optional = true", `optional = "yes"`, `"lab.part.optional"`},
		{"points = 20", "points = -1", `lab raft: part "TestElection": points is -1`},
		{`title = "Raft"`, `title = "Raft`, "line 17"},
		{`title = "Raft"`, "", "lab raft: title is missing"},
		{`name = "raft"`, `name = "My Raft"`, "lab number 2"},
		{`name = "kv"`, `name = "rsm"`, "lab rsm: it is listed twice"},
		{`dir = "kv"`, `dir = "raft/kv"`, "overlaps that of lab raft"},
		{`dir = "kv"`, `dir = "../kv"`, "inside the repository"},
		{`dir = "kv"`, "", "lab kv: dir is missing"},
		{`needs = ["raft"]`, `needs = ["kv"]`, `needs "kv", which is not a lab listed before it`},
		{"TestSpeed", "TestElection", `part "TestElection": it is listed twice`},
		{"TestSpeed", "Speed", "top-level Go test"},
		{"labrpc/*.go", "/etc/*", "handout.files"},
		{"labrpc/*.go", "labrpc/[", "syntax error in pattern"},
	} {
		_, err := manifest.Parse([]byte(strings.Replace(course, edit.from, edit.to, 1)))
		if err == nil || !strings.Contains(err.Error(), edit.want) {
			t.Errorf("%q changed to %q: got error %v, want one holding %q", edit.from, edit.to, err, edit.want)
		}
	}
}

func TestOtherSpellingsReadTheSame(t *testing.T) {
	want := parse(t, course)
	encoded, err := want.Encode()
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"saved on Windows": "\ufeff" + strings.ReplaceAll(course, "\n", "\r\n"),
		"encoded":          string(encoded),
	} {
		if diff := cmp.Diff(want, parse(t, text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSelectKeepsTeachingOrder(t *testing.T) {
	m := parse(t, course)
	labs, err := m.Select("kv", "./labs/warmup/", "kv")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"warmup", "kv"}, manifest.Names(labs)); diff != "" {
		t.Errorf("Select (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"raft", "rsm", "kv"}, manifest.Names(m.WithNeeds(labs[1:]))); diff != "" {
		t.Errorf("WithNeeds (-want +got):\n%s", diff)
	}
	if _, err := m.Select("rfat"); err == nil || !strings.Contains(err.Error(), "warmup, raft, rsm, kv") {
		t.Errorf("unknown lab: got error %v, want one that lists the labs", err)
	}
}

func TestOwns(t *testing.T) {
	raft := parse(t, course).Labs[1]
	for file, want := range map[string]bool{
		"raft/raft.go":          true,
		"raft/timers/timer.go":  true,
		"raft/persister.go":     false,
		"raft/election_test.go": false,
		"raft/my_test.go":       false,
		"raft/README.md":        false,
		"raft/_old/raft.go":     false,
		"raft/.#raft.go":        false,
		"raftapi/api.go":        false,
	} {
		if got := raft.Owns(file); got != want {
			t.Errorf("Owns(%q) = %v, want %v", file, got, want)
		}
	}
}

func TestWildcardsPassOverTestsAndHiddenFiles(t *testing.T) {
	for file, want := range map[string]bool{
		"sim/run.go": true, "sim/run_test.go": false, "sim/.run.go": false, "sim/deep/run.go": false,
	} {
		if got := manifest.Match("sim/*", file); got != want {
			t.Errorf("Match(sim/*, %q) = %v, want %v", file, got, want)
		}
	}
}

func TestFindClimbsToTheRoot(t *testing.T) {
	root := t.TempDir()
	deep := filepath.Join(root, "raft", "timers")
	if err := os.MkdirAll(deep, 0o777); err != nil {
		t.Fatal(err)
	}
	if _, _, err := manifest.Find(deep); !errors.Is(err, manifest.ErrNotFound) {
		t.Errorf("outside a tree: got error %v, want ErrNotFound", err)
	}
	if err := os.WriteFile(filepath.Join(root, manifest.FileName), []byte(course), 0o666); err != nil {
		t.Fatal(err)
	}
	m, got, err := manifest.Find(deep)
	if err != nil || got != root {
		t.Fatalf("Find = %q, %v; want %q", got, err, root)
	}
	if points := m.Labs[1].Points(); points != 23 {
		t.Errorf("raft is worth %d points, want 23", points)
	}
}
