// Package tcp carries labrpc calls between real processes.
//
// A [Client] keeps one connection to its server, sends any number of calls over
// it at once, and reconnects when it breaks. Frames that are ready together leave
// in one write. That is where the speed comes from, and why this is not net/rpc,
// which writes each message on its own.
//
// A connection opens with a greeting in each direction, whose content is up to
// the caller. From then on both ends send a frame at least every pulse, so that
// silence means a fault and not a slow handler.
package tcp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/raftlab/raftlab/labgob"
)

// The limits of one connection, and of one server.
const (
	// MaxFrame is the most bytes in a request or a reply.
	MaxFrame = 1<<30 + 1<<20 // labgob's limit, and its header
	// MaxCalls is the most calls under way on a connection. Further ones fail.
	MaxCalls = 4096
	// MaxConnections is the most connections to a server, not counting
	// those from its peers. It is also the most that may be greeting it at once.
	MaxConnections = 1024

	maxGreeting = 64 << 10
	// maxBacklog is how many bytes may wait for a socket. Further frames wait for room.
	maxBacklog = 8 << 20
	// maxIntake is how many bytes of large requests a server works on for its clients.
	// The rest stay unread, or a crowd would make every request late and send it again.
	maxIntake    = 32 << 20
	largeRequest = 32 << 10
)

const (
	pulse = 250 * time.Millisecond
	// maxSilence ends a connection, or an attempt to make one.
	maxSilence = 2 * time.Second
)

// preamble opens the stream in each direction. It ends in the protocol's version.
const preamble = "raftlab\x01"

var errForeign = errors.New("the other end does not speak this version of Raftlab's protocol")

type kind byte

const (
	kindGreeting kind = iota + 1
	kindPulse
	kindRequest
	kindReply
	kindRefusal // of a greeting or a request; the body says why
)

// A frame travels as
//
//	length of the body (4 bytes) | call (4) | kind (1) | length of the method (1) | method | body
type frame struct {
	kind   kind
	call   uint32 // pairs a reply with its request
	method string
	body   []byte
}

const (
	headerSize = 10
	maxMethod  = 255
)

// appendFrame appends f. If value is not nil, its encoding takes the place of the body.
func appendFrame(b []byte, f frame, value any) ([]byte, error) {
	start := len(b)
	b = binary.BigEndian.AppendUint32(append(b, 0, 0, 0, 0), f.call)
	b = append(append(b, byte(f.kind), byte(len(f.method))), f.method...)
	bodyStart := len(b)
	b = append(b, f.body...)
	if value != nil {
		var err error
		if b, err = labgob.Append(b, value); err != nil {
			return b[:start], err
		}
	}
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-bodyStart))
	return b, nil
}

// A frameReader reads frames whose bodies have at most limit bytes.
type frameReader struct {
	from    io.Reader
	limit   int
	scratch [max(headerSize, maxMethod)]byte
	method  string // of the last request, which the next one usually repeats
}

// next reads a frame up to its body, which has size bytes.
func (r *frameReader) next() (f frame, size int, err error) {
	header := r.scratch[:headerSize]
	if _, err := io.ReadFull(r.from, header); err != nil {
		return frame{}, 0, err
	}
	announced := binary.BigEndian.Uint32(header)
	if int64(announced) > int64(r.limit) {
		return frame{}, 0, fmt.Errorf("a frame has %d bytes, and the limit is %d", announced, r.limit)
	}
	f = frame{call: binary.BigEndian.Uint32(header[4:]), kind: kind(header[8])}
	if method := r.scratch[:header[9]]; len(method) > 0 {
		if _, err := io.ReadFull(r.from, method); err != nil {
			return frame{}, 0, err
		}
		if string(method) != r.method {
			r.method = string(method)
		}
		f.method = r.method
	}
	return f, int(announced), nil
}

// A refusedError is a server's reason for turning a connection or a call away.
type refusedError struct{ reason string }

func (e *refusedError) Error() string { return e.reason }

func refusal(call uint32, reason error) frame {
	return frame{kind: kindRefusal, call: call, body: []byte(reason.Error())}
}

// writeOpening starts a stream with a greeting or a refusal.
func writeOpening(w io.Writer, f frame) error {
	opening, _ := appendFrame([]byte(preamble), f, nil)
	_, err := w.Write(opening)
	return err
}

// ReadGreeting reads the opening of a stream, and nothing past it.
func ReadGreeting(r io.Reader) ([]byte, error) {
	var start [len(preamble)]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return nil, err
	}
	if string(start[:]) != preamble {
		return nil, errForeign
	}
	f, size, err := (&frameReader{from: r, limit: maxGreeting}).next()
	if err != nil {
		return nil, err
	}
	body := make([]byte, size)
	switch _, err := io.ReadFull(r, body); {
	case err != nil:
		return nil, err
	case f.kind == kindGreeting:
		return body, nil
	case f.kind == kindRefusal:
		return nil, &refusedError{string(body)}
	}
	return nil, errForeign
}
