package servicesim

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/history"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

// A Clerk runs one operation through a solution's clerk, as student code. It
// reports false if it gave up without learning the outcome.
type Clerk[In, Out any] func(In) (output Out, known bool)

// Clients are all those of one service. Their operations make one history, which
// is checked as it grows.
type Clients[In, Out any] struct {
	// Diagnose, if set, is told why the history is not linearizable, and may fail the
	// run under a more telling name.
	Diagnose func(report string)
	// OnReturn, if set, sees each operation that returns.
	OnReturn func(*Operation[In, Out])

	cluster  *harness.Cluster
	prefix   string
	connect  func(*harness.Process) Clerk[In, Out]
	describe func(In, *Out) string
	readOnly func(In) bool
	check    func() history.Result
	draw     func() []*history.View
	recorder *history.Recorder[In, Out]

	all                 []*Client[In, Out]
	returned, nextCheck int
	stopping            bool // Settle has told the workloads to end
	working             int
	shown               bool
}

// NewClients returns a set with no client yet. Their machines are named prefix and
// a number. connect makes a clerk, and runs as student code.
func NewClients[State, In, Out any](c *harness.Cluster, prefix string, model models.Model[State, In, Out],
	connect func(*harness.Process) Clerk[In, Out],
) *Clients[In, Out] {
	recorder := history.NewRecorder[In, Out](sim.Now)
	return &Clients[In, Out]{
		cluster: c, prefix: prefix, connect: connect, describe: model.DescribeOperation, readOnly: model.ReadOnly, recorder: recorder,
		check: func() history.Result { return history.Check(model, recorder.Operations(), history.DefaultSteps) },
		draw:  func() []*history.View { return history.Draw(model, recorder.Operations(), history.DefaultSteps) },
	}
}

// A Client is a machine with one clerk, which runs one operation at a time.
type Client[In, Out any] struct {
	*harness.Machine
	Number int

	clients *Clients[In, Out]
	open    *Operation[In, Out]
	changed sim.Signal // open has
}

// An Operation is one call of a clerk.
type Operation[In, Out any] struct {
	Client *Client[In, Out]
	Input  In
	Output Out // once it is Done
	Done   bool

	record func(Out)
}

func (op *Operation[In, Out]) String() string {
	return fmt.Sprintf("%v's %s", op.Client, op.Client.clients.describe(op.Input, nil))
}

// Add starts a new client, which can reach every server.
func (cs *Clients[In, Out]) Add() *Client[In, Out] {
	number := len(cs.all)
	client := &Client[In, Out]{Machine: cs.cluster.AddClient(fmt.Sprint(cs.prefix, number)), Number: number, clients: cs}
	cs.all = append(cs.all, client)
	client.Process.Go(client.run)
	return client
}

// run keeps to one goroutine, which orders the clerk's calls for the race detector.
func (client *Client[In, Out]) run() {
	cs := client.clients
	var clerk Clerk[In, Out]
	sim.Student(func() { clerk = cs.connect(client.Process) })
	for {
		for client.open == nil {
			client.changed.WaitUntil(sim.Forever)
		}
		op := client.open
		var output Out
		var known bool
		input := op.Input
		sim.Student(func() { output, known = clerk(input) })
		op.Output, op.Done, client.open = output, true, nil
		if known {
			op.record(output)
			cs.noteReturn(op)
		}
		client.changed.Notify()
		cs.cluster.Changed()
	}
}

// noteReturn checks the history often enough for a failure to come soon after its
// cause, and seldom enough for all checks to cost a few times the last.
func (cs *Clients[In, Out]) noteReturn(op *Operation[In, Out]) {
	cs.cluster.Count("operations")
	if !cs.readOnly(op.Input) {
		sim.Count("commits", 1)
	}
	if cs.OnReturn != nil {
		cs.OnReturn(op)
	}
	if cs.returned++; cs.returned >= cs.nextCheck {
		cs.nextCheck = cs.returned + cs.returned/4
		sim.Go(func() { cs.checkSoFar() })
	}
}

// Check fails the run unless the history is linearizable. It ends a scenario.
func (cs *Clients[In, Out]) Check() {
	sim.Count("search-steps", cs.checkSoFar())
	cs.show(cs.draw)
}

func (cs *Clients[In, Out]) checkSoFar() (steps int) {
	result := cs.check()
	switch result.Verdict {
	case history.NotLinearizable:
		cs.show(func() []*history.View { return []*history.View{result.View} })
		if cs.Diagnose != nil {
			cs.Diagnose(result.Report)
		}
		sim.Fail("Linearizability", "%s", result.Report)
	case history.Undecided:
		sim.Fail("Undecided History", "%s", result.Report)
	case history.Linearizable:
	}
	return result.Steps
}

