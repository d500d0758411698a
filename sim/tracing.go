package sim

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim/trace"
)

const (
	maxPrintOut = 2000 // bytes that a trace keeps of one write
	// lockMemory is longer than the harness leaves a server without a call.
	lockMemory = 250 * time.Millisecond
)

// TraceOptions ask a run to record what happens.
type TraceOptions struct {
	Constants inspect.Constants
	// Debugged lifts the limits on real time, and calls [DebuggerStop] at the event
	// numbered StopAt, or at the end if there is no such event.
	Debugged bool
	StopAt   int
}

// tracer is nil unless the run is traced. Nothing that it does may block, draw a
// random number or start a goroutine, as any of those would change the run.
var tracer *tracing

type tracing struct {
	TraceOptions
	recorder  trace.Recorder
	histories []func() [][]trace.Operation
	watched   []*watched
	handling  map[unsafe.Pointer]handling // by goroutine
	sites     sites
	stop      debuggerStop
}

// watched is a server whose fields are shown, through all of its lives.
type watched struct {
	inspect.Watcher
	node       *Node         // the latest life
	locksUntil time.Duration // see glance
	booted     bool
}

// handling ties what a goroutine does to the message that it has taken in.
type handling struct {
	node, message int
	isReply       bool
}

func startTracing(options TraceOptions) {
	tracer = &tracing{TraceOptions: options, handling: map[unsafe.Pointer]handling{}, sites: sites{}}
	kernel.Observe(tracer.printed, tracer.unlocking)
}

// Tracing reports whether the run records a trace. Ask before any work to make an event.
func Tracing() bool { return tracer != nil }

// Trace records an event, if the run is traced.
func Trace(event trace.Event) {
	if tracer == nil {
		return
	}
	switch event.Kind {
	case trace.Send, trace.Apply:
		tracer.glance()
	case trace.Save:
		event.Text = tracer.memory() + event.Text
	}
	tracer.add(event)
}

// TraceHistory gives the timeline a history in parts, such as each key's operations.
// Only a traced run calls draw, outside the simulation and once that has ended.
func TraceHistory(draw func() [][]trace.Operation) {
	if tracer != nil {
		tracer.histories = append(tracer.histories, draw)
	}
}

// TraceHandling says that the calling goroutine takes in a message, and calls
// the function named handler with it unless it is a reply. Message 0 ends that.
func TraceHandling(message int, handler string) {
	if tracer == nil {
		return
	}
	if message == 0 {
		tracer.glance()
		delete(tracer.handling, kernel.Self())
		return
	}
	tracer.handling[kernel.Self()] = handling{kernel.CurrentNode(), message, handler == ""}
	tracer.stop.atHandling(message, handler)
}

// Show has the trace follow the fields of the node's values. Nodes of one name are
// lives of one server.
func (n *Node) Show(values ...any) {
	if tracer == nil || len(values) == 0 {
		return
	}
	i := slices.IndexFunc(tracer.watched, func(w *watched) bool { return w.node.name == n.name })
	if i < 0 {
		i, tracer.watched = len(tracer.watched), append(tracer.watched, &watched{})
	}
	w := tracer.watched[i]
	w.node, w.Constants = n, tracer.Constants
	w.Attach(values...)
	tracer.look(w, true)
}

// Hide undoes Show, for a node that has lost its power but is not yet stopped.
func (n *Node) Hide() {
	if tracer != nil {
		tracer.look(tracer.find(n.id), false)
		n.hidden = true
	}
}

func (t *tracing) add(event trace.Event) {
	event.At = Now()
	if event.Node != "" && event.Node == nodeName(kernel.CurrentNode()) {
		event.Where = t.sites.where(event.Kind == trace.Save)
	}
	number, turnedOver := t.recorder.Add(event)
	if t.Debugged && number == t.StopAt && number > 0 {
		t.stop.atEvent(event)
	}
	if turnedOver {
		t.recap()
	}
}

func (t *tracing) recap() {
	for _, w := range t.watched {
		fields, log := w.Seen()
		t.recorder.Add(trace.Event{Kind: trace.Recap, At: Now(), Node: w.node.name, Fields: fields, Log: log})
	}
}

