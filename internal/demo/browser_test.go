//go:build slow

package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/view/viewtest"
)

func TestEachLessonByClicker(t *testing.T) {
	p := openPage(t, must(reference())(t), five())
	p.do(Command{Op: "speed", Speed: 100})
	p.click("#show-lessons")
	p.picture("lessons")
	p.click("#lesson-" + lessons.All[0].Name)
	for _, lesson := range lessons.All {
		p.see("h1", lesson.Title)
		captions := p.Recording().Captions
		for i, caption := range captions {
			p.see("#caption", caption.Text)
			p.await(fmt.Sprintf(`$("#scrub").value === "%d" && $("#play").textContent === "Play"`, caption.Until))
			p.picture(fmt.Sprintf("%s-%d", lesson.Name, i+1))
			if i == len(captions)-1 {
				checkMoral(t, lesson.Name, p.shown())
			}
			p.press(kb.PageDown) // from the last scene, to the next lesson
		}
	}
	p.see("#warning", "That was the last scene.")
	p.press(kb.PageUp)
	p.see("#scene", "3/4")
}

func TestThePage(t *testing.T) {
	p := openPage(t, must(students())(t), five())
	for _, part := range []struct {
		name string
		test func(page)
	}{
		{"Gestures", testGestures}, {"Buttons", testButtons}, {"Shortcuts", testShortcuts}, {"Keys", testKeys}, {"Tab", testTab},
		{"Questions", testQuestions}, {"Time", testTime}, {"Files", testFiles}, {"RuleOff", testRuleOff}, {"Panic", testPanic},
		{"Guide", testTheGuidesPartition}, {"Hidden", testHidden}, {"Viewers", testViewers},
	} {
		t.Log(part.name)
		p.do(Command{Op: "new", Setup: new(five())})
		p.do(Command{Op: "pause"})
		p.elect()
		p.Run(chromedp.Navigate(p.address))
		p.see("#server-1.leader", "")
		p.caughtUp()
		part.test(p)
	}
}

func testQuestions(p page) {
	p.act(scene.Action{Do: scene.Partition, Groups: [][]int{{1, 2}, {3, 4, 5}}}, write(1, "1"))
	p.wait(10)
	p.caughtUp()
	sent := p.frame().Messages[0]
	p.click(fmt.Sprintf(`[data-message="%d"] rect`, sent.ID))
	p.see("#card", "S1 → S2: AppendEntries")
	p.see("#card .fields", "PrevLogIndex")
	p.click("#hold")
	p.leadsTo("held", func(f *scene.Frame) bool { return f.Time > 200 && f.Messages[0].Held })
	p.picture("message")
	p.press("k")
	p.leadsTo("released", func(f *scene.Frame) bool { return f.Server(2).LastIndex() == 1 })
	p.press("md")
	p.leadsTo("dropped", func(f *scene.Frame) bool {
		return slices.ContainsFunc(f.Messages, func(m scene.Message) bool { return m.Lost })
	})

	p.press(kb.Escape)
	p.click(`[data-cell="S2:1"]`)
	p.see("#card", "It is on 2 of the 5 voters (S1 and S2), and a majority is 3.")
	p.picture("why")
	p.press(kb.Escape + "y")
	p.see("#card", "Entry 1 on S1")

	p.act(scene.Action{Do: scene.Heal}, scene.Action{Do: scene.Timeout, Server: 3})
	p.until("a refusal", func(f *scene.Frame) bool { return f.Server(2).Term == 2 })
	p.caughtUp()
	p.press("2")
	p.see("#refusal", "S2 refuses S3: its own log ends at index 1 in term 1, while that of S3 is empty.")
	p.picture("refusal")

	p.sitThrough("stale-read", "")
	p.see("#verdict", "not linearizable")
	p.caughtUp()
	p.click("#verdict")
	p.see("#card", "No order of the operations")
	p.picture("verdict")
}

func testTime(p page) {
	began := p.frame().Time
	p.click("#step")
	p.await(fmt.Sprintf(`$("#scrub").value > %d`, began))
	p.click("#back")
	p.await(fmt.Sprintf(`$("#scrub").value <= %d`, began))
	p.press("+")
	p.await(`$("#speed").value === "0.1"`)
	p.Run(chromedp.SetValue(chromedp.CSS("#speed"), "10"))
	p.press("w ")
	p.await(`$("#scrub").value > 2000`)
	p.click("#play")
	p.see("#play", "Play")
	p.see("#store-3", "x=1")

	p.click("#scrub")
	p.await(`$("#scrub").value < 0.6 * $("#scrub").max`)
	p.Run(chromedp.Focus(chromedp.CSS("#scrub")))
	p.press(kb.Home)
	p.see("#clock", "0.000 s")
	p.press("1c4t")
	p.leadsTo("S4 is made to time out", role(4, scene.Leader))
	if p.wait(2000); !everyStoreHas(p.frame()) {
		p.t.Errorf("the other path has the first one's write:\n%s", describe(p.frame()))
	}
	p.do(Command{Op: "speed", Speed: DefaultSpeed})

	p.click("#show-cluster")
	p.Run(chromedp.SetValue(chromedp.CSS("#servers"), "1"))
	p.click("#pre-vote")
	p.picture("new")
	p.click("#start")
	p.await(`document.querySelectorAll(".server").length === 1`)
	if setup := p.shown().Setup; setup.Servers != 1 || !setup.PreVote {
		p.t.Errorf("the new cluster is %+v", setup)
	}
}

