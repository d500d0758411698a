package filedisk

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// A log file is a signature and then records:
//
//	checksum of the rest (4 bytes) | length of the payload (8) | kind (1) | payload
//
// Its first record is a seal, whose payload is random. A copy of that seal is
// added after each fsync, and so vouches for all that lies before it. A bad record
// with a seal after it was once durable, and is damage. One without is a write that
// a crash interrupted, which nobody was told of.
const (
	signature     = "raftlab log "
	formatVersion = "1\n"

	checksumSize     = 4
	recordHeaderSize = checksumSize + 8 + 1
)

type recordKind byte

const (
	recordSeal   recordKind = iota + 1
	recordLabel             // the payload replaces the label
	recordAppend            // the payload extends the state
	recordSave              // the payload is a snapshotRef, then a new state
)

// ErrDamaged means that a folder has lost something that was durable.
var ErrDamaged = errors.New("damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// A snapshotRef names a snapshot file and vouches for its content. The zero
// value stands for no snapshot.
type snapshotRef struct {
	Number, Size uint64
	Checksum     uint32
}

// beginRecord appends room for a header, which endRecord fills in.
func beginRecord(b []byte) []byte { return append(b, make([]byte, recordHeaderSize)...) }

func endRecord(record []byte, kind recordKind) {
	binary.BigEndian.PutUint64(record[checksumSize:], uint64(len(record)-recordHeaderSize))
	record[recordHeaderSize-1] = byte(kind)
	binary.BigEndian.PutUint32(record, checksum(record[checksumSize:]))
}

func appendRecord(b []byte, kind recordKind, payload ...[]byte) []byte {
	start := len(b)
	b = beginRecord(b)
	for _, part := range payload {
		b = append(b, part...)
	}
	endRecord(b[start:], kind)
	return b
}

func appendSave(b []byte, snapshot snapshotRef, state []byte) []byte {
	ref, _ := binary.Append(nil, binary.BigEndian, snapshot) // its size is fixed
	return appendRecord(b, recordSave, ref, state)
}

// newSeal returns a record that no stored value can imitate.
func newSeal() []byte { return appendRecord(nil, recordSeal, []byte(rand.Text())) }

// cutRecord returns the record at the start of data, or nil if that is not whole.
func cutRecord(data []byte) []byte {
	if len(data) < recordHeaderSize {
		return nil
	}
	size := binary.BigEndian.Uint64(data[checksumSize:])
	if size > uint64(len(data)-recordHeaderSize) {
		return nil
	}
	record := data[:recordHeaderSize+size]
	if checksum(record[checksumSize:]) != binary.BigEndian.Uint32(record) {
		return nil
	}
	return record
}

// contents is what a log file says.
type contents struct {
	seal, label, state []byte
	snapshot           snapshotRef
	size               int // of the file without its torn tail
}

func parseLog(file []byte) (contents, error) {
	rest, ok := bytes.CutPrefix(file, []byte(signature))
	if !ok {
		return contents{}, fmt.Errorf("%w: it does not start as a log does", ErrDamaged)
	}
	if rest, ok = bytes.CutPrefix(rest, []byte(formatVersion)); !ok {
		version, _, _ := bytes.Cut(rest, []byte("\n"))
		return contents{}, fmt.Errorf("in format %.8q, and this program reads format %c", version, formatVersion[0])
	}

	c := contents{seal: bytes.Clone(cutRecord(rest))}
	seals := 0
	for record := cutRecord(rest); record != nil; record = cutRecord(rest) {
		if bytes.Equal(record, c.seal) {
			seals++
		} else if err := c.apply(record); err != nil {
			return contents{}, err
		}
		rest = rest[len(record):]
	}
	c.size = len(file) - len(rest)
	// A file has two seals before it gets its name.
	if seals < 2 || bytes.Contains(rest, c.seal) {
		return contents{}, fmt.Errorf("%w: the record at byte %d was durable, and fails its checksum", ErrDamaged, c.size)
	}
	return c, nil
}

func (c *contents) apply(record []byte) error {
	payload := record[recordHeaderSize:]
	switch kind := recordKind(record[recordHeaderSize-1]); kind {
	case recordLabel:
		c.label = bytes.Clone(payload)
	case recordAppend:
		c.state = append(c.state, payload...)
	case recordSave:
		n, err := binary.Decode(payload, binary.BigEndian, &c.snapshot)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		c.state = append(c.state[:0], payload[n:]...)
	default:
		return fmt.Errorf("%w: it has a record of the unknown kind %d", ErrDamaged, kind)
	}
	return nil
}