// find returns nil for a node whose fields are not shown.
func (t *tracing) find(node int) *watched {
	if i := slices.IndexFunc(t.watched, func(w *watched) bool { return w.node.id == node && !w.node.hidden }); i >= 0 {
		return t.watched[i]
	}
	return nil
}

// glance looks at the caller's node if its design seems to have no lock. One that
// has may be in the middle of another goroutine's critical section.
func (t *tracing) glance() {
	if w := t.find(kernel.CurrentNode()); w != nil && Now() >= w.locksUntil {
		t.look(w, false)
	}
}

// memory says what the caller's Raft has at a save. Its changes are recorded only once
// it unlocks, which would not show whether they came before the save or after.
func (t *tracing) memory() string {
	if w := t.find(kernel.CurrentNode()); w != nil {
		if fields, last, found := w.Peek(); found {
			return "with " + trace.DescribeMemory(fields, last) + " in memory, "
		}
	}
	return ""
}

// look records how a node's fields have changed since the last look.
func (t *tracing) look(w *watched, boot bool) {
	if w == nil {
		return
	}
	change := w.Look()
	if len(change.Fields) == 0 && change.Log == nil {
		return
	}
	event := trace.StateEvent(change)
	event.Node, event.Term, event.Boot = w.node.name, max(w.Term(), 0), boot
	event.Minor, w.booted = event.Minor || !w.booted, true
	if taken := t.handling[kernel.Self()]; taken.node == w.node.id && !boot {
		event.Message = taken.message
	}
	t.add(event)
}

func (t *tracing) unlocking() {
	if t.sites.inLibrary() {
		return // its own lock, in the middle of the solution's critical section
	}
	if w := t.find(kernel.CurrentNode()); w != nil {
		w.locksUntil = Now() + lockMemory
		t.look(w, false)
	}
	// A goroutine that has acted on a reply may go on to other work.
	if t.handling[kernel.Self()].isReply {
		delete(t.handling, kernel.Self())
	}
}

func (t *tracing) printed(text string) {
	node := nodes[kernel.CurrentNode()]
	if text = strings.TrimRight(text, "\r\n"); text != "" && !node.hidden && !run.finishing {
		t.add(trace.Event{Kind: trace.Print, Node: node.name, Text: strings.Clone(inspect.Clip(text, maxPrintOut))})
	}
}

// drawHistories spins while it waits: to block would give the turn to another goroutine
// of a run that has ended.
func (t *tracing) drawHistories() (parts [][]trace.Operation) {
	if len(t.histories) == 0 {
		return nil
	}
	var drawn atomic.Bool
	kernel.GoOutside(func() {
		for _, draw := range t.histories {
			parts = append(parts, draw()...)
		}
		drawn.Store(true)
	})
	for !drawn.Load() {
		continue
	}
	return slices.DeleteFunc(parts, func(part []trace.Operation) bool { return len(part) == 0 })
}

// finish adds the trace to the result, and retells a failure's story from it.
func (t *tracing) finish(result *Result, stuck bool) {
	t.look(t.find(kernel.CurrentNode()), false)
	t.add(trace.Event{Kind: trace.End})
	if t.Debugged {
		fmt.Fprintf(os.Stderr, "The run has ended: %s, fingerprint=%016x\n%s\n", result.Verdict, result.Fingerprint, result.Message)
		stopDebugger("", true)
		syscall.Exit(0) // nobody reads a result
	}
	t.recap()
	recorded := t.recorder.Trace()
	recorded.History = t.drawHistories()
	if result.Broke() {
		result.Story = nil
		for _, line := range recorded.Story(result.Message, stuck) {
			result.Story = append(result.Story, Event(line))
		}
		if stuck {
			result.Story = append(result.Story, waitingHandlers()...)
		}
	}
	var err error
	if result.Trace, err = recorded.Pack(); err != nil {
		fmt.Fprintln(os.Stderr, "sim: packing the trace:", err)
		syscall.Exit(1)
	}
}
