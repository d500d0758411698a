//go:build slow

package timeline_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/raftlab/raftlab/internal/explain"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/internal/timeline"
	"github.com/raftlab/raftlab/internal/view/viewtest"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
	"github.com/raftlab/raftlab/sim/trace"
)

// markup logs an error, and so fails the test, if a page ever takes it for HTML.
const markup = `</script><img src=x onerror=console.error(1)>`

type page struct {
	*viewtest.Browser
	t testing.TB
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, write func(io.Writer) error) page {
	file, err := os.Create(filepath.Join(t.TempDir(), "timeline.html"))
	check(t, err)
	check(t, errors.Join(write(file), file.Close()))
	p := page{viewtest.Open(t, "file://"+file.Name(), 1366, 768), t}
	p.Run(chromedp.WaitReady(chromedp.CSS("#lanes .cursor, #broken")))
	return p
}

// expect checks the text of all that a selector finds, once the page has been drawn.
func (p page) expect(selector string, wanted ...string) {
	p.t.Helper()
	text := p.Eval[string](fmt.Sprintf(
		`new Promise(requestAnimationFrame).then(() => [...document.querySelectorAll(%q)].map((e) => e.textContent).join("|") + "$")`, selector))
	for _, want := range wanted {
		if !strings.Contains("^"+text, want) {
			p.t.Errorf("%s shows %q, which lacks %q", selector, text, want)
		}
	}
}

func click(selector chromedp.CSS) chromedp.Action[chromedp.Void] { return chromedp.Click(selector) }

func typeIn(selector chromedp.CSS, keys string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(selector, keys)
}

// activate is a click for what is too thin to aim at.
func (p page) activate(selector string) {
	p.t.Helper()
	p.Eval[bool](fmt.Sprintf(`document.querySelector(%q).dispatchEvent(new MouseEvent("click", {bubbles: true}))`, selector))
}

func failure(t testing.TB, history [][]trace.Operation, events ...trace.Event) *timeline.Timeline {
	for i := range events {
		events[i].Number, events[i].At = i+1, time.Duration(i)*time.Millisecond
	}
	packed, err := (&trace.Trace{Format: trace.Format, Events: events, History: history}).Pack()
	check(t, err)
	return &timeline.Timeline{Run: markup, Verdict: sim.Failed, Property: "State Machine Safety", Message: "At index 2, " + markup,
		Notes: []string{markup}, Story: []sim.Event{{Text: markup, Number: 11, Weight: trace.Decisive}}, Debug: "debug --event", Trace: packed}
}

// change sets a server's field x, and replaces its log from an index on.
func change(node, x string, from int, terms ...int) trace.Event {
	log := &inspect.LogChange{First: 1, Commit: 1, From: from}
	for _, term := range terms {
		log.Entries = append(log.Entries, inspect.Entry{Term: term, Command: markup})
	}
	return trace.Event{Kind: trace.State, Node: node, Text: "x = " + x, Fields: []inspect.Field{{Path: "x", Value: x}}, Log: log}
}

func smallFailure(t testing.TB, history ...[]trace.Operation) *timeline.Timeline {
	overwrite := change("S1", markup, 2, 3)
	overwrite.Message, overwrite.Where = 1, "raft.go:9 in AppendEntries"
	return failure(t, history,
		trace.Event{Kind: trace.Life, Node: "S0", Text: trace.Up},
		trace.Event{Kind: trace.Life, Node: "S1", Text: trace.Up},
		change("S0", "0", 1, 1, 3),
		change("S1", "7", 1, 1, 2, 2),
		trace.Event{Kind: trace.Role, Node: "S0", Text: trace.Leader, Term: 3},
		trace.Event{Kind: trace.Print, Node: "S1", Text: "printed " + markup},
		trace.Event{Kind: trace.Send, Node: "S0", Peer: "S1", Message: 1, Text: "Raft.AppendEntries", Fields: []inspect.Field{{Path: "Notes[a.b].Note", Value: markup}}},
		trace.Event{Kind: trace.Fault, Text: "cut the link from S1 to S0"},
		trace.Event{Kind: trace.Links, Text: "S1>S0"},
		trace.Event{Kind: trace.Deliver, Node: "S1", Peer: "S0", Message: 1},
		overwrite,
		trace.Event{Kind: trace.Life, Node: "S0", Text: trace.Down},
		trace.Event{Kind: trace.End})
}

