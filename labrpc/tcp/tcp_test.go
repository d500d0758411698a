package tcp

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/raftlab/raftlab/labrpc"
)

const testMaxRequest = 1 << 20

type Echo struct{ entered, release chan struct{} }

func (*Echo) Say(text string, reply *string) { *reply = text }

func (e *Echo) Block(_ string, _ *string) {
	e.entered <- struct{}{}
	<-e.release
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func saying(text string) func() []byte { return func() []byte { return []byte(text) } }

// serve starts a server that refuses the greeting "stranger", and gives "peer" privileges.
func serve(t *testing.T) (*Server, *Echo, Dialer) {
	echo := &Echo{make(chan struct{}, MaxCalls), make(chan struct{})}
	t.Cleanup(func() { close(echo.release) })
	server := &Server{Admit: func(greeting []byte, _ *x509.Certificate) (Grant, error) {
		if string(greeting) == "stranger" {
			return Grant{}, errors.New("no strangers")
		}
		return Grant{[]byte("welcome"), labrpc.NewServer(echo), testMaxRequest, string(greeting) == "peer"}, nil
	}}
	listener := listen(t)
	go server.Serve(t.Context(), listener)
	return server, echo, Dialer{Address: listener.Addr().String(), Greeting: saying("hello")}
}

// connect waits for the connection, which can take a busy machine more than dialPatience.
func connect(t *testing.T, dialer Dialer) *Client {
	client := NewClient(t.Context(), dialer)
	for {
		if err := say(t, client, ""); !errors.Is(err, labrpc.ErrNotSent) {
			return client
		}
		time.Sleep(time.Millisecond)
	}
}

func say(t *testing.T, client *Client, text string) error {
	return client.CallContext(t.Context(), "Echo.Say", text, new(string))
}

func expectEcho(t *testing.T, client *Client, text string) {
	t.Helper()
	var reply string
	if err := client.CallContext(t.Context(), "Echo.Say", text, &reply); err != nil || reply != text {
		t.Errorf("got %.20q, %v, want %.20q", reply, err, text)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestCallsOvertakeABlockedOne(t *testing.T) {
	_, echo, dialer := serve(t)
	client := connect(t, dialer)
	go labrpc.EndOf(client).Call("Echo.Block", "", new(string))
	<-echo.entered
	var callers sync.WaitGroup
	for i := range 54 {
		callers.Go(func() { expectEcho(t, client, strings.Repeat(string(rune('a'+i%26)), i*i*i)) })
	}
	callers.Wait()
}

func TestCallsFailWithTheirConnectionAndTheNextReconnects(t *testing.T) {
	_, echo, dialer := serve(t)
	client := connect(t, dialer)
	answered := make(chan bool)
	go func() { answered <- labrpc.EndOf(client).Call("Echo.Block", "", new(string)) }()
	<-echo.entered
	if err := say(t, client, strings.Repeat("x", testMaxRequest)); !errors.Is(err, labrpc.ErrNoReply) {
		t.Errorf("a request past the limit got %v", err)
	}
	if <-answered {
		t.Error("a call outlived its connection")
	}
	expectEcho(t, client, "again")
}

func TestErrorsSayWhetherTheCallWasSent(t *testing.T) {
	_, echo, dialer := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-echo.entered; cancel() }()
	err := labrpc.EndOf(connect(t, dialer)).CallContext(ctx, "Echo.Block", "", new(string))
	if !errors.Is(err, labrpc.ErrNoReply) || errors.Is(err, labrpc.ErrNotSent) {
		t.Errorf("a call that was given up got %v", err)
	}
	mute := Dialer{Address: listen(t).Addr().String(), Greeting: dialer.Greeting}
	if err := say(t, NewClient(t.Context(), mute), ""); !errors.Is(err, labrpc.ErrNotSent) {
		t.Errorf("a call to a server that never greets got %v", err)
	}
}

func TestRefusalsCarryTheirReason(t *testing.T) {
	_, _, dialer := serve(t)
	client := connect(t, dialer)
	err := client.CallContext(t.Context(), "Echo.Shout", "", nil)
	expectError(t, err, "no such handler")
	err = client.CallContext(t.Context(), "Echo.Say", 42, nil)
	expectError(t, err, "decoding the arguments")
	if err = client.CallContext(t.Context(), "Echo.Say", func() {}, nil); err == nil || errors.Is(err, labrpc.ErrNoReply) {
		t.Errorf("arguments that cannot be encoded got %v", err)
	}
	expectEcho(t, client, "still there")

	dialer.Check = func(greeting []byte) error { return errors.New("it said " + string(greeting)) }
	_, err = dialer.Greet(t.Context())
	expectError(t, err, "it said welcome")
	dialer.Greeting = saying("stranger")
	_, err = dialer.Greet(t.Context())
	expectError(t, err, "no strangers")
}

func TestForeignBytesCloseOnlyTheirConnection(t *testing.T) {
	_, _, dialer := serve(t)
	client := connect(t, dialer)
	expectEcho(t, client, "before")
	session := client.session()

	onePulse, _ := appendFrame(nil, frame{kind: kindPulse}, nil)
	var opening bytes.Buffer
	_ = writeOpening(&opening, frame{kind: kindGreeting})
	for _, junk := range []string{
		"GET / HTTP/1.1\r\n\r\n",
		"raftlab\x02",
		preamble + strings.Repeat("\xff", headerSize),
		opening.String() + strings.Repeat("\xff", headerSize),
		opening.String() + strings.Repeat("\x00", headerSize),
	} {
		socket, err := net.Dial("tcp", dialer.Address)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(socket, junk)
		// Pulses keep a connection open that the server has no quarrel with.
		for err == nil {
			if _, err = socket.Read(make([]byte, 1024)); err == nil {
				_, _ = socket.Write(onePulse)
			}
		}
		_ = socket.Close()
	}
	expectEcho(t, client, "after")
	if client.session() != session {
		t.Error("the good connection was closed too")
	}
}

func TestLimitsOnCallsAndConnections(t *testing.T) {
	server, echo, dialer := serve(t)
	client := connect(t, dialer)
	for range MaxCalls {
		go labrpc.EndOf(client).Call("Echo.Block", "", new(string))
		<-echo.entered
	}
	err := say(t, client, "")
	expectError(t, err, "calls are under way")
	err = client.session().call(t.Context(), "Echo.Say", "", nil) // as a client without manners would
	expectError(t, err, "calls are under way")

	server.admitted.Add(MaxConnections - 1)
	_, err = dialer.Greet(t.Context())
	expectError(t, err, "limit of 1024 connections")
	dialer.Greeting = saying("peer")
	expectEcho(t, connect(t, dialer), "a peer gets in")
}

// The server reads only so much, the client queues only so much, and the rest waits.
func TestLargeRequestsWaitTheirTurn(t *testing.T) {
	const size, crowd = 4 << 20, 16
	synctest.Test(t, func(t *testing.T) {
		s, far := pipeSession(t.Context())
		echo := &Echo{make(chan struct{}, crowd), make(chan struct{})}
		w := &workers{
			link: newLink(t.Context(), far), grant: Grant{Handlers: labrpc.NewServer(echo)},
			intake: semaphore.NewWeighted(maxIntake), idle: make(chan job),
		}
		go func() { _ = w.link.receive(MaxFrame, w.start); close(w.idle) }()
		text := strings.Repeat("x", size)
		var callers sync.WaitGroup
		for range crowd {
			callers.Go(func() {
				if err := s.call(t.Context(), "Echo.Block", text, new(string)); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(2 * maxSilence)
		if running := len(echo.entered); running != maxIntake/size-1 {
			t.Errorf("the server works on %d requests of 4 MiB", running)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := s.call(ctx, "Echo.Say", "", nil); !errors.Is(err, labrpc.ErrNotSent) {
			t.Errorf("a call that found no room got %v", err)
		}
		close(echo.release)
		callers.Wait()
	})
}

// pipeSession returns a session in a synctest bubble, and the other end of its socket.
func pipeSession(ctx context.Context) (*session, net.Conn) {
	near, far := net.Pipe()
	s := newSession()
	go s.converse(newLink(ctx, near))
	return s, far
}

func TestSilenceEndsAConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := pipeSession(t.Context())
		start := time.Now()
		if err := s.call(t.Context(), "Echo.Say", "", nil); !errors.Is(err, errSilent) || time.Since(start) != maxSilence {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

// A slowValue takes as long to encode as a large snapshot can.
type slowValue struct{}

func (slowValue) MarshalBinary() ([]byte, error) {
	time.Sleep(2 * maxSilence)
	return nil, nil
}

func TestSlowEncodingAndDecodingAreNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, socket := pipeSession(t.Context())
		far := newLink(t.Context(), socket)
		go far.receive(MaxFrame, func(f frame) error { //nolint:errcheck // it ends with the test
			time.Sleep(2 * maxSilence)
			return far.send(t.Context(), frame{kind: kindReply, call: f.call}, "done")
		})
		if err := s.call(t.Context(), "Echo.Say", slowValue{}, new(string)); err != nil {
			t.Error(err)
		}
	})
}

func TestACallTimesOutOnALiveConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, far := pipeSession(t.Context())
		go newLink(t.Context(), far).receive(MaxFrame, func(frame) error { return nil }) //nolint:errcheck // it ends with the test
		start := time.Now()
		err := s.call(t.Context(), "Echo.Say", "", nil)
		if !errors.Is(err, errTimedOut) || time.Since(start) != callTimeout+pulse || s.hasEnded() {
			t.Errorf("got %v after %v; connection ended: %v", err, time.Since(start), s.hasEnded())
		}
	})
}
