//go:build slow

package demo

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/view/viewtest"
)

var (
	screenshots = flag.String("screenshots", "", "write pictures of the page to this folder")
	allLooks    = flag.Bool("all-looks", false, "take each picture at 1280x720 and 1920x1080, light and dark")
)

// A page is a browser on a lecturer's session.
type page struct {
	lecturer
	*viewtest.Browser
	address string
}

func openPage(t testing.TB, course *Course, setup scene.Setup) page {
	t.Helper()
	l := newLecturer(t, course, setup)
	address, _ := l.serve(false)
	p := page{l, viewtest.Open(t, address, 1280, 720), address}
	p.see("#server-1", "")
	return p
}

// await waits for a JavaScript condition, in which $ is querySelector.
func (p page) await(condition string) {
	p.t.Helper()
	shown := p.Eval[string](`(async () => {
		const $ = (selector) => document.querySelector(selector);
		for (let tries = 0; tries < 2000; tries++) {
			if (` + condition + `) return "";
			await new Promise((wake) => setTimeout(wake, 15));
		}
		return document.body.innerText.replace(/\s+/g, " ") + ".";
	})()`)
	if shown != "" {
		p.t.Fatalf("waited in vain for %s. The page says:\n%s", condition, shown)
	}
}

// see waits until an element is visible and holds the text.
func (p page) see(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("$(%[1]q)?.checkVisibility() && $(%[1]q).textContent.includes(%[2]q)", selector, text))
}

type point struct{ X, Y float64 }

func (p page) centre(selector string) point {
	p.t.Helper()
	p.see(selector, "")
	p.await("document.getAnimations().length === 0")
	return p.Eval[point](fmt.Sprintf(
		`(({x, y, width, height}) => ({X: x + width / 2, Y: y + height / 2}))(document.querySelector(%q).getBoundingClientRect())`, selector))
}

func (p page) click(selector string, options ...chromedp.MouseOption) {
	p.t.Helper()
	at := p.centre(selector)
	p.Run(chromedp.MouseClickXY(at.X, at.Y, options...))
}

func (p page) drag(from, to point, options ...chromedp.MouseOption) {
	p.t.Helper()
	options = append(options, chromedp.ButtonLeft, chromedp.ClickCount(1))
	p.Run(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, options...),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to.X, to.Y, options...),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, options...))
}

func (p page) press(keys string, options ...chromedp.KeyOption) {
	p.t.Helper()
	p.Run(chromedp.KeyEvent(keys, options...))
}

// caughtUp waits until the page shows the session's present.
func (p page) caughtUp() {
	p.t.Helper()
	p.await(fmt.Sprintf(`$("#scrub").value === "%d"`, p.frame().Time))
}

// leadsTo waits for an action's sentence, and then lets time pass until the
// cluster itself shows the outcome.
func (p page) leadsTo(sentence string, outcome func(*scene.Frame) bool) {
	p.t.Helper()
	p.see("#sentence", sentence)
	p.until("the outcome of "+sentence, outcome)
	p.caughtUp()
}

// picture checks that nothing is cut off, and takes a screenshot if those are wanted.
func (p page) picture(name string) {
	p.t.Helper()
	p.await(`["#top", "#story", "aside", "#hands", "footer"].map($).every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1)`)
	if *screenshots == "" {
		return
	}
	p.await("document.getAnimations().length === 0")
	p.Screenshot(filepath.Join(*screenshots, name+".png"))
	if !*allLooks {
		return
	}
	for _, look := range []struct {
		width int64
		dark  bool
	}{{1280, true}, {1920, true}, {1920, false}} {
		p.Run(chromedp.EmulateViewport(look.width, look.width*9/16))
		p.Dark(look.dark)
		p.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-dark=%v.png", name, look.width, look.dark)))
	}
	p.Run(chromedp.EmulateViewport(1280, 720))
}