func TestThePageOpensAtTheFailureAndAnswersEachControl(t *testing.T) {
	p := open(t, smallFailure(t).Write)
	const selected, rows, secondLog = "#event h2", "#events .row b", "#logs tr:last-child .entry"
	p.expect(selected, "Event 13")
	p.expect("#report", "At index 2, "+markup)
	p.expect(".lane-names small", "^|down|cut from S0$")
	p.expect("#logs th.selected", "^2$")
	p.expect(`#lanes .print[data-node="S1"]`, markup)

	p.expect("#report .pin, #lanes .pin", "^1|1$")
	p.Run(chromedp.KeyEvent("p"))
	p.expect(selected, "Event 11")
	p.Run(chromedp.KeyEvent(kb.End), click("#report .line"))
	p.expect("#event", "Event 11", "raft.go:9 in AppendEntries", "debug --event 11")
	p.expect("#fields .changed", "^x7 → "+markup+"$")
	p.expect(secondLog, "^1|3$")
	p.Run(chromedp.KeyEvent(kb.ArrowLeft))
	p.expect(selected, "Event 10")
	p.expect(secondLog, "^1|2|2$")
	p.expect(".lane-names small", "leads term 3")
	p.Run(click("#first"), click("#forward"))
	p.expect(selected, "Event 4")

	p.activate("#lanes .arrow")
	p.expect("#event", "AppendEntries, S0 to S1", "Notes[a.b]Note"+markup)

	p.Run(click("#show-messages"))
	p.expect("#count", "7 of 13")
	p.expect("#lanes .arrow", "^$")
	p.Run(click("#show-messages"), click(`[data-cell="S1:3"]`))
	p.expect(rows, "^S1|S0||S1|S1|$") // the entry is added, and a message then removes it
	p.Run(click(`[data-cell="S1:3"]`), typeIn("#node", "S0"))
	p.expect(rows, "^S0|S0|S0||$")
	p.Run(chromedp.KeyEvent(kb.Home), typeIn("#search", "PRINTED"+kb.Enter))
	p.expect("#count", "^1 of 13")
	p.expect("#event .said", "^printed "+markup+"$")

	const background = `getComputedStyle(document.body).backgroundColor`
	p.Dark(true)
	dark := p.Eval[string](background)
	if p.Run(click("#theme")); p.Eval[string](background) == dark {
		t.Error("the theme does not change")
	}
}

func TestAHistoryThatIsNotLinearizableComesFirst(t *testing.T) {
	p := open(t, smallFailure(t,
		[]trace.Operation{{Client: "C0", Text: "another key", Call: 1, Return: 2, Returned: true, Place: 1}},
		[]trace.Operation{
			{Client: "C0", Text: markup, Call: 3, Return: 4, Returned: true, Place: 1, State: markup},
			{Client: "C1", Text: "Get", Call: 5, Return: 6, Returned: true, Conflicts: true},
		},
	).Write)
	p.expect(`#chart [aria-selected="true"]`, "^History$")
	p.expect(".operation text", "^"+markup+"|× Get$")
	p.Run(click(".operation"))
	p.expect("#history output", "the model then holds "+markup)
}

func TestADamagedTraceIsNamed(t *testing.T) {
	damaged := smallFailure(t)
	damaged.Trace = damaged.Trace[:20]
	open(t, damaged.Write).expect("#broken", "cannot be read")
}

func realRun(t testing.TB, lab, part, scenario string) *explain.Explanation {
	r, err := runner.New(t.Context(), ".")
	check(t, err)
	t.Cleanup(r.Close)
	pkg := r.Package(t.Context(), filepath.Join(r.Root(), lab), runner.BuildOptions{})
	run, err := pkg.Run(t.Context(), runner.Spec{Part: part, Scenario: scenario, Seed: 1})
	check(t, err)
	e, err := explain.Explain(t.Context(), pkg, explain.Cause{run}, explain.Options{})
	check(t, err)
	if !e.HasTimeline() {
		t.Fatalf("the run has no timeline:\n%s", e.Report(""))
	}
	return e
}

