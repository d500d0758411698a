package gradescope

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

func resultWith(hidden grade.Trial, score float64) *grade.Result {
	scenario := &grade.Scenario{Part: "TestA", Public: grade.Trial{Verdict: sim.Passed}, Hidden: hidden}
	return &grade.Result{Score: &score, OutOf: 20, Labs: []*grade.LabResult{{
		Outcome: &grade.Outcome{Scenarios: []*grade.Scenario{scenario}}, Parts: []*grade.PartResult{{Test: "TestA", Points: 20, Score: score}},
	}}}
}

// Even one bit would let a student who resubmits read the hidden seeds out.
func TestWhatStudentsSeeIsTheSameWhateverTheHiddenSeedsFind(t *testing.T) {
	grading := manifest.Grading{HiddenSeeds: 2}
	good := resultsOf(resultWith(grade.Trial{Verdict: sim.Passed}, 20), grading, true)
	bad := resultsOf(resultWith(grade.Trial{Verdict: sim.Failed, Report: "seed 123"}, 0), grading, true)
	if good.Score != 20 || bad.Score != 0 || bad.Tests[1].Status != "failed" || good.Tests[1].Visibility != afterPublished {
		t.Errorf("got %+v\nand %+v", good, bad)
	}
	for _, r := range []*results{&good, &bad} {
		r.Score = 0 // Gradescope shows no total while a test is hidden
		r.Tests = slices.DeleteFunc(r.Tests, func(t test) bool { return t.Visibility != visible })
	}
	if diff := cmp.Diff(good, bad); diff != "" || len(good.Tests) != 1 {
		t.Errorf("%d tests are visible, and differ by:\n%s", len(good.Tests), diff)
	}
}

func TestWithoutHiddenSeedsTheScoreShowsAtOnce(t *testing.T) {
	r := resultsOf(resultWith(grade.Trial{}, 20), manifest.Grading{HiddenSeeds: 2}, false)
	if len(r.Tests) != 1 || r.Tests[0].Visibility != visible || *r.Tests[0].Score != 20 {
		t.Errorf("got %+v", r)
	}
}
