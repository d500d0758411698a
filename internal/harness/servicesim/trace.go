package servicesim

import (
	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/sim"
)

// show puts the history on the timeline, the first time only. Its callers draw the
// views even in a run that is not traced, as the search takes scheduling steps and
// tracing must not change those.
func (cs *Clients[In, Out]) show(views ...*history.View) {
	if cs.shown || !sim.Tracing() {
		return
	}
	cs.shown = true
	for _, view := range views {
		sim.TraceHistory(view.Timeline(cs.prefix))
	}
}