func TestAPassingRunOfRaftOpens(t *testing.T) {
	p := open(t, realRun(t, "raft", "TestSnapshots", "RestartFromSnapshot").WriteTimeline)
	p.expect("h1", "passed")
	p.expect(".lane-names b", "^the test|S0|S1|S2$")
	p.expect("#logs th[scope=row]", "^S0|S1|S2$")
	p.Run(typeIn("#search", "candidate→leader"+kb.Enter))
	p.expect("#fields .changed", "rolecandidate → leader")
	p.expect("#event", "RequestVote reply", "VoteGrantedtrue")
	p.Run(chromedp.Reload(), typeIn("#search", "command:100001"))
	p.expect("#events .row.apply", "applies index")
}

func TestAPassingRunOfAStoreHasItsHistory(t *testing.T) {
	p := open(t, realRun(t, "kvsrv", "TestLoss", "LostReply").WriteTimeline)
	p.Run(click(`[data-tab="History"]`))
	p.expect(".point text", "^1")
}

// longFailure has so many events, of five servers whose logs grow.
func longFailure(t testing.TB, size int) *timeline.Timeline {
	var events []trace.Event
	for i := 0; len(events) < size-1; i++ {
		from, to := fmt.Sprint("S", i%5), fmt.Sprint("S", (i+1)%5)
		fields := []inspect.Field{{Path: "Term", Value: "3"}, {Path: "PrevLogIndex", Value: fmt.Sprint(i)}, {Path: "LeaderCommit", Value: fmt.Sprint(i / 2)}}
		events = append(events, trace.Event{Kind: trace.Send, Node: from, Peer: to, Message: i + 1, Text: "Raft.AppendEntries", Fields: fields},
			trace.Event{Kind: trace.Deliver, Node: to, Peer: from, Message: i + 1},
			change(to, fmt.Sprint(i), 1+i/5, 3),
			trace.Event{Kind: trace.Print, Node: to, Text: fmt.Sprint("appended ", i)})
	}
	return failure(t, nil, append(events[:size-1], trace.Event{Kind: trace.End})...)
}

func TestALongRunDrawsOnlyWhatIsInView(t *testing.T) {
	p := open(t, longFailure(t, 100_000).Write)
	p.expect("#count", "100,000 of 100,000")
	p.Run(click(`[data-tab="Events"]`), chromedp.KeyEvent(kb.ArrowLeft))
	p.expect("#events .chosen", "x = 24999")
	p.expect("#fields .changed", "24994 → 24999")
	if n := p.Eval[int](`document.querySelectorAll("*").length`); n > 3000 {
		t.Errorf("the page holds %d elements", n)
	}
}

// BenchmarkALongRun opens 100,000 events, then scrolls the list and the lanes once a frame.
func BenchmarkALongRun(b *testing.B) {
	p := open(b, longFailure(b, 100_000).Write)
	var opening, frame float64
	var openingCPU, frameCPU time.Duration
	for b.Loop() {
		openingCPU -= p.CPU()
		p.Run(chromedp.Reload(), chromedp.WaitReady(chromedp.CSS("#lanes .cursor")))
		opening += p.Eval[float64](`performance.now()`)
		openingCPU += p.CPU()
		p.Run(click(`[data-tab="Events"]`))
		before := p.CPU()
		frame += p.Eval[float64](`(async () => {
			const began = performance.now();
			for (let i = 0; i < 100; i++) {
				document.querySelector("#events").scrollTop -= 300;
				document.querySelector(".lane-window").dispatchEvent(new WheelEvent("wheel", {deltaX: -200}));
				await new Promise(requestAnimationFrame);
			}
			return (performance.now() - began) / 100;
		})()`)
		frameCPU += (p.CPU() - before) / 100
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(opening/float64(b.N), "ms-to-open")
	b.ReportMetric(frame/float64(b.N), "ms/frame")
	b.ReportMetric(1000*openingCPU.Seconds()/float64(b.N), "cpu-ms-to-open")
	b.ReportMetric(1000*frameCPU.Seconds()/float64(b.N), "cpu-ms/frame")
}
