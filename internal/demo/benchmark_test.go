package demo

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// states follows a page's stream, and returns a way to wait for one that holds some text.
func states(b *testing.B, address string) (await func(text string), stream io.Closer) {
	response := must(http.Get(address + "state"))(b)
	lines := bufio.NewScanner(response.Body)
	return func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		b.Fatalf("the stream ended without %s", text)
	}, response.Body
}

// BenchmarkStart times the command until its picture has moved.
func BenchmarkStart(b *testing.B) {
	start := func() time.Duration {
		began := time.Now()
		cmd := exec.Command("go", "tool", "raftlab", "demo", "--listen", "127.0.0.1:0")
		cmd.Stderr = os.Stderr
		out := must(cmd.StdoutPipe())(b)
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
		var address string
		must(fmt.Fscanf(out, "The demo is at %s", &address))(b)
		await, stream := states(b, address)
		defer func() { _ = stream.Close() }()
		await(`"time":5,`)
		return time.Since(began)
	}
	start() // warms the caches
	var total time.Duration
	for b.Loop() {
		total += start()
	}
	b.ReportMetric(ms(total)/float64(b.N), "ms/start")
}

// BenchmarkAction times an action from its request to the state that shows it.
func BenchmarkAction(b *testing.B) {
	l := newLecturer(b, must(reference())(b), five())
	l.elect()
	address, _ := l.serve(false)
	await, stream := states(b, address)
	defer func() { _ = stream.Close() }()
	for i := 0; b.Loop(); i++ {
		body := fmt.Sprintf(`{"op": "act", "action": {"do": "loss", "amount": %d}}`, i%2+1)
		_ = must(http.Post(address+"command", "application/json", strings.NewReader(body)))(b).Body.Close()
		await(fmt.Sprintf("loses %d%%", i%2+1))
		if i%1000 == 999 {
			l.do(Command{Op: "back"}) // keeps the recording within its limit
		}
	}
}

// BenchmarkRewind goes back in an hour of simulated time. "scrub" is until the frame
// shows, and "branch" until a run is there too, to take another path. Each goal is
// the worst: just before a spare. The baseline is a replay of the hour.
func BenchmarkRewind(b *testing.B) {
	const hour scene.Millis = 3_600_000
	l := newLecturer(b, must(reference())(b), five())
	l.elect()
	for l.timeline.now() < hour {
		if l.wait(3000); l.timeline.now()/3000%20 == 0 {
			l.act(write(1, "1"))
		}
	}
	l.timeline.spares.maker.Wait()
	recording, gap := l.Recording(), spacing(hour)
	began := time.Now()
	fresh := must(l.course.start(b.Context(), recording.Setup))(b)
	must(fresh.follow(&recording, hour))(b)
	fresh.close()
	replay := time.Since(began)

	var scrub, branch time.Duration
	for i := scene.Millis(0); b.Loop(); i++ {
		began := time.Now()
		l.do(Command{Op: "seek", To: hour - i%(hour/gap)*gap - scene.Tick})
		scrub = max(scrub, time.Since(began))
		l.wait(0)
		branch = max(branch, time.Since(began))
		l.timeline.spares.maker.Wait()
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(ms(scrub), "worst-scrub-ms")
	b.ReportMetric(ms(branch), "worst-branch-ms")
	b.ReportMetric(ms(replay), "replay-ms")
	b.ReportMetric(float64(replay)/float64(branch), "x-replay")
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
	b.ReportMetric(0, "ns/op")
}
