package labgob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
)

// A stream is a sequence of messages, one for each value. Numbers are unsigned
// varints, and a string is its length and then its bytes.
//
//	message     = version len(value) len(definitions) value definitions
//	value       = reference contents
//	definitions = empty | index string(definition)...
//	definition  = string(registered name, or empty) description
//	description = kind                    for a kind without parts
//	            | kindSlice description
//	            | kindArray length description
//	            | kindMap description description
//	            | kindStruct count (string(name) description)...
//	            | kindSeen n              the definition's nth slice, array, map or struct
//
// A reference below firstDefined is a kind without parts. The others index the
// stream's definitions. A message defines the types that it is the first to use,
// and gives the index of the first, so that streams may be concatenated.
//
//	contents of   are
//	bool, uint    a number
//	int           a number, with the sign in its lowest bit
//	float         a number, the bits of a float64 with the bytes reversed
//	complex       two floats
//	string, bytes a string, as is the output of a marshaler
//	interface     0 for nil, or a value whose definition has a name
//	slice, array  count contents...
//	map           count (contents contents)...
//	struct        (field number, from 1; contents)... 0

// version is format 1. No gob stream and no UTF-8 text begins with this byte.
const version = 0x81

const (
	maxSize           = 1 << 30 // bytes in a message, less its header
	maxDepth          = 10_000
	maxTypes          = 10_000
	maxDefinitionSize = 64 << 10
	maxHeaderSize     = 1 + 2*binary.MaxVarintLen32
)

var (
	errMalformed = errors.New("the input is corrupt")
	errTooDeep   = fmt.Errorf("the value is cyclic or nests more than %d deep", maxDepth)
	errTooBig    = errors.New("the value is larger than 1 GiB")
)

// A kind is what the format knows of a type. The numbers are part of the format.
type kind uint8

const (
	kindNone kind = iota // a channel, a function or an unsafe.Pointer
	kindBool
	kindInt
	kindUint
	kindFloat
	kindComplex
	kindString
	kindBytes
	kindInterface
	kindGobEncoded
	kindBinaryMarshaled
	kindSlice
	kindArray
	kindMap
	kindStruct
	kindSeen

	// These occur only in plans.
	kindPointer
	kindPromoted // a field reached through an embedded pointer
)

// firstDefined is the reference to a stream's first definition.
const firstDefined = uint64(kindSlice)

func (k kind) hasParts() bool { return k >= kindSlice }

func (k kind) marshaled() bool { return k == kindGobEncoded || k == kindBinaryMarshaled }

func appendUint(b []byte, x uint64) []byte { return binary.AppendUvarint(b, x) }

// zigzag moves the sign to the lowest bit, which makes small negative numbers short.
func zigzag(x int64) uint64 { return uint64(x<<1 ^ x>>63) }

func appendInt(b []byte, x int64) []byte { return appendUint(b, zigzag(x)) }

// appendPair appends two numbers, the first below 128, in one step if it can.
func appendPair(b []byte, small byte, x uint64) []byte {
	if x < 0x80 {
		return append(b, small, byte(x))
	}
	return appendUint(append(b, small, byte(x)|0x80), x>>7)
}

// appendFloat puts the exponent in the low bytes, which makes round numbers short.
func appendFloat(b []byte, x float64) []byte {
	return appendUint(b, bits.ReverseBytes64(math.Float64bits(x)))
}

func appendString[S string | []byte](b []byte, s S) []byte {
	return append(appendUint(b, uint64(len(s))), s...)
}

// A cursor reads numbers and strings. After its first error it reads only zeros.
type cursor struct {
	data []byte
	pos  int
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
}

func (c *cursor) done() bool { return c.pos == len(c.data) }

func (c *cursor) uint() uint64 {
	var x uint64
	data, pos := c.data, c.pos
	for shift := 0; pos < len(data); shift += 7 {
		b := data[pos]
		pos++
		if shift == 63 && b > 1 {
			break
		}
		x |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			c.pos = pos
			return x
		}
	}
	c.fail(errMalformed)
	return 0
}

