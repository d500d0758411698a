package tcp

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A call fails after callTimeout plus the time that its request takes at slowestRate.
const (
	callTimeout = 10 * time.Second
	slowestRate = 1 << 20 // bytes a second
)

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
	id       uint32
	deadline time.Time
	done     chan struct{} // closed once reply or err is set
	reply    []byte
	err      error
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

func (s *session) call(ctx context.Context, method string, request []byte) ([]byte, error) {
	<-s.released
	if err := ctx.Err(); err != nil {
		return nil, notSent(err)
	}
	c, err := s.begin(method, request)
	if err != nil {
		return nil, notSent(err)
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		s.mu.Lock()
		s.finish(c.id, nil, ctx.Err())
		s.mu.Unlock()
	}
	return c.reply, c.err
}

func (s *session) begin(method string, request []byte) (*call, error) {
	timeout := callTimeout + time.Duration(len(request))*time.Second/slowestRate
	c := &call{deadline: time.Now().Add(timeout), done: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil, s.err
	}
	if s.link == nil {
		return nil, errConnecting
	}
	s.lastCall++
	c.id = s.lastCall
	s.waiting[c.id] = c
	s.link.send(frame{kind: kindRequest, call: c.id, method: method, body: request})
	return c, nil
}

func (s *session) deliver(f frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f.kind {
	case kindReply:
		s.finish(f.call, f.body, nil)
	case kindRefusal:
		s.finish(f.call, nil, &refusedError{string(f.body)})
	default:
		return errForeign
	}
	return nil
}

// finish needs mu. It does nothing to a call that is finished already.
func (s *session) finish(id uint32, reply []byte, cause error) {
	c := s.waiting[id]
	if c == nil {
		return
	}
	delete(s.waiting, id)
	if c.reply = reply; cause != nil {
		c.err = noReply(cause)
	}
	close(c.done)
}

// expireCalls does for all calls what would otherwise take a timer each.
func (s *session) expireCalls() {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range s.waiting {
		if now.After(c.deadline) {
			s.finish(id, nil, errTimedOut)
		}
	}
}

func (s *session) end(cause error) {
	defer s.releaseCallers()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cause
	for id := range s.waiting {
		s.finish(id, nil, cause)
	}
}

func (s *session) hasEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil
}
