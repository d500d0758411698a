package history

import (
	"fmt"

	"github.com/raftlab/raftlab/sim/trace"
)

// Timeline returns the view as one part of a run's timeline. A client's name is its
// number after prefix.
func (v *View) Timeline(prefix string) []trace.Operation {
	operations := make([]trace.Operation, len(v.Bars))
	for i, bar := range v.Bars {
		operations[i] = trace.Operation{
			Client: fmt.Sprint(prefix, bar.Client), Text: bar.Text, Conflicts: bar.Conflicts,
			Call: bar.Call, Return: bar.Return, CalledAt: bar.CalledAt, ReturnedAt: bar.ReturnedAt, Returned: bar.Returned,
		}
	}
	for i, point := range v.Order {
		operations[point.Bar].Place, operations[point.Bar].State = i+1, point.State
	}
	return operations
}
