//go:build slow

package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/view/viewtest"
)

var withShift = chromedp.ButtonModifiers(kb.ModifierShift)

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
	p.see("#scene", "2/3")
}

func TestThePage(t *testing.T) {
	p := openPage(t, must(students())(t), five())
	for _, part := range []struct {
		name string
		test func(page)
	}{
		{"Gestures", testGestures}, {"Buttons", testButtons}, {"Keys", testKeys}, {"Questions", testQuestions},
		{"Time", testTime}, {"Files", testFiles}, {"Panic", testPanic}, {"Viewers", testViewers},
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

func role(id int, want scene.Role) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return f.Server(id).Role == want }
}

func cuts(want ...[2]int) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return slices.Equal(f.Cuts, want) }
}

func answered(result string) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return latest(f).Outcome == scene.Done && latest(f).Result == result }
}

func testGestures(p page) {
	body := func(id int) point { return p.centre(fmt.Sprintf("#server-%d .body", id)) }
	between := func(a, b int) point { return point{(body(a).X + body(b).X) / 2, (body(a).Y + body(b).Y) / 2} }
	p.drag(between(5, 1), between(2, 3))
	p.leadsTo("S1 and S2 | S3, S4 and S5", func(f *scene.Frame) bool { return f.Leader().ID > 2 && len(f.Cuts) == 12 })
	p.click("#heal")
	p.leadsTo("heals", role(1, scene.Follower))
	p.wait(60)
	p.caughtUp()

	p.await(`!$(".message")`) // one could catch the press
	p.drag(body(1), body(3))
	p.leadsTo("between S1 and S3 is cut", cuts([2]int{1, 3}, [2]int{3, 1}))
	p.drag(body(2), body(4), withShift)
	p.leadsTo("from S2 to S4", cuts([2]int{1, 3}, [2]int{2, 4}, [2]int{3, 1}))
	p.picture("links")
	p.drag(body(3), body(1))
	p.leadsTo("mended", cuts([2]int{2, 4}))
	p.drag(body(5), point{10, 80})
	p.leadsTo("| S5", func(f *scene.Frame) bool { return len(f.Cuts) == 8 })
}

func testButtons(p page) {
	p.click("#crash")
	p.see("#warning", "Select a server first.")
	p.click("#write")
	p.leadsTo("write x=1", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
	p.click("#append")
	p.leadsTo("append x+2", answered(""))
	p.click("#read")
	p.leadsTo("read x", answered("12"))

	p.click("#server-2 .body")
	p.click("#peek")
	p.leadsTo("S2 tells C1", func(f *scene.Frame) bool { return latest(f).Server == 2 && latest(f).Result != "" })
	p.click("#snapshot")
	p.leadsTo("S2 saves its store", func(f *scene.Frame) bool { return f.Server(2).Compacted > 0 })
	p.click("#crash")
	p.leadsTo("S2 crashes", role(2, scene.Down))
	p.click("#crash")
	p.leadsTo("S2 restarts", role(2, scene.Follower))
	p.click("#pause")
	p.leadsTo("S2 is paused", func(f *scene.Frame) bool { return f.Server(2).Paused })
	p.click("#pause")
	p.leadsTo("S2 resumes", func(f *scene.Frame) bool { return !f.Server(2).Paused && everyStoreHas(f, x("12")) })
	p.click("#freeze")
	p.leadsTo("frozen", func(f *scene.Frame) bool { return f.Server(2).Timer.Frozen })
	p.click("#timeout")
	p.leadsTo("S2 is made to time out", role(2, scene.Leader))

	p.click("#server-3 .body")
	p.click("#transfer")
	p.leadsTo("hand over to S3", role(3, scene.Leader))
	for n := 6; n <= scene.MaxServers; n++ {
		p.click("#add")
		p.leadsTo("catch up", func(f *scene.Frame) bool {
			return len(f.Config.Voters) == n && f.Leader().Log.Commit == f.Leader().LastIndex()
		})
	}
	p.picture("nine")
	p.click("#remove")
	p.leadsTo("joint consensus", func(f *scene.Frame) bool { return len(f.Servers) == 8 && f.Server(3).ID == 0 })

	p.Run(chromedp.SetValue(chromedp.CSS("#loss"), "100"))
	p.leadsTo("loses 100%", func(f *scene.Frame) bool { return len(f.Messages) > 0 && f.Messages[len(f.Messages)-1].Lost })
	p.Run(chromedp.SetValue(chromedp.CSS("#delay"), "200"))
	p.leadsTo("200 ms", func(f *scene.Frame) bool {
		return len(f.Messages) > 0 && f.Messages[0].Arrives-f.Messages[0].Sent > 199
	})
}

func testKeys(p page) {
	p.press("1@o") // the second is Shift and 2
	p.leadsTo("from S1 to S2", cuts([2]int{1, 2}))
	p.press("x")
	p.leadsTo("mended", cuts())
	p.press("x")
	p.leadsTo("is cut", cuts([2]int{1, 2}, [2]int{2, 1}))
	p.press("p")
	p.leadsTo("S1 and S2 | S3", func(f *scene.Frame) bool { return len(f.Cuts) == 12 })
	p.press("h" + kb.Escape)
	p.leadsTo("heals", cuts())

	p.Run(chromedp.Focus(chromedp.CSS("#value")))
	p.press(kb.End + kb.Backspace + "<img src=x>" + kb.Enter + kb.Escape)
	p.leadsTo("x=<img src=x>", func(f *scene.Frame) bool { return everyStoreHas(f, x("<img src=x>")) })
	p.see("#store-5", "x=<img src=x>")
	p.await(`!$("img")`)
	p.press("5c")
	p.leadsTo("S5 crashes", role(5, scene.Down))
	p.press("?")
	p.see("#help", "force a timeout")
	p.picture("help")
	p.press(kb.Escape)
	p.click("#theme")
	p.await(`document.documentElement.dataset.theme === "dark"`)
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
	viewtest.Eval[bool](p.Browser, `window.saved = {};
		URL.createObjectURL = (blob) => (saved.blob = blob, "");
		HTMLAnchorElement.prototype.click = function () { saved.name = this.download; }; true`)
	p.click(button)
	p.await("saved.name")
	path = filepath.Join(p.t.TempDir(), viewtest.Eval[string](p.Browser, "saved.name"))
	if err := os.WriteFile(path, []byte(viewtest.Eval[string](p.Browser, "saved.blob.text()")), 0o600); err != nil {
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
