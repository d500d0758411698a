package gradescope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

// Who may see a test. A due date would not do, as some students get extensions.
const (
	visible        = "visible"
	afterPublished = "after_published"
	staffOnly      = "hidden"
)

const reportsShown = 3

// results is Gradescope's results.json. All output in it is plain text.
type results struct {
	Score            float64 `json:"score"`
	Output           string  `json:"output"`
	OutputFormat     string  `json:"output_format"`
	TestOutputFormat string  `json:"test_output_format"`
	StdoutVisibility string  `json:"stdout_visibility"`
	Tests            []test  `json:"tests"`
}

type test struct {
	Name       string   `json:"name"`
	Score      *float64 `json:"score,omitempty"`
	MaxScore   *int     `json:"max_score,omitempty"`
	Status     string   `json:"status"`
	Output     string   `json:"output"`
	Visibility string   `json:"visibility"`
}

// resultsOf tells of each part twice. What students see at once is worked out from
// the public seeds alone; the score, if hidden seeds bear on it, waits.
func resultsOf(result *grade.Result, grading manifest.Grading, hiddenSeeds bool) results {
	hiddenSeeds = hiddenSeeds && grading.HiddenSeeds > 0
	r := results{Score: *result.Score, OutputFormat: "text", TestOutputFormat: "text", StdoutVisibility: staffOnly, Tests: []test{}}
	var lines []string
	if len(result.Labs) == 0 || result.Status == grade.NotSubmitted {
		lines = append(lines, fmt.Sprintf("Nothing could be graded: %s. Hand in the zip from: go tool raftlab pack", result.Reason))
	}
	publicScore := 0.0
	for _, lab := range result.Labs {
		if lab.Outcome.Rejection != "" {
			lines = append(lines, lab.Outcome.Rejection)
		}
		for _, part := range lab.Parts {
			scenarios, name := lab.Outcome.ScenariosOf(part.Test), fmt.Sprintf("%s %s: %s", lab.Name, part.Test, part.Title)
			public, passed := describe(name, lab, scenarios, func(s *grade.Scenario) *grade.Trial { return &s.Public })
			publicScore += grading.Earned(manifest.Part{Points: part.Points}, passed, len(scenarios))
			scored := public
			if hiddenSeeds {
				r.Tests = append(r.Tests, public)
				scored, _ = describe(name+", with hidden seeds", lab, scenarios, deciding)
				scored.Visibility = afterPublished
			}
			scored.Score, scored.MaxScore = &part.Score, &part.Points
			r.Tests = append(r.Tests, scored)
		}
	}
	if hiddenSeeds {
		lines = append(lines, fmt.Sprintf("On the public seeds this earns %g of %d points. Your grade also depends on %d hidden seeds of each scenario, "+
			"so look for rare bugs with: go tool raftlab hunt LAB", manifest.Round(publicScore), result.OutOf, grading.HiddenSeeds))
	}
	if len(result.Review) > 0 {
		r.Tests = append(r.Tests, test{Name: "To review", Status: "failed", Output: strings.Join(result.Review, "\n"), Visibility: staffOnly})
	}
	r.Output = strings.Join(append(lines, result.Notes...), "\n\n")
	return r
}

// deciding returns the trial that a scenario's points rest on.
func deciding(s *grade.Scenario) *grade.Trial {
	if s.Hidden.Verdict != "" {
		return &s.Hidden
	}
	return &s.Public
}

// describe tells of one trial of each scenario, and returns how many passed.
func describe(name string, lab *grade.LabResult, scenarios []*grade.Scenario, trialOf func(*grade.Scenario) *grade.Trial) (t test, passed int) {
	t = test{Name: name, Status: "failed", Visibility: visible}
	if len(scenarios) == 0 {
		t.Output = fmt.Sprintf("%s: %s", lab.Status, lab.Reason)
		return t, 0
	}
	var lines, reports []string
	for _, scenario := range scenarios {
		trial := trialOf(scenario)
		if trial.Verdict == sim.Passed {
			passed++
			continue
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %s", scenario.Scenario, trial.Verdict, trial.Property)))
		if trial.Broke() && len(reports) < reportsShown {
			reports = append(reports, "\n"+scenario.Scenario+": "+trial.Report)
		}
	}
	if passed == len(scenarios) {
		t.Status = "passed"
	}
	t.Output = strings.Join(slices.Concat([]string{fmt.Sprintf("%d of %d scenarios pass.", passed, len(scenarios))}, lines, reports), "\n")
	return t, passed
}
