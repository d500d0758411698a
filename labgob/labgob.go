// Package labgob turns Go values into bytes and back, for RPCs, saved state
// and snapshots.
//
// It follows the rules of [encoding/gob], with a format of its own. Gob
// compiles a codec for every encoder and decoder, which would be most of a
// test's running time; labgob compiles once per type. The CBOR, MessagePack
// and JSON libraries are no substitute, as they differ from gob on values held
// in interfaces, on zero fields or on both.
//
// # Three rules to remember
//
//   - Only fields that start with a capital letter are encoded. Others get a
//     warning.
//   - A type held in an interface, such as a log entry's command, must be
//     passed to [Register] first. Basic types and their slices already are.
//   - Decode into a fresh variable. Zero fields are not sent and maps are
//     merged, so a used variable keeps some of its old contents. This too gets
//     a warning.
//
// # Limits
//
// A value takes at most 1 GiB encoded and 4 GiB decoded. It nests at most 10,000
// deep, so a cyclic value is an error. A stream holds at most 10,000 types, each
// described in at most 64 KiB. Truncated or malformed input is an error, but
// there is no checksum: a changed byte may decode as another value.
//
// # Differences from gob
//
// Where gob would panic or write an unreadable stream, as on a nil pointer,
// labgob returns an error or does what was meant. A decoder never reads past
// the value that it returns, so give it a buffered reader for a file or socket.
package labgob

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"unsafe"

	"github.com/raftlab/raftlab/internal/simrt"
)

// All work is done between simrt.Enter and simrt.Leave, where the race detector
// is blind. Otherwise the shared caches would order their callers and hide the
// races between them. The caller's own Writer, Reader and marshalers run outside.

// A LabEncoder writes a stream of values. It is safe for concurrent use.
type LabEncoder struct {
	mu    sync.Mutex
	w     io.Writer
	types []*sendType  // defined on the stream so far
	room  [4]*sendType // for types, which then seldom allocates
}

// NewEncoder returns an encoder that writes to w.
func NewEncoder(w io.Writer) *LabEncoder {
	enc := &LabEncoder{w: w}
	enc.types = enc.room[:0]
	return enc
}

// Encode writes v, or what v points to, in a single Write. If v cannot be
// encoded, nothing is written and the stream stays usable.
func (enc *LabEncoder) Encode(v any) error {
	enc.mu.Lock()
	defer enc.mu.Unlock()
	e := borrowEncoder()
	defer e.release()
	message, err := e.message(enc.types, v)
	if err != nil {
		return err
	}
	if _, err := enc.w.Write(message); err != nil {
		return err
	}
	enc.keepTypes(e)
	return nil
}

func (enc *LabEncoder) keepTypes(e *encoder) {
	simrt.Enter()
	defer simrt.Leave()
	enc.types = append(enc.types, e.types[len(enc.types):]...)
}

// EncodeValue is Encode for the value that v represents.
func (enc *LabEncoder) EncodeValue(v reflect.Value) error {
	switch {
	case !v.IsValid():
		return enc.Encode(nil)
	case v.CanAddr():
		return enc.Encode(reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface())
	case !v.CanInterface():
		return errors.New("labgob: cannot encode a reflect.Value taken from a lower-case field")
	case v.Kind() == reflect.Interface:
		// Only behind a pointer does it stay an interface.
		holder := reflect.New(v.Type())
		holder.Elem().Set(v)
		return enc.Encode(holder.Interface())
	}
	return enc.Encode(v.Interface())
}

// Append appends to buf what a new encoder would write for v. On an error it
// returns buf unchanged.
func Append(buf []byte, v any) ([]byte, error) {
	e := borrowEncoder()
	defer e.release()
	message, err := e.message(nil, v)
	return appendLarge(buf, message), err
}

// Size returns how many bytes [Append] would add for v, which is none on an error.
func Size(v any) int {
	e := borrowEncoder()
	defer e.release()
	message, _ := e.message(nil, v)
	return len(message)
}

// A LabDecoder reads a stream of values. It is safe for concurrent use.
type LabDecoder struct {
	mu    sync.Mutex
	r     io.Reader
	body  bytes.Buffer  // not pooled: the race detector sees r fill it
	types []*definition // defined on the stream so far
}

// NewDecoder returns a decoder that reads from r.
func NewDecoder(r io.Reader) *LabDecoder { return &LabDecoder{r: r} }

// Decode reads the next value into what v points to, or discards it if v is
// nil. At the end of the stream it returns [io.EOF] and leaves v alone.
func (dec *LabDecoder) Decode(v any) error {
	if err := checkTarget(v); err != nil {
		return err
	}
	dec.mu.Lock()
	defer dec.mu.Unlock()
	m, err := dec.next()
	if err != nil {
		return err
	}
	simrt.Enter()
	defer simrt.Leave()
	// The value may still lie in the caller's buffer.
	simrt.NoteRead(unsafe.Pointer(unsafe.SliceData(m.value)), uintptr(len(m.value)))
	dec.types, err = decodeMessage(dec.types, m, v)
	return err
}

func (dec *LabDecoder) next() (message, error) {
	buffer, ok := dec.r.(*bytes.Buffer)
	if !ok {
		return readMessage(dec.r, &dec.body)
	}
	m, size, err := cutMessage(buffer.Bytes())
	buffer.Next(size)
	return m, err
}

// Unmarshal decodes data, which holds exactly one value, as Decode would. The
// result shares no memory with data.
func Unmarshal(data []byte, v any) error {
	simrt.Enter()
	defer simrt.Leave()
	if err := checkTarget(v); err != nil {
		return err
	}
	m, size, err := cutMessage(data)
	if err != nil {
		return err
	}
	if size < len(data) {
		return fmt.Errorf("labgob: %d more bytes follow the value", len(data)-size)
	}
	_, err = decodeMessage(nil, m, v)
	return err
}

func checkTarget(v any) error {
	switch target := reflect.ValueOf(v); {
	case v == nil:
		return nil
	case target.Kind() != reflect.Pointer:
		return errors.New("labgob: cannot decode into a " + target.Type().String() +
			", which is not a pointer; pass the variable's address")
	case target.IsNil():
		return errors.New("labgob: cannot decode into a nil " + target.Type().String() +
			"; pass the address of a variable")
	}
	return nil
}
