package tcp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"
)

// A Handler runs requests. A *labrpc.Server is one.
type Handler interface {
	Dispatch(method string, request []byte) (reply []byte, err error)
}

// A Grant is what one connection may do.
type Grant struct {
	Greeting   []byte // the answer to the client's
	Handler    Handler
	MaxRequest int  // a larger one closes the connection
	Privileged bool // it does not count toward MaxConnections, so others cannot crowd it out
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
	if err == nil && !grant.Privileged {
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
	w := &workers{link: newLink(ctx, socket), handler: grant.Handler, idle: make(chan frame)}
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
	link    *link
	handler Handler
	idle    chan frame // hands a request to a worker that has none
	running atomic.Int32
}

func (w *workers) start(request frame) error {
	if request.kind != kindRequest {
		return errForeign
	}
	if w.running.Add(1) > MaxCalls {
		w.running.Add(-1)
		w.link.send(refusal(request.call, errTooManyCalls))
		return nil
	}
	select {
	case w.idle <- request:
	default:
		go w.work(request)
	}
	return nil
}

func (w *workers) work(request frame) {
	for open := true; open; request, open = <-w.idle {
		reply, err := w.handler.Dispatch(request.method, request.body)
		w.running.Add(-1)
		if err != nil {
			w.link.send(refusal(request.call, err))
		} else {
			w.link.send(frame{kind: kindReply, call: request.call, body: reply})
		}
	}
}
