package staff

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/report"
)

// classProgress prints a line for each submission, which suits a terminal and a
// batch job's log alike.
type classProgress struct {
	mu          sync.Mutex
	out         io.Writer
	done, total int

	// The estimate starts after the first submission that took work, as that one
	// also waited for the compiler, and stored ones take no time.
	since  time.Time
	worked int
}

func (p *classProgress) notice(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.out, text)
}

func (p *classProgress) graded(result *grade.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	line := fmt.Sprintf("%*d/%d  %-32.32s %6s  %-14s", len(fmt.Sprint(p.total)), p.done, p.total, report.Names(result), report.Points(result.Score), result.Status)
	switch {
	case !result.Worked:
	case p.since.IsZero():
		p.since = time.Now()
	case p.done < p.total:
		if p.worked++; p.worked >= runtime.GOMAXPROCS(0) { // those before started with the first
			left := time.Since(p.since) / time.Duration(p.worked) * time.Duration(p.total-p.done)
			line += fmt.Sprintf("  about %v left", left.Round(time.Second))
		}
	}
	fmt.Fprintln(p.out, strings.TrimRight(line, " "))
}
