package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/labrpc"
)

const (
	// redialInterval also paces callers that retry a dead server without a pause.
	redialInterval = 50 * time.Millisecond
	// dialPatience is how long calls wait for a connection. After that they fail at
	// once while the attempt goes on, so that their callers can turn elsewhere.
	dialPatience = 250 * time.Millisecond
)

var errTooManyCalls = fmt.Errorf("%d calls are under way already", MaxCalls)

// A Dialer says how to reach one server.
type Dialer struct {
	Address string
	TLS     *tls.Config // nil for plain TCP
	// Greeting returns the first thing that the server gets on each connection.
	Greeting func() []byte
	// Check, if set, sees the server's greeting and may give the connection up.
	Check func(greeting []byte) error
	// Dialed, if set, is told how each of a Client's attempts to connect went.
	Dialed func(error)
}

// Greet connects, returns the server's greeting and hangs up.
func (d Dialer) Greet(ctx context.Context) ([]byte, error) {
	socket, greeting, err := d.dial(ctx)
	if err != nil {
		return nil, err
	}
	_ = socket.Close()
	return greeting, nil
}

func (d Dialer) dial(ctx context.Context) (_ net.Conn, greeting []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxSilence, errSilent)
	defer cancel()
	var socket net.Conn
	if d.TLS == nil {
		socket, err = new(net.Dialer).DialContext(ctx, "tcp", d.Address)
	} else {
		socket, err = (&tls.Dialer{Config: d.TLS}).DialContext(ctx, "tcp", d.Address)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return nil, nil, fmt.Errorf("the server does not use TLS (%w)", err)
	} else if err != nil {
		return nil, nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	greeting, err = d.greet(socket)
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = socket.Close()
		return nil, nil, err
	}
	return socket, greeting, nil
}

func (d Dialer) greet(socket net.Conn) ([]byte, error) {
	if err := writeOpening(socket, frame{kind: kindGreeting, body: d.Greeting()}); err != nil {
		return nil, err
	}
	greeting, err := ReadGreeting(socket)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it hung up without a greeting")
	}
	if err == nil && d.Check != nil {
		err = d.Check(greeting)
	}
	return greeting, err
}

// IsRefusal reports whether an attempt to connect failed because one end would not
// have the other, so that trying again is no use.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[*refusedError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	failed, _ := errors.AsType[*net.OpError](err)
	alerted := failed != nil && failed.Op == "remote error" // how crypto/tls reports the other end's alert
	return refused || distrusted || plain || alerted || errors.Is(err, errForeign)
}

// A Client is a labrpc.Caller to one server. It is safe for concurrent use.
type Client struct {
	ctx    context.Context
	dialer Dialer
	calls  atomic.Int32 // under way, those that wait for a connection included

	mu       sync.Mutex
	current  *session // the latest, which may have ended
	dialedAt time.Time
}

// NewClient returns a client that connects when it is first called, and closes
// for good when ctx ends.
func NewClient(ctx context.Context, dialer Dialer) *Client {
	return &Client{ctx: ctx, dialer: dialer}
}

// CallContext sends a request at most once. Unless args cannot be encoded, its error
// wraps labrpc.ErrNoReply and the cause: nothing that another process does is a
// mistake in this one.
func (c *Client) CallContext(ctx context.Context, method string, args, reply any) error {
	if len(method) > maxMethod || args == nil {
		return fmt.Errorf("a call needs arguments, and a name of at most %d bytes", maxMethod)
	}
	defer c.calls.Add(-1)
	if c.calls.Add(1) > MaxCalls {
		return notSent(errTooManyCalls)
	}
	return c.session().call(ctx, method, args, reply)
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", labrpc.ErrNotSent, cause) }
func noReply(cause error) error { return fmt.Errorf("%w: %w", labrpc.ErrNoReply, cause) }

// session returns the present connection or attempt at one, and starts one if need be.
func (c *Client) session() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.hasEnded() {
		delay := time.Duration(0)
		if c.current != nil {
			delay = max(0, redialInterval-time.Since(c.dialedAt))
		}
		c.current, c.dialedAt = newSession(), time.Now().Add(delay)
		go c.connect(c.current, delay)
	}
	return c.current
}

func (c *Client) connect(s *session, delay time.Duration) {
	time.Sleep(delay)
	defer time.AfterFunc(dialPatience, s.releaseCallers).Stop()
	socket, _, err := c.dialer.dial(c.ctx)
	if c.dialer.Dialed != nil && c.ctx.Err() == nil {
		c.dialer.Dialed(err)
	}
	if err != nil {
		s.end(err)
		return
	}
	s.converse(newLink(c.ctx, socket))
}