// Begin starts an operation, once the client's last one has returned.
func (client *Client[In, Out]) Begin(input In) *Operation[In, Out] {
	if client.open != nil {
		client.open.Await()
	}
	client.open = &Operation[In, Out]{Client: client, Input: input, record: client.clients.recorder.Begin(client.Number, input)}
	client.changed.Notify()
	return client.open
}

// Await waits, within the budget, for the operation to return.
func (op *Operation[In, Out]) Await() Out {
	if c := op.Client.clients.cluster; !c.Wait(harness.Budget, func() bool { return op.Done }) {
		op.Client.clients.Check()
		c.FailProgress(op.String() + " to return")
	}
	return op.Output
}

// Do runs an operation, within the budget.
func (client *Client[In, Out]) Do(input In) Out { return client.Begin(input).Await() }

// Work has the client run so many operations in the background, singly and in
// bursts, spread over a span of time if nothing holds them up. Settle ends it early.
func (client *Client[In, Out]) Work(operations int, span time.Duration, next func(sim.Rand) In) {
	const meanBurst = 3
	cs, steps := client.clients, sim.NewSeries(sim.Operations)
	cs.working++
	sim.Go(func() {
		for i := 0; i < operations && !cs.stopping; i++ {
			if span > 0 && steps.Random.IntN(meanBurst) == 0 {
				client.rest(steps.Random.Between(0, 2*meanBurst*span/time.Duration(operations)))
			}
			if random, kept := steps.Next(); kept && !cs.stopping {
				for op := client.Begin(next(random)); !op.Done; {
					client.changed.WaitUntil(sim.Forever)
				}
			}
		}
		cs.working--
		cs.cluster.Changed()
	})
}

// rest sleeps, until Settle at the latest.
func (client *Client[In, Out]) rest(d time.Duration) {
	for until := sim.Now() + d; sim.Now() < until && !client.clients.stopping; {
		client.changed.WaitUntil(until)
	}
}

// AwaitWork waits until all work is done. Some operation must return in every budget.
func (cs *Clients[In, Out]) AwaitWork() {
	for seen := -1; cs.working > 0 && seen != cs.returned; {
		seen = cs.returned
		cs.cluster.Wait(harness.Budget, func() bool { return cs.working == 0 })
	}
	cs.Settle()
}

// Settle ends all work, waits within the budget for each open operation, and checks
// the history. Faults must have ended. Clients can be given more work afterwards.
func (cs *Clients[In, Out]) Settle() {
	cs.stopping = true
	for _, client := range cs.all {
		client.changed.Notify()
	}
	for _, client := range cs.all {
		if client.open != nil {
			client.open.Await()
		}
	}
	cs.cluster.Wait(sim.Forever, func() bool { return cs.working == 0 })
	cs.stopping = false
	cs.checkSoFar()
}

// Reach lets the client talk with the given servers, and no others.
func (client *Client[In, Out]) Reach(servers ...*harness.Machine) {
	sim.Logf("%v reaches %s", client, harness.Names(servers))
	for _, m := range client.clients.cluster.Servers {
		client.Host.SetLink(m.Host, false)
		m.Host.SetLink(client.Host, false)
	}
	for _, m := range servers {
		client.Host.SetLink(m.Host, true)
		m.Host.SetLink(client.Host, true)
	}
}

// Deafen loses every reply to the client until Reach or Heal. Its requests arrive.
func (client *Client[In, Out]) Deafen() {
	client.clients.cluster.Fault("replies to %v are lost", client)
	for _, m := range client.clients.cluster.Servers {
		m.Host.SetLink(client.Host, false)
	}
}

// BeginUnheard begins an operation whose replies are lost, and returns once it has
// taken effect. The client then reaches nobody until Reach or Heal.
func (client *Client[In, Out]) BeginUnheard(input In, tookEffect func() bool) *Operation[In, Out] {
	const patience = 3 * time.Second
	client.Deafen()
	op := client.Begin(input)
	sim.Logf("%v begins", op)
	// The first look comes before a retry is likely.
	for pause := 8 * time.Millisecond; ; pause *= 2 {
		if sim.Sleep(pause); tookEffect() {
			break
		}
		if pause > patience/2 {
			client.clients.cluster.NotReached()
			break
		}
	}
	client.Reach()
	return op
}