// download clicks a button and returns the file that the page would save.
func (p page) download(button string) (path string) {
	p.t.Helper()
	p.Eval[bool](`window.saved = {};
		URL.createObjectURL = (blob) => (saved.blob = blob, "");
		HTMLAnchorElement.prototype.click = function () { saved.name = this.download; }; true`)
	p.click(button)
	p.await("saved.name")
	path = filepath.Join(p.t.TempDir(), p.Eval[string]("saved.name"))
	if err := os.WriteFile(path, []byte(p.Eval[string]("saved.blob.text()")), 0o600); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func testFiles(p page) {
	end := p.sitThrough("figure-8", "")
	p.caughtUp()
	saved, exported := p.download("#save"), p.download("#export")
	p.do(Command{Op: "new", Setup: new(five())})
	p.Run(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{exported}))
	p.see("#warning", "web page, not a recording")
	p.Run(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{saved}))
	p.see("h1", "Figure 8")
	if p.do(Command{Op: "seek", To: end.End}); describe(p.frame()) != describe(end.Frame) {
		p.t.Errorf("the reopened recording ends with\n%s", describe(p.frame()))
	}

	p.Run(chromedp.Navigate("file://" + exported))
	p.see("#scene", "1/7")
	p.Run(chromedp.SetValue(chromedp.CSS("#speed"), "10"))
	for _, caption := range p.Recording().Captions[1:] {
		p.press(kb.PageDown)
		p.await(fmt.Sprintf(`$("#scrub").value === "%d"`, caption.Until))
	}
	p.see("#store-2", "x=3y=1")
	p.press(kb.PageUp + kb.PageUp + kb.PageUp)
	p.click(`[data-cell="S3:2"]`)
	p.see("#card", "it is from term 2 and S1 leads term 4")
	p.picture("exported")
}

// testTheGuidesPartition follows "A partition in two minutes" of docs/lectures.md.
func testTheGuidesPartition(p page) {
	p.press("w")
	p.leadsTo("write x=1", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
	p.until("a quiet moment", func(f *scene.Frame) bool { return len(f.Messages) == 0 })
	p.caughtUp()
	p.drag(p.between(5, 1), p.between(2, 3))
	p.see("#sentence", "The network splits")
	p.click("#server-1 .body")
	p.press("w")
	p.leadsTo("write x=2", func(f *scene.Frame) bool { return f.Server(2).LastIndex() == 2 })
	p.click(`[data-cell="S1:2"]`)
	p.see("#card", "a majority is 3")
	p.until("a second leader", func(f *scene.Frame) bool { return f.Leader().ID > 2 })
	p.caughtUp()
	p.click(".leader:not(#server-1) .body")
	p.press("w")
	p.leadsTo("write x=3", answered(""))
	p.press("h")
	p.leadsTo("heals", func(f *scene.Frame) bool { return everyStoreHas(f, x("3")) })
	p.see("#clients", "overwritten")
}

func testRuleOff(p page) {
	p.do(Command{Op: "speed", Speed: 100})
	p.click("#show-lessons")
	p.click("#rule-own-term")
	p.see("h1 mark", "Old entries commit by counting")
	for _, caption := range p.Recording().Captions[1:] {
		p.await(`$("#play").textContent === "Play"`)
		p.press(kb.ArrowRight)
		p.await(fmt.Sprintf(`$("#scrub").value === "%d"`, caption.Until))
	}
	p.see("#verdict", "State Machine Safety broken")
	p.picture("rule-off")
	p.do(Command{Op: "speed", Speed: DefaultSpeed})

	recording := scene.NewRecording(five())
	recording.Captions = []scene.Caption{{Text: strings.Repeat("As long as a caption may be, and <i>text</i> too. ", 8)}}
	if err := p.Open(recording); err != nil {
		p.t.Fatal(err)
	}
	p.see("#caption", "<i>text</i>")
	p.picture("long-caption")
}

// testHidden checks that a tab which is out of sight gives up its connection.
func testHidden(p page) {
	hide := func(hidden bool) {
		p.Eval[bool](fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %v, configurable: true});
			document.dispatchEvent(new Event("visibilitychange"))`, hidden))
	}
	hide(true)
	for deadline := time.Now().Add(time.Minute); !p.audience.empty(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("the hidden page still watches")
		}
	}
	p.act(write(1, "1"))
	hide(false)
	p.see("#clients", "write x=1")
}

func testPanic(p page) {
	setup := five()
	setup.RuleOff = "disguised"
	p.do(Command{Op: "new", Setup: &setup})
	p.do(Command{Op: "pause"})
	p.elect()
	p.act(write(1, "panic"))
	p.see("#failure", "<b>no</b>")
	p.picture("panic")
	p.press("w")
	p.leadsTo("write x=1", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
	p.await(`$("#failure").hidden`)

	setup.Servers = 2
	p.do(Command{Op: "new", Setup: &setup})
	p.see("#failure", "divide by zero")
	p.press("w]")
	p.click("#show-lessons")
	p.click("#lesson-election")
	p.see("#server-5", "follower")
}

func testViewers(p page) {
	address, key := p.serve(true)
	v := page{p.lecturer, viewtest.Open(p.t, address, 400, 800), address}
	v.see("#watching", "You are watching")
	v.press("1c ")
	v.picture("phone")
	p.act(write(1, "1"))
	v.see("#clients", "write x=1")
	if state := p.shown(); state.Rate != 0 || state.Frame.Leader().ID != 1 {
		p.t.Errorf("a viewer's keys had an effect:\n%s", describe(state.Frame))
	}

	v.Run(chromedp.Navigate("about:blank"), chromedp.Navigate(address+"#"+key))
	v.see("#crash", "")
	v.await(`location.hash === ""`)
	v.press("1c")
	v.leadsTo("S1 crashes", role(1, scene.Down))
}
