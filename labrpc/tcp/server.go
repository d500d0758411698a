package tcp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/labrpc"
)

// A Grant is what one connection may do.
type Grant struct {
	Greeting   []byte // the answer to the client's
	Handlers   *labrpc.Server
	MaxRequest int // a larger one closes the connection
	// FromPeer says that the client is another server. Its connection does not count
	// toward MaxConnections, and its handlers nearly always start in the order of its calls.
	FromPeer bool
}

// A Server answers calls. Whatever goes wrong on a connection ends only that one.
type Server struct {
	TLS *tls.Config // nil for plain TCP
	// Admit decides on a new connection. The certificate is the client's, and is
	// nil unless TLS has verified one. The client is told the error.
	Admit func(greeting []byte, certificate *x509.Certificate) (Grant, error)

	greeting, admitted atomic.Int32 // numbers of connections
}

var errTooManyConnections = fmt.Errorf("the server has its limit of %d connections", MaxConnections)

// Serve accepts connections until ctx ends, and then closes them and listener.
// It does not wait for handlers.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		switch socket, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(redialInterval) // out of file descriptors, most likely, which passes
		case s.greeting.Add(1) > MaxConnections:
			s.greeting.Add(-1)
			_ = socket.Close()
		default:
			go s.serve(ctx, socket)
		}
	}
}

func (s *Server) serve(ctx context.Context, socket net.Conn) {
	if s.TLS != nil {
		socket = tls.Server(socket, s.TLS)
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetDeadline(time.Now().Add(maxSilence))
	grant, err := s.admit(socket)
	s.greeting.Add(-1)
	if err == nil && !grant.FromPeer {
		defer s.admitted.Add(-1)
		if s.admitted.Add(1) > MaxConnections {
			err = errTooManyConnections
		}
	}
	if err != nil {
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
			socket, err = plain.Conn, errors.New("the server requires TLS")
		}
		_ = writeOpening(socket, refusal(0, err))
		return
	}
	if writeOpening(socket, frame{kind: kindGreeting, body: grant.Greeting}) != nil {
		return
	}
	_ = socket.SetDeadline(time.Time{})
	w := &workers{link: newLink(ctx, socket), handlers: grant.Handlers, idle: make(chan job), inOrder: grant.FromPeer}
	_ = w.link.receive(grant.MaxRequest, w.start)
	close(w.idle)
}

func (s *Server) admit(socket net.Conn) (Grant, error) {
	greeting, err := ReadGreeting(socket)
	if err != nil {
		return Grant{}, err
	}
	var certificate *x509.Certificate
	if secure, ok := socket.(*tls.Conn); ok {
		if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
			certificate = chains[0][0]
		}
	}
	return s.Admit(greeting, certificate)
}

// workers run the requests of one connection. A handler may block, so each
// request needs a goroutine, and one that has grown its stack is worth keeping.
type workers struct {
	link     *link
	handlers *labrpc.Server
	idle     chan job // hands a job to a worker that has none
	running  atomic.Int32
	inOrder  bool
}

type job struct {
	call    uint32
	request labrpc.Request
}

func (w *workers) start(f frame) error {
	if f.kind != kindRequest {
		return errForeign
	}
	if w.running.Load() >= MaxCalls {
		return w.link.send(refusal(f.call, errTooManyCalls), nil)
	}
	request, err := w.handlers.Decode(f.method, f.body)
	if err != nil {
		return w.link.send(refusal(f.call, err), nil)
	}
	w.running.Add(1)
	select {
	case w.idle <- job{f.call, request}:
	default:
		go w.work(job{f.call, request})
	}
	if w.inOrder {
		runtime.Gosched() // Go would run the goroutine that it woke last first
	}
	return nil
}

func (w *workers) work(j job) {
	for open := true; open; j, open = <-w.idle {
		reply := j.request.Run()
		w.running.Add(-1)
		if err := w.link.send(frame{kind: kindReply, call: j.call}, reply); err != nil {
			_ = w.link.send(refusal(j.call, fmt.Errorf("encoding the reply: %w", err)), nil)
		}
	}
}
