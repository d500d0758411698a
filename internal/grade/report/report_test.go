package report_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/report"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/sim"
)

const hostile = `=<script>alert("x")</script>`

func writeClass(t *testing.T, folder report.Folder, results ...*grade.Result) classwork.Files {
	t.Helper()
	var problems []error
	for _, result := range results {
		problems = append(problems, folder.WriteReports(result))
	}
	problems = append(problems, folder.WriteClass(report.Class{Labs: []string{"raft"}, OutOf: 20, Results: results}))
	files, err := classwork.ReadFiles(os.DirFS(string(folder)), ".", func(string) bool { return true })
	if err := errors.Join(append(problems, err)...); err != nil {
		t.Fatal(err)
	}
	return files
}

func TestReports(t *testing.T) {
	folder, err := report.Open(t.TempDir())
	outcome := &grade.Outcome{Dir: t.TempDir(), Scenarios: []*grade.Scenario{
		{Part: "TestA", Scenario: "Open", Public: grade.Trial{Verdict: sim.Failed, Report: hostile, Timeline: "open.html"}},
		{Part: "TestA", Scenario: "Rare", Public: grade.Trial{Verdict: sim.Passed},
			Hidden: grade.Trial{Verdict: sim.Failed, Property: "SEED", Report: "SEED", Timeline: "SEED.html"}},
	}}
	if err := errors.Join(err, os.WriteFile(outcome.Dir+"/open.html", nil, 0o666), os.WriteFile(outcome.Dir+"/SEED.html", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	part := &grade.PartResult{Test: "TestA", Failures: []grade.Failure{{Scenario: "Open", Property: "Election Safety"}}}
	graded := &grade.Result{Key: "a", Students: []submission.Student{{Name: hostile}, {Name: "Zoë"}}, Score: new(7.5), OutOf: 20, Status: grade.Failed,
		Labs: []*grade.LabResult{{Name: "raft", Dir: "raft", Score: 7.5, Outcome: outcome, Parts: []*grade.PartResult{part}}}}
	fault := &grade.Result{Key: "b", Students: []submission.Student{{Name: "Bo"}}, OutOf: 20, Status: grade.MachineFault}
	files := writeClass(t, folder, graded, fault)

	for file, wanted := range map[string][]string{
		"grades.csv":            {"student,score,", `"'=<script>`, "\nZoë,7.5,20,failed,", "\nBo,,20,machine fault,"},
		"grades.json":           {`"score": null`},
		"index.html":            {"raft TestA/Open", "Election Safety", "30 to 39%</th><td class=\"number\">1", "1 without a score"},
		"reports/a/report.html": {"&lt;script&gt;", `href="open.html"`, "TestA/Rare", "-seeds 200"},
		"reports/a/open.html":   {""},
		"staff/a/report.html":   {`href="SEED.html"`},
		"staff/a/SEED.html":     {""},
	} {
		for _, want := range wanted {
			if content, exists := files[file]; !exists || !strings.Contains(string(content), want) {
				t.Errorf("%s lacks %q:\n%s", file, want, content)
			}
		}
	}
	for file, content := range files {
		if strings.HasPrefix(file, "reports/") && strings.Contains(file+string(content), "SEED") {
			t.Errorf("%s tells of a hidden run", file)
		}
		if strings.HasSuffix(file, ".html") && strings.Contains(string(content), "<script") {
			t.Errorf("%s holds a script", file)
		}
	}
	if files := writeClass(t, folder, fault); files["reports/a/report.html"] != nil {
		t.Error("the report on a submission that is gone is still there")
	}
}

func TestOthersFilesAreNotReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/grades.csv", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := report.Open(dir); err == nil {
		t.Error("a folder with someone's own grades.csv was accepted")
	}
}
