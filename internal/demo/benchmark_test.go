//go:build slow

package demo

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/view/viewtest"
)

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

// timeToScreen runs some JavaScript, and returns the milliseconds until an element
// has changed and the browser has drawn that.
func (p page) timeToScreen(script, selector string) float64 {
	return p.Eval[float64](fmt.Sprintf(`new Promise((done) => {
		const $ = (selector) => document.querySelector(selector);
		const press = (key, code) => dispatchEvent(new KeyboardEvent("keydown", {key, code}));
		const began = performance.now(), element = $(%q), before = element.outerHTML;
		new MutationObserver((_, observer) => {
			if (element.outerHTML === before) return;
			observer.disconnect();
			requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
		}).observe(element, {subtree: true, childList: true, attributes: true});
		%s;
	})`, selector, script))
}

// BenchmarkStart times the command until it prints its link, and until its picture
// moves in a browser that was open already.
func BenchmarkStart(b *testing.B) {
	// The browser starts on a blank page, whose address the demo then takes over.
	blankPage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,">`) // a request for an icon would come too late
	}))
	address := blankPage.URL
	p := page{lecturer{t: b}, viewtest.Open(b, address, 1280, 720), address}
	blankPage.Close()

	start := func() (link, moving float64) {
		began := time.Now()
		cmd := exec.Command("go", "tool", "raftlab", "demo", "--listen", blankPage.Listener.Addr().String())
		cmd.Stderr = os.Stderr
		out := must(cmd.StdoutPipe())(b)
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
		must(bufio.NewReader(out).ReadString('\n'))(b)
		link = ms(time.Since(began))
		p.Run(chromedp.Navigate(address))
		defer p.Run(chromedp.Navigate("about:blank"))
		p.see("#clock", "")
		p.timeToScreen("", "#clock")
		return link, ms(time.Since(began))
	}
	start() // warms the caches
	var links, pictures []float64
	for b.Loop() {
		link, moving := start()
		links, pictures = append(links, link), append(pictures, moving)
	}
	b.ReportMetric(median(links), "link-ms")
	b.ReportMetric(median(pictures), "moving-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkAction times a key that crashes or restarts a server until the picture
// shows it. The baseline is a key that selects one, which needs only the page.
func BenchmarkAction(b *testing.B) {
	p := openPage(b, must(reference())(b), five())
	p.elect()
	p.caughtUp()
	var actions, selections []float64
	for b.Loop() {
		selections = append(selections, p.timeToScreen(`press("2", "Digit2")`, "#server-2"))
		actions = append(actions, p.timeToScreen(`press("c")`, "#server-2 > g"))
		p.timeToScreen(`press("Escape")`, "#server-2")
		p.wait(20)
		p.caughtUp()
	}
	b.ReportMetric(median(actions), "action-ms")
	b.ReportMetric(slices.Max(actions), "worst-action-ms")
	b.ReportMetric(median(selections), "selection-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRewind goes back in an hour of simulated time. "scrub" is until the page
// shows the past, and "branch" until it has gone on from there, which needs a run.
// Each goal is the worst: just before a spare. The baseline is a replay of the hour.
func BenchmarkRewind(b *testing.B) {
	const hour scene.Millis = 3_600_000
	p := openPage(b, must(reference())(b), five())
	p.elect()
	for p.timeline.now() < hour {
		if p.wait(3000); p.timeline.now()/3000%20 == 0 {
			p.act(write(1, "1"))
		}
	}
	p.timeline.spares.maker.Wait()
	p.caughtUp()
	recording, gap := p.Recording(), spacing(hour)
	began := time.Now()
	fresh := must(p.course.start(b.Context(), recording.Setup))(b)
	must(fresh.follow(&recording, hour))(b)
	fresh.close()
	replay := ms(time.Since(began))

	var scrubs, branches []float64
	for i := scene.Millis(0); b.Loop(); i++ {
		goal := hour - i%(hour/gap)*gap - 1000
		scrub := p.timeToScreen(fmt.Sprintf(`$("#scrub").value = %d; $("#scrub").dispatchEvent(new Event("input"))`, goal), "#clock")
		scrubs, branches = append(scrubs, scrub), append(branches, scrub+p.timeToScreen(`press("]")`, "#clock"))
		p.timeline.spares.maker.Wait()
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(slices.Max(scrubs), "worst-scrub-ms")
	b.ReportMetric(slices.Max(branches), "worst-branch-ms")
	b.ReportMetric(replay, "replay-ms")
	b.ReportMetric(replay/slices.Max(branches), "x-replay")
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
	b.ReportMetric(residentInRuns(b), "runs-MiB")
	b.ReportMetric(0, "ns/op")
}

// residentInRuns adds up the memory of this process's runs, in MiB. The pages that
// they share count once for each.
func residentInRuns(b *testing.B) (total float64) {
	for line := range strings.Lines(string(must(exec.Command("ps", "-A", "-o", "ppid=,rss=,comm=").Output())(b))) {
		var parent, kib int
		var name string
		if _, err := fmt.Sscan(line, &parent, &kib, &name); err == nil && parent == os.Getpid() && strings.HasSuffix(name, "raft.test") {
			total += float64(kib) / 1024
		}
	}
	return total
}
