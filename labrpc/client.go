// Package labrpc carries calls between the servers and clients of a lab.
//
// A solution needs only [ClientEnd.Call]. Arguments and replies travel as bytes
// encoded by labgob, so sender and receiver share no memory, and only exported
// fields arrive.
//
// In the tests the bytes cross the simulated network of package simnet, and
// between real processes they cross package tcp.
package labrpc

import (
	"context"
	"errors"
	"fmt"

	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/labgob"
)

// ErrNoReply is a Transport's error for a call that was lost on its way there or
// back, or whose server is down.
var ErrNoReply = errors.New("labrpc: no reply")

// ErrNotSent is an ErrNoReply for a call that certainly did not reach its handler.
var ErrNotSent = fmt.Errorf("%w, as the call was not sent", ErrNoReply)

// A Transport carries calls to one server, where [Server.Dispatch] runs them.
type Transport interface {
	// RoundTrip blocks until it has the reply or gives up. It may keep request.
	// Any error but ErrNoReply is a mistake in the program.
	RoundTrip(method string, request []byte) (reply []byte, err error)
}

// A Caller carries calls as a Transport does, but encodes them itself. On a real
// network that saves copies.
type Caller interface {
	// CallContext is as [ClientEnd.CallContext], except that a mistake in the
	// program is an error other than ErrNoReply.
	CallContext(ctx context.Context, method string, args, reply any) error
}

// A ClientEnd is the way to one server. It is safe for concurrent use.
type ClientEnd struct {
	caller Caller
}

// NewClientEnd returns a ClientEnd that calls through transport.
func NewClientEnd(transport Transport) *ClientEnd { return EndOf(encoding{transport}) }

// EndOf returns a ClientEnd that calls through caller.
func EndOf(caller Caller) *ClientEnd { return &ClientEnd{caller} }

// Call runs a handler such as "Raft.RequestVote" on the server, and reports
// whether its reply arrived and was stored in reply, which must be a pointer to
// a zero value.
//
// False means that the request or the reply was lost, or that the server is down:
// the handler may have run, or may yet. That answer can take seconds, and Call
// waits for as long as a reachable handler does, so hold no lock across it.
// Concurrent calls arrive in any order, and one request may arrive twice.
//
// Call panics if there is no such handler or if a value cannot be encoded.
func (e *ClientEnd) Call(svcMeth string, args, reply any) bool {
	return e.CallContext(context.Background(), svcMeth, args, reply) == nil
}

// CallContext is Call, except that it gives up when ctx ends. Its error wraps
// ErrNoReply, and [ErrNotSent] where the transport can tell.
func (e *ClientEnd) CallContext(ctx context.Context, svcMeth string, args, reply any) error {
	simrt.Yield() // on a real machine too, time passes before args is read
	err := e.caller.CallContext(ctx, svcMeth, args, reply)
	if err != nil && !errors.Is(err, ErrNoReply) {
		panic(fmt.Sprintf("labrpc: calling %s: %v", svcMeth, err))
	}
	return err
}

// encoding makes a Caller of a Transport.
type encoding struct{ transport Transport }

func (e encoding) CallContext(ctx context.Context, method string, args, reply any) error {
	request, err := encode(args)
	if err != nil {
		return fmt.Errorf("encoding the arguments: %w", err)
	}
	response, err := e.roundTripContext(ctx, method, request)
	if err != nil {
		return err
	}
	if err := labgob.Unmarshal(response, reply); err != nil {
		return fmt.Errorf("decoding the reply: %w", err)
	}
	return nil
}

func (e encoding) roundTripContext(ctx context.Context, method string, request []byte) ([]byte, error) {
	if ctx.Done() == nil {
		return e.roundTrip(method, request)
	}
	type outcome struct {
		reply []byte
		err   error
	}
	ended := make(chan outcome, 1)
	go func() {
		reply, err := e.roundTrip(method, request)
		ended <- outcome{reply, err}
	}()
	select {
	case o := <-ended:
		return o.reply, o.err
	case <-ctx.Done():
		return nil, ErrNoReply
	}
}

func (e encoding) roundTrip(method string, request []byte) ([]byte, error) {
	simrt.Enter()
	defer simrt.Leave()
	return e.transport.RoundTrip(method, request)
}

// typicalMessage is room for most messages, so that encoding seldom grows a buffer.
const typicalMessage = 256

func encode(value any) ([]byte, error) {
	simrt.Enter()
	defer simrt.Leave()
	return labgob.Append(make([]byte, 0, typicalMessage), value)
}
