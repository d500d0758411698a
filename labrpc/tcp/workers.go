package tcp

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/raftlab/raftlab/labrpc"
)

// workers run the requests of one connection. A handler may block, so each
// request needs a goroutine, and one that has grown its stack is worth keeping.
type workers struct {
	link    *link
	grant   Grant
	intake  *semaphore.Weighted // shared by the server's connections; see maxIntake
	idle    chan job            // hands a job to a worker that has none
	running atomic.Int32
}

type job struct {
	call    uint32
	request labrpc.Request
	share   int64 // of the intake
}

func (w *workers) start(f frame) error {
	if f.kind != kindRequest {
		return errForeign
	}
	if w.running.Load() >= MaxCalls {
		return w.refuse(f.call, errTooManyCalls)
	}
	request, err := w.grant.Handlers.Decode(f.method, f.body)
	if err != nil {
		return w.refuse(f.call, err)
	}
	j := job{call: f.call, request: request}
	if len(f.body) >= largeRequest && !w.grant.FromPeer {
		j.share = min(int64(len(f.body)), maxIntake)
		if err := w.intake.Acquire(w.link.ctx, j.share); err != nil {
			return err
		}
	}
	w.running.Add(1)
	select {
	case w.idle <- j:
	default:
		go w.work(j)
	}
	if w.grant.FromPeer {
		runtime.Gosched() // Go would run the goroutine that it woke last first
	}
	return nil
}

func (w *workers) work(j job) {
	for open := true; open; j, open = <-w.idle {
		reply := j.request.Run()
		if j.share > 0 {
			w.intake.Release(j.share)
		}
		if err := w.link.send(w.link.ctx, frame{kind: kindReply, call: j.call}, reply); err != nil {
			_ = w.refuse(j.call, fmt.Errorf("sending the reply: %w", err))
		}
		w.running.Add(-1)
	}
}

func (w *workers) refuse(call uint32, reason error) error {
	return w.link.send(w.link.ctx, refusal(call, reason), nil)
}
