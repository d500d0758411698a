package grade

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

var handout = fstest.MapFS{
	"raftlab.toml": {Data: []byte(`format = 1
extra_dir = "extra"
[[lab]]
name = "raft"
dir = "raft"
title = "Raft"
text = "raft/README.md"
part = [{test = "TestA", title = "A", points = 30}, {test = "TestB", title = "B", points = 5, optional = true}]
[[lab]]
name = "kv"
dir = "kv"
title = "Store"
text = "kv/README.md"
needs = ["raft"]
part = [{test = "TestC", title = "C", points = 10}]
`)},
	"raft/raft.go":            {Data: []byte("skeleton")},
	"kv/kv.go":                {Data: []byte("skeleton")},
	"_reference/raft/full.go": {Data: []byte("reference")},
}

func TestAssignments(t *testing.T) {
	for _, test := range []struct {
		Assignment
		points  int
		refusal string
	}{
		{Assignment{}, 40, ""},
		{Assignment{Labs: []string{"raft"}, Optional: true}, 35, ""},
		{Assignment{Parts: []string{"TestB", "TestC"}}, 15, ""},
		{Assignment{References: []string{"raft"}}, 10, ""},
		{Assignment{Labs: []string{"raft"}, References: []string{"raft"}}, 0, "cannot both"},
		{Assignment{Labs: []string{"kv"}, Parts: []string{"TestA"}}, 0, "the parts are TestC"},
		{Assignment{References: []string{"raft", "kv"}}, 0, "no part to grade"},
	} {
		kit, err := OpenKit(handout, test.Assignment)
		if err == nil && (test.refusal != "" || kit.Points() != test.points) || err != nil && (test.refusal == "" || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%+v: got %+v and error %v", test, kit.Labs, err)
		}
	}
}

func TestAReferenceReplacesAllOfTheStudentsLab(t *testing.T) {
	kit, err := OpenKit(handout, Assignment{References: []string{"raft"}})
	if err != nil {
		t.Fatal(err)
	}
	work := &submission.Work{Begun: []string{"raft", "kv"}, Files: classwork.Files{"raft/mine.go": nil, "kv/mine.go": nil}}
	if diff := cmp.Diff([]string{"kv/mine.go", "raft/full.go", "raftlab.toml"}, kit.tree(kit.complete(work)).Paths()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPartialCredit(t *testing.T) {
	passed, failed := Trial{Verdict: sim.Passed}, Trial{Verdict: sim.Failed}
	scenarios := []*Scenario{{Public: passed, Hidden: passed}, {Public: passed, Hidden: failed}, {Public: Trial{Verdict: sim.NeedsReview}}}
	for share, want := range map[float64]float64{0: 0, 0.5: 3.33, 1: 6.67} {
		part := scorePart(manifest.Grading{PartialCredit: share}, manifest.Part{Points: 20}, scenarios)
		if part.Score != want || len(part.Failures) != 2 || !part.Failures[0].Hidden {
			t.Errorf("with a share of %v: got %+v, want %v points", share, part, want)
		}
	}
}

func TestTheSecretIsMadeOnceAndKeptPrivate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "secret")
	made, errMade := MakeSecret(file)
	first, errFirst := ReadSecret(file)
	again, errAgain := MakeSecret(file)
	second, errSecond := ReadSecret(file)
	info, errInfo := os.Stat(file)
	if err := errors.Join(errMade, errFirst, errAgain, errSecond, errInfo); err != nil {
		t.Fatal(err)
	}
	if !made || again || string(first) != string(second) || info.Mode().Perm() != 0o600 {
		t.Errorf("made %v then %v, with mode %v", made, again, info.Mode())
	}
}

// A change here would change the grades of a course in mid-term.
func TestHiddenSeeds(t *testing.T) {
	secret := Secret("a secret for this test")
	if got := secret.firstSeed("raft"); got != 410692161151139 {
		t.Errorf("got %d", got)
	}
	if secret.firstSeed("raft") == secret.firstSeed("kv") || secret.firstSeed("raft") == Secret("another").firstSeed("raft") {
		t.Error("labs or secrets share their seeds")
	}
}
