package servicesim

import (
	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

// show puts the history on the timeline, the first time only.
func (cs *Clients[In, Out]) show(draw func() []*history.View) {
	if cs.shown {
		return
	}
	cs.shown = true
	sim.TraceHistory(func() (parts [][]trace.Operation) {
		for _, view := range draw() {
			parts = append(parts, view.Timeline(cs.prefix))
		}
		return parts
	})
}
