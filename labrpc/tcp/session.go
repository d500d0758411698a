package tcp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/labgob"
)

// callTimeout is how long a call waits for its reply. Time in which the connection
// is busy with a long write does not count, as a snapshot may take minutes.
const callTimeout = 10 * time.Second

var (
	errTimedOut   = errors.New("the server did not answer in time")
	errConnecting = errors.New("there is no connection yet")
)

// A session is the client's side of one connection, from the attempt to make it.
type session struct {
	released       chan struct{} // closed once calls need not wait for the attempt
	releaseCallers func()

	mu       sync.Mutex
	link     *link // nil until the attempt succeeds
	err      error // why the session ended
	lastCall uint32
	waiting  map[uint32]*call // whoever removes a call gives it its outcome
}

type call struct {
	id     uint32
	reply  any
	queued atomic.Bool
	waited time.Duration // since then
	done   chan struct{} // closed once reply is filled in or err is set
	err    error
}

func newSession() *session {
	s := &session{released: make(chan struct{}), waiting: map[uint32]*call{}}
	s.releaseCallers = sync.OnceFunc(func() { close(s.released) })
	return s
}

// converse returns when the link ends.
func (s *session) converse(l *link) {
	s.mu.Lock()
	s.link = l
	s.mu.Unlock()
	s.releaseCallers()
	go l.everyPulse(s.expireCalls)
	s.end(l.receive(MaxFrame, s.deliver))
}

func (s *session) call(ctx context.Context, method string, args, reply any) error {
	<-s.released
	if err := ctx.Err(); err != nil {
		return notSent(err)
	}
	c := &call{reply: reply, done: make(chan struct{})}
	if err := s.begin(c); err != nil {
		return notSent(err)
	}
	if err := s.link.send(ctx, frame{kind: kindRequest, call: c.id, method: method}, args); err != nil {
		s.take(c.id)
		return err
	}
	c.queued.Store(true)
	select {
	case <-c.done:
	case <-ctx.Done():
		if s.take(c.id) != nil {
			return noReply(ctx.Err())
		}
		<-c.done
	}
	return c.err
}

func (s *session) begin(c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if s.link == nil {
		return errConnecting
	}
	s.lastCall++
	c.id = s.lastCall
	s.waiting[c.id] = c
	return nil
}

// take removes a call and returns it, or nil if someone else has.
func (s *session) take(id uint32) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.waiting[id]
	delete(s.waiting, id)
	return c
}

func (c *call) finish(failure error) {
	if failure != nil {
		c.err = noReply(failure)
	}
	close(c.done)
}

func (s *session) deliver(f frame) error {
	if f.kind != kindReply && f.kind != kindRefusal {
		return errForeign
	}
	switch c := s.take(f.call); {
	case c == nil: // its caller has given up
	case f.kind == kindReply:
		c.finish(labgob.Unmarshal(f.body, c.reply))
	default:
		c.finish(&refusedError{string(f.body)})
	}
	return nil
}

// expireCalls runs at each pulse, and does for all calls what would take a timer each.
func (s *session) expireCalls() {
	if s.link.writingLong.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range s.waiting {
		if !c.queued.Load() {
			continue
		}
		if c.waited += pulse; c.waited > callTimeout {
			delete(s.waiting, id)
			c.finish(errTimedOut)
		}
	}
}

func (s *session) end(cause error) {
	defer s.releaseCallers()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cause
	for _, c := range s.waiting {
		c.finish(cause)
	}
	clear(s.waiting)
}

func (s *session) hasEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil
}