// shortUint reads a number if it takes one byte. Unlike uint, it is inlined.
func (c *cursor) shortUint() (uint64, bool) {
	if c.pos < len(c.data) && c.data[c.pos] < 0x80 {
		c.pos++
		return uint64(c.data[c.pos-1]), true
	}
	return 0, false
}

func (c *cursor) int() int64 {
	x := c.uint()
	return int64(x>>1) ^ -int64(x&1)
}

func (c *cursor) float() float64 { return math.Float64frombits(bits.ReverseBytes64(c.uint())) }

// count reads the number of things that follow. Each takes at least a byte.
func (c *cursor) count() int {
	n, ok := c.shortUint()
	if !ok {
		n = c.uint()
	}
	if n > uint64(len(c.data)-c.pos) {
		c.fail(errMalformed)
		return 0
	}
	return int(n)
}

// bytes reads a string without copying it.
func (c *cursor) bytes() []byte {
	n := c.count()
	c.pos += n
	return c.data[c.pos-n : c.pos]
}

// A message is the two parts that follow a header.
type message struct {
	value, definitions []byte
}

type header struct {
	size, valueSize, definitionsSize int
}

// prependHeader completes a message that was built after maxHeaderSize spare bytes.
func prependHeader(b []byte, valueSize int) []byte {
	var room [maxHeaderSize]byte
	h := appendUint(append(room[:0], version), uint64(valueSize))
	h = appendUint(h, uint64(len(b)-maxHeaderSize-valueSize))
	b = b[maxHeaderSize-len(h):]
	copy(b, h)
	return b
}

// parseHeader returns io.ErrUnexpectedEOF if more bytes could complete the header.
func parseHeader(data []byte) (header, error) {
	if len(data) == 0 {
		return header{}, io.EOF
	}
	if data[0] != version {
		return header{}, errVersion
	}
	c := cursor{data: data[:min(len(data), maxHeaderSize)], pos: 1}
	valueSize, definitionsSize := c.uint(), c.uint()
	if c.err != nil && len(data) < maxHeaderSize {
		return header{}, io.ErrUnexpectedEOF
	}
	if c.err != nil || valueSize > maxSize || definitionsSize > maxSize-valueSize {
		return header{}, errHeader
	}
	return header{c.pos, int(valueSize), int(definitionsSize)}, nil
}

var (
	errVersion = errors.New("labgob: the input is corrupt, or not in labgob's format 1")
	errHeader  = errors.New("labgob: the input is corrupt: it announces more than 1 GiB")
)

// cutMessage returns the first message in data and the number of bytes to consume.
func cutMessage(data []byte) (message, int, error) {
	h, err := parseHeader(data)
	if err != nil {
		return message{}, len(data), err
	}
	body := data[h.size:]
	size := h.valueSize + h.definitionsSize
	if size > len(body) {
		return message{}, len(data), io.ErrUnexpectedEOF
	}
	return message{body[:h.valueSize], body[h.valueSize:size]}, h.size + size, nil
}

// readMessage reads one message, and no more, into buf. The buffer grows as bytes
// arrive, because the header may lie.
func readMessage(r io.Reader, buf *bytes.Buffer) (message, error) {
	buf.Reset()
	missing := 3 // the shortest header
	for missing > 0 {
		if _, err := io.CopyN(buf, r, int64(missing)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return message{}, err
		}
		switch h, err := parseHeader(buf.Bytes()); {
		case err == nil:
			missing = h.size + h.valueSize + h.definitionsSize - buf.Len()
		case errors.Is(err, io.ErrUnexpectedEOF):
			missing = 1
		default:
			return message{}, err
		}
	}
	m, _, err := cutMessage(buf.Bytes())
	return m, err
}
