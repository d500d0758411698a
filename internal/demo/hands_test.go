//go:build slow

package demo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

var withShift = chromedp.ButtonModifiers(kb.ModifierShift)

func role(id int, want scene.Role) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return f.Server(id).Role == want }
}

func cuts(want ...[2]int) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return slices.Equal(f.Cuts, want) }
}

func answered(result string) func(*scene.Frame) bool {
	return func(f *scene.Frame) bool { return latest(f).Outcome == scene.Done && latest(f).Result == result }
}

func (p page) body(id int) point { return p.centre(fmt.Sprintf("#server-%d .body", id)) }

func (p page) between(a, b int) point {
	from, to := p.body(a), p.body(b)
	return point{(from.X + to.X) / 2, (from.Y + to.Y) / 2}
}

func testGestures(p page) {
	body := p.body
	p.drag(p.between(5, 1), p.between(2, 3))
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
	testHands(p, func(button string) { p.click(button) }, func(id string) { p.click("#server-" + id + " .body") },
		func(menu, last string) { p.Run(chromedp.SetValue(chromedp.CSS(menu), last)) })
}

func testShortcuts(p page) {
	use := func(button string) {
		key := p.Eval[string](fmt.Sprintf(`document.querySelector(%q).ariaKeyShortcuts`, button))
		p.press(strings.Replace(key, "delete", kb.Delete, 1))
	}
	testHands(p, use, func(id string) { p.press(id) }, func(menu, _ string) {
		p.Run(chromedp.Focus(chromedp.CSS(menu)))
		p.press(kb.End)
	})
}

// testHands goes through the controls of the cluster, given ways to use a button,
// pick a server and choose a menu's last value.
func testHands(p page, use, pick func(string), choose func(menu, last string)) {
	use("#crash")
	p.see("#warning", "Select a server first.")
	use("#write")
	p.leadsTo("write x=1", func(f *scene.Frame) bool { return everyStoreHas(f, x("1")) })
	use("#append")
	p.leadsTo("append x+2", answered(""))
	use("#read")
	p.leadsTo("read x", answered("12"))

	pick("2")
	use("#peek")
	p.leadsTo("S2 tells C1", func(f *scene.Frame) bool { return latest(f).Server == 2 && latest(f).Result != "" })
	use("#snapshot")
	p.leadsTo("S2 saves its store", func(f *scene.Frame) bool { return f.Server(2).Compacted > 0 })
	use("#crash")
	p.leadsTo("S2 crashes", role(2, scene.Down))
	use("#crash")
	p.leadsTo("S2 restarts", role(2, scene.Follower))
	use("#pause")
	p.leadsTo("S2 is paused", func(f *scene.Frame) bool { return f.Server(2).Paused })
	use("#pause")
	p.leadsTo("S2 resumes", func(f *scene.Frame) bool { return !f.Server(2).Paused && everyStoreHas(f, x("12")) })
	use("#freeze")
	p.leadsTo("frozen", func(f *scene.Frame) bool { return f.Server(2).Timer.Frozen })
	use("#timeout")
	p.leadsTo("S2 is made to time out", role(2, scene.Leader))

	pick("3")
	use("#transfer")
	p.leadsTo("hand over to S3", role(3, scene.Leader))
	for n := 6; n <= scene.MaxServers; n++ {
		use("#add")
		p.leadsTo("catch up", func(f *scene.Frame) bool {
			return len(f.Config.Voters) == n && f.Leader().Log.Commit == f.Leader().LastIndex()
		})
	}
	p.picture("nine")
	use("#remove")
	p.leadsTo("joint consensus", func(f *scene.Frame) bool { return len(f.Servers) == 8 && f.Server(3).ID == 0 })

	choose("#loss", "100")
	p.leadsTo("loses 100%", func(f *scene.Frame) bool { return len(f.Messages) > 0 && f.Messages[len(f.Messages)-1].Lost })
	choose("#delay", "500")
	p.leadsTo("500 ms", func(f *scene.Frame) bool {
		return len(f.Messages) > 0 && f.Messages[0].Arrives-f.Messages[0].Sent > 499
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

// testTab reaches each control with Tab alone, and works some that have no key of their own.
func testTab(p page) {
	p.act(write(1, "1"))
	p.see("#clients", "write x=1")
	controls := p.Eval[int](`
		window.unreached = new Set([...document.querySelectorAll("button, input, select, .server")].filter((e) => e.checkVisibility()));
		addEventListener("focusin", ({target}) => unreached.delete(target));
		unreached.size`)
	if controls < 30 {
		p.t.Errorf("the page has only %d controls", controls)
	}
	p.press(strings.Repeat(kb.Tab, controls))
	p.await("unreached.size === 0")

	for control, shows := range map[string]string{`[data-cell="S1:1"]`: "Entry 1 on S1", "#verdict": "is linearizable"} {
		p.Run(chromedp.Focus(chromedp.CSS(control)))
		p.press(kb.Enter)
		p.see("#card", shows)
	}
	began := p.frame().Time
	p.press(kb.Escape + "]")
	p.await(fmt.Sprintf(`$("#scrub").value > %d`, began))
	p.press("[-")
	p.await(fmt.Sprintf(`$("#scrub").value <= %d && $("#speed").value === "0.02"`, began))
	p.do(Command{Op: "speed", Speed: DefaultSpeed})
	p.press("l" + kb.Tab + kb.Enter)
	p.see("h1", "A first election")
}
