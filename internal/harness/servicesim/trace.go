package servicesim

import (
	"fmt"

	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

// show puts the history on the timeline, the first time only. Its callers draw the
// views even in a run that is not traced, as the search takes scheduling steps and
// tracing must not change those.
func (cs *Clients[In, Out]) show(views ...*history.View) {
	if cs.shown || !sim.Tracing() {
		return
	}
	cs.shown = true
	for part, view := range views {
		operations := make([]trace.Operation, len(view.Bars))
		for i, bar := range view.Bars {
			operations[i] = trace.Operation{
				Part: part, Client: fmt.Sprint(cs.prefix, bar.Client), Text: bar.Text, Conflicts: bar.Conflicts,
				Call: bar.Call, Return: bar.Return, CalledAt: bar.CalledAt, ReturnedAt: bar.ReturnedAt, Returned: bar.Returned,
			}
		}
		for i, point := range view.Order {
			operations[point.Bar].Place, operations[point.Bar].State = i+1, point.State
		}
		sim.TraceHistory(operations)
	}
}
