package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/internal/inspect"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

const (
	maxClients      = 9
	clientPatience  = 5 * time.Second
	operationsShown = 4 // besides those that wait
)

// clients stand beside whichever server the lecturer picks, so no partition keeps
// them from it. They never retry.
type clients struct {
	operations []*operation // by ID less one, as in the history
	waiting    []*operation
	history    *history.Recorder[models.StoreInput, models.StoreOutput]
}

type operation struct {
	scene.Operation
	command
	label    string // in a log
	life     *life
	index    int // that Start gave it
	returned func(models.StoreOutput)
}

func newClients() clients {
	return clients{history: history.NewRecorder[models.StoreInput, models.StoreOutput](sim.Now)}
}

// request has the first idle client ask something of a server.
func (st *stage) request(l *life, a scene.Action) error {
	if len(st.waiting) == maxClients {
		return fmt.Errorf("all %d clients are waiting for an answer", maxClients)
	}
	op := &operation{life: l, ID: len(st.operations) + 1, Call: models.Get, Key: a.Key}
	op.Operation = scene.Operation{Client: 1, Server: a.Server, Outcome: scene.Waiting}
	for slices.ContainsFunc(st.waiting, func(other *operation) bool { return other.Client == op.Client }) {
		op.Client++
	}
	switch op.label, op.Text = a.Key+"?", "read "+a.Key; {
	case a.Do == scene.Peek:
		op.Text = "read " + a.Key + " unsafely"
	case a.Do == scene.Write:
		op.Call, op.Value, op.label = models.Put, a.Value, a.Key+"="+a.Value
		op.Text = "write " + op.label
	case a.Do == scene.Append && st.Friends:
		op.Call, op.Value, op.label, op.Text = models.Append, a.Value, a.Value, a.Value+" "+a.Key
	case a.Do == scene.Append:
		op.Call, op.Value, op.label = models.Append, a.Value, a.Key+"+"+a.Value
		op.Text = "append " + op.label
	}
	op.returned = st.history.Begin(op.Client, models.StoreInput{Call: op.Call, Key: op.Key, Value: op.Value})
	st.operations, st.waiting = append(st.operations, op), append(st.waiting, op)
	if op.Call == models.Get || l.Paused() { // Start tells of a write at once
		st.announce("C%d asks %v to %s.", op.Client, l.server, op.Text)
	}
	sim.After(clientPatience, func() { st.end(op, scene.Unknown, "it gives up, and cannot know the outcome") })

	switch reader, ok := l.raft.(raftapi.Reader); {
	case a.Do == scene.Peek:
		l.Go(func() { st.succeed(op) }) // on the server, which may be paused
	case a.Do == scene.Read && ok:
		st.read(op, reader)
	default:
		st.propose(op)
	}
	return nil
}

func (st *stage) propose(op *operation) {
	var index int
	var leads bool
	s := op.life.server
	op.life.call(func() { index, _, leads = op.life.raft.Start(op.command) }, func() {
		if !leads {
			st.end(op, scene.Refused, "%v takes no commands, as it is not in charge", s)
		} else if op.index, s.toldLog = index, s.log(); op.Outcome == scene.Waiting {
			st.announce("C%d asks to %s, and %v adds that to its log as entry %d.", op.Client, op.Text, s, index)
		}
	})
}

func (st *stage) read(op *operation, reader raftapi.Reader) {
	var index int
	var err error
	op.life.call(func() {
		ctx, cancel := context.WithTimeout(context.Background(), clientPatience)
		defer cancel()
		index, err = reader.ReadIndex(ctx)
	}, func() {
		switch {
		case errors.Is(err, raftapi.ErrNotLeader):
			st.end(op, scene.Refused, "%v is not the leader", op.life.server)
		case err == nil && st.Wait(clientPatience, func() bool { return op.life.applied >= index }):
			st.succeed(op)
		}
	})
}

// answerOperations is told of each command that a server applies. It reports
// whether a client was waiting there for that very command.
func (st *stage) answerOperations(l *life, index int, applied command) (answered bool) {
	for _, op := range slices.Clone(st.waiting) {
		switch {
		case op.life != l:
		case op.ID == applied.ID:
			st.succeed(op)
			answered = true
		case l.snapshotAt < op.index && op.index <= index: // a no-op may have been passed over
			st.end(op, scene.Lost, "another entry was committed at index %d", op.index)
		}
	}
	return answered
}

func (st *stage) abandonOperations(s *server) {
	for _, op := range slices.Clone(st.waiting) {
		if op.life.server == s {
			st.close(op, scene.Unknown)
		}
	}
}

// close reports whether the operation was still waiting.
func (st *stage) close(op *operation, outcome scene.Outcome) bool {
	i := slices.Index(st.waiting, op)
	if i >= 0 {
		op.Outcome, st.waiting, st.stirred = outcome, slices.Delete(st.waiting, i, i+1), true
	}
	return i >= 0
}

// end is for an operation that has not succeeded.
func (st *stage) end(op *operation, outcome scene.Outcome, why string, args ...any) {
	if st.close(op, outcome) {
		st.tell(major, "C%d fails to %s: %s.", op.Client, op.Text, fmt.Sprintf(why, args...))
	}
}

// succeed answers from the server's store as it is now.
func (st *stage) succeed(op *operation) {
	if !st.close(op, scene.Done) {
		return
	}
	if op.Call != models.Get {
		op.returned(models.StoreOutput{})
		st.tell(major, "%s is committed, so %v applies it and answers C%d.", op.label, op.life.server, op.Client)
		return
	}
	value := op.life.values[op.Key]
	op.returned(models.StoreOutput{Value: value})
	if op.Result = inspect.Clip(value, valueShown); value == "" {
		op.Result = "nothing"
	}
	st.tell(major, "%v tells C%d that %s holds %s.", op.life.server, op.Client, op.Key, op.Result)
	st.judgeHistory(op)
}

func (c *clients) shownOperations() (shown []scene.Operation) {
	for i, op := range c.operations {
		if op.Outcome == scene.Waiting || i >= len(c.operations)-operationsShown {
			shown = append(shown, op.Operation)
		}
	}
	return shown
}
