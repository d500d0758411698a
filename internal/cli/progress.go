package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/hunt"
	"github.com/raftlab/raftlab/internal/manifest"
)

// progress shows how far a check or a hunt has come: as a bar on a terminal, and as a line
// for each step elsewhere. A failure to show it is no reason to stop.
type progress struct {
	mu       sync.Mutex
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	file, isFile := out.(*os.File)
	p := &progress{out: out, terminal: isFile && onTerminal(file)}
	// The bar is one step longer than the runs, so that it does not end between labs.
	p.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(out), progressbar.OptionSetVisibility(p.terminal),
		progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionSetWidth(30),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	return p
}

func onTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (p *progress) Notice(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.bar.Clear()
	_, _ = fmt.Fprintln(p.out, text)
}

func (p *progress) Building(lab manifest.Lab) { p.step("building " + lab.Name) }

func (p *progress) Finished(lab manifest.Lab, part *check.Part) {
	p.step(fmt.Sprintf("%s %s: %s", lab.Name, part.Test, part.Status()))
}

func (p *progress) step(text string) {
	if p.terminal {
		p.bar.Describe(fmt.Sprintf("%-40s", text))
	} else {
		p.Notice(text)
	}
}

func (p *progress) Planned(runs int) { p.bar.AddMax(runs) }

func (p *progress) Ran(runs int) { _ = p.bar.Add(runs) }

// followHunt makes the bar show the time used. Without a terminal it prints a line
// for each tenth of it.
func (p *progress) followHunt(limit time.Duration) func(hunt.Findings) {
	began, interval := time.Now(), max(limit/10, time.Second)
	if p.terminal {
		interval = 100 * time.Millisecond
	}
	shown := began
	p.bar.ChangeMax64(int64(limit))
	return func(found hunt.Findings) {
		if time.Since(shown) >= interval {
			shown = time.Now()
			p.step(fmt.Sprintf("%d runs, %d paths, %d failed", found.Runs, found.Behaviours, len(found.Failures)))
			_ = p.bar.Set64(int64(min(time.Since(began), limit-1)))
		}
	}
}

func (p *progress) close() {
	_ = p.bar.Finish()
	if !p.terminal {
		p.Notice("")
	}
}
