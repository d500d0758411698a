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

	"golang.org/x/sync/semaphore"

	"github.com/raftlab/raftlab/labrpc"
)

// A Grant is what one connection may do.
type Grant struct {
	Greeting   []byte // the answer to the client's
	Handlers   *labrpc.Server
	MaxRequest int // a larger one closes the connection
	// FromPeer says that the client is another server. Its connection does not count
	// toward MaxConnections, its requests never wait for those of others, and their
	// handlers nearly always start in order.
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
	intake := semaphore.NewWeighted(maxIntake)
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
			go s.serve(ctx, socket, intake)
		}
	}
}

func (s *Server) serve(ctx context.Context, socket net.Conn, intake *semaphore.Weighted) {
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
	w := &workers{link: newLink(ctx, socket), grant: grant, intake: intake, idle: make(chan job)}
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
