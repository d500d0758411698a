// Package timeline writes a run's trace as one offline page. The folder web holds
// the page's code, which starts at main.js.
package timeline

import (
	"embed"
	"io"
	"io/fs"

	"github.com/raftlab/raftlab/internal/advice"
	"github.com/raftlab/raftlab/internal/view"
	"github.com/raftlab/raftlab/sim"
)

//go:embed web
var files embed.FS

// A Timeline is what the page shows.
type Timeline struct {
	Run     string // names the scenario and the seed
	Verdict sim.Verdict

	// Of a failure.
	Property string
	Message  string
	Advice   advice.Advice
	Story    []sim.Event
	Notes    []string

	Replay string
	Debug  string // a command that lacks only the number of the event to stop at
	Trace  []byte // as the run packed it
}

// Write writes the page.
func (t *Timeline) Write(w io.Writer) error {
	web, err := fs.Sub(files, "web")
	if err != nil {
		return err
	}
	return view.Page{Title: t.Run, Name: "timeline", Files: web, Data: t}.Write(w)
}
