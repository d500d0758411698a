package check_test

import (
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

// lab describes a package in testdata, with ten points a part.
func lab(name string, tests ...string) manifest.Lab {
	lab := manifest.Lab{Name: name, Dir: "internal/check/testdata/" + name, Text: "the text"}
	for _, test := range tests {
		lab.Parts = append(lab.Parts, manifest.Part{Test: test, Title: "title", Points: 10})
	}
	return lab
}

// runsLeft is an Observer that keeps a progress bar's count.
type runsLeft struct{ atomic.Int64 }

func (*runsLeft) Notice(string)                      {}
func (*runsLeft) Building(manifest.Lab)              {}
func (*runsLeft) Finished(manifest.Lab, *check.Part) {}
func (r *runsLeft) Planned(runs int)                 { r.Add(int64(runs)) }
func (r *runsLeft) Ran(runs int)                     { r.Add(-int64(runs)) }

func TestScorecard(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	withOptional := lab("working", "TestGood", "TestAbsent")
	withOptional.Parts[1].Optional = true
	for _, test := range []struct {
		name string
		labs []manifest.Lab
		ok   bool
		says []string
	}{
		{"a part that is not started fails nothing", []manifest.Lab{lab("working", "TestGood", "TestAbsent")}, true, []string{
			`TestGood +passed +10/10 +1/1 +3 +180s`, `TestAbsent +not started +0/10`, `10 of 20 points`, `Begin with TestAbsent`,
		}},
		{"an optional part is counted apart", []manifest.Lab{withOptional}, true, []string{`10 of 10 points, and 0 of 10 in optional parts`}},
		{"nothing started is no success", []manifest.Lab{lab("working", "TestAbsent")}, false, []string{`0 of 10 points`}},
		{"one seed fails its part", []manifest.Lab{lab("working", "TestGood", "TestBad", "TestForged")}, false, []string{
			`the planted failure`, `SecondSeed\$' -seed 2`, `TestBad +FAILED +0/10 +1/2`, `TestForged +FAILED`, `Next: fix TestBad`,
		}},
		{"a run that hits a limit ends its part", []manifest.Lab{lab("working", "TestRunaway", "TestGood")}, false, []string{
			`TestRunaway +FAILED +0/10 +0/999 +[1-8]?\d?\d `, `TestGood +passed`,
		}},
		{"labs that do not build leave the others alone", []manifest.Lab{
			lab("broken", "TestGood"), lab("unvetted", "TestGood"), lab("dying", "TestGood"), lab("working", "TestGood"),
		}, false, []string{
			`broken_test.go:3:9: undefined: missing`, `%d has arg "text" of wrong type`, `panic: before any test`,
			`unvetted +TestGood +DOES NOT BUILD`, `10 of 40 points`, `Next: mend what is listed for broken`,
		}},
		{"a deleted test is no pass", []manifest.Lab{lab("working", "TestDeleted")}, false, []string{`TestDeleted has no scenarios`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var left runsLeft
			card, err := check.Run(t.Context(), check.Options{Root: root, Course: &manifest.Manifest{ExtraDir: "extra", Labs: test.labs}, Labs: test.labs, Plan: runner.DefaultPlan}, &left)
			if err != nil {
				t.Fatal(err)
			}
			if card.OK() != test.ok || left.Load() != 0 {
				t.Errorf("got OK %v with %d runs left, want %v with none", card.OK(), left.Load(), test.ok)
			}
			for _, pattern := range test.says {
				if !regexp.MustCompile(pattern).MatchString(card.String()) {
					t.Errorf("the scorecard lacks %q:\n%s", pattern, card)
				}
			}
		})
	}
}
