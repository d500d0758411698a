package report

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/view"
)

//go:embed pages.html pages.css
var sources embed.FS

// The pages run no script, and html/template keeps all that students wrote as text.
var pages = sync.OnceValue(func() *template.Template {
	own, _ := sources.ReadFile("pages.css") // it is embedded
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(view.Theme() + string(own)) },
		"points": Points,
		"names":  Names,
	}).ParseFS(sources, "pages.html"))
})

// Names returns whose a result is.
func Names(result *grade.Result) string {
	var names []string
	for _, student := range result.Students {
		names = append(names, student.Name)
	}
	return strings.Join(names, ", ")
}

// A submissionPage is the report on one submission.
type submissionPage struct {
	*grade.Result
	ForStaff bool
}

func (p submissionPage) folder() string {
	if p.ForStaff {
		return StaffReports
	}
	return StudentReports
}

func (p submissionPage) write(w io.Writer) error { return pages().ExecuteTemplate(w, "submission", p) }

// A shownFailure is what a page tells of one.
type shownFailure struct {
	Scenario string
	Hidden   bool
	*grade.Trial
}

// Failures returns those of a part, as this page's reader may see them.
func (p submissionPage) Failures(lab *grade.LabResult, part *grade.PartResult) (shown []shownFailure) {
	for _, scenario := range lab.Outcome.ScenariosOf(part.Test) {
		trial := scenario.Failure()
		if trial == nil {
			continue
		}
		hidden := trial == &scenario.Hidden
		if hidden && !p.ForStaff && trial.Property != grade.PropertyNotRun {
			trial = &grade.Trial{Report: hiddenAdvice(lab.Dir, scenario)}
		}
		shown = append(shown, shownFailure{scenario.Scenario, hidden, trial})
	}
	return shown
}

// hiddenAdvice is all that a student is told of a failure on a hidden seed.
func hiddenAdvice(dir string, scenario *grade.Scenario) string {
	return "It passes the public seeds, but not one of the grader's own. More seeds are likely to show the same bug:\n\n" +
		"go test -race ./" + dir + " -run '^" + scenario.Part + "$/^" + scenario.Scenario + "$' -seeds 200 -failfast"
}

// eachTimeline visits those that the page links to.
func (p submissionPage) eachTimeline(visit func(path, name string) error) error {
	for _, lab := range p.Labs {
		for _, part := range lab.Parts {
			for _, failure := range p.Failures(lab, part) {
				if failure.Timeline == "" {
					continue
				}
				if err := visit(filepath.Join(lab.Outcome.Dir, failure.Timeline), failure.Timeline); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

const (
	scoreBands = 10
	barsShown  = 12
)

// A bar is one row of a chart.
type bar struct {
	Label   string
	Count   int
	Percent int // of the longest
}

// A classPage is the overview.
type classPage struct {
	Class
	Median                    *float64
	Faults, Flagged           int
	Scores, Scenarios, Causes []bar
}

func (c Class) writePage(w io.Writer) error {
	page := classPage{Class: c}
	var scores []float64
	scenarios, causes := map[string]int{}, map[string]int{}
	for _, result := range c.Results {
		if result.Score == nil {
			page.Faults++
			continue
		}
		scores = append(scores, *result.Score)
		if len(result.Review) > 0 {
			page.Flagged++
		}
		for cause := range countFailures(result, scenarios) {
			causes[cause]++
		}
	}
	if slices.Sort(scores); len(scores) > 0 {
		page.Median = new((scores[(len(scores)-1)/2] + scores[len(scores)/2]) / 2)
	}
	page.Scores, page.Scenarios, page.Causes = distribution(scores, c.OutOf), commonest(scenarios), commonest(causes)
	return pages().ExecuteTemplate(w, "class", page)
}

// countFailures adds the result's failed scenarios, and returns their causes.
func countFailures(result *grade.Result, scenarios map[string]int) (causes map[string]bool) {
	causes = map[string]bool{}
	if result.Status == grade.Refused || result.Status == grade.NotBuilt || result.Status == grade.NotSubmitted {
		causes[string(result.Status)] = true
	}
	for _, lab := range result.Labs {
		for _, part := range lab.Parts {
			for _, failure := range part.Failures {
				if failure.Property != grade.PropertyNotRun {
					scenarios[lab.Name+" "+part.Test+"/"+failure.Scenario]++
					causes[failure.Property] = true
				}
			}
		}
	}
	return causes
}

// distribution counts scores by tenths of the total, from full marks down.
func distribution(scores []float64, outOf int) []bar {
	bars := []bar{{Label: "100%"}}
	for band := scoreBands - 1; band >= 0; band-- {
		bars = append(bars, bar{Label: fmt.Sprintf("%d to %d%%", 10*band, 10*band+9)})
	}
	for _, score := range scores {
		bars[scoreBands-int(score*scoreBands/float64(max(outOf, 1)))].Count++
	}
	return scaled(bars)
}

func commonest(counts map[string]int) []bar {
	var bars []bar
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		bars = append(bars, bar{Label: label, Count: counts[label]})
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Count, a.Count) })
	return scaled(bars[:min(len(bars), barsShown)])
}

func scaled(bars []bar) []bar {
	longest := 1
	for _, b := range bars {
		longest = max(longest, b.Count)
	}
	for i := range bars {
		bars[i].Percent = 100 * bars[i].Count / longest
	}
	return bars
}
