package raft

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/raftlab/raftlab/labgob"
)

// A journal is stored as frames that hold records, the first the header too:
//
//	checksum of the rest (4 bytes) | length of the payload (4 bytes) | payload
//
// A crash can tear what was not synced. Nothing that depends on it has left the
// server, so reading simply stops at the first frame that is not whole.
const (
	checksumSize  = 4
	frameOverhead = checksumSize + 4
)

// journalSlack is how many records a journal with no live entries may gather.
const journalSlack = 32

// maxRecordEntries keeps a record of large commands within labgob's 1 GiB a value.
const maxRecordEntries = 256

// A journal encodes records. The payloads form one labgob stream, so that each
// type is described once. The zero value has yet to begin.
type journal struct {
	encoder *labgob.LabEncoder
	buffer  bytes.Buffer // the next frame: room for its overhead, and its payload so far
	weight  int          // the entries since begin, counting a record without any as one
}

// needsRewrite reports whether the journal should begin anew, given how many
// entries the log holds. That is so after a restart, as the old one may end in a
// torn frame, and once it is mostly old votes and overwritten entries.
func (j *journal) needsRewrite(liveEntries int) bool {
	return j.encoder == nil || j.weight > 2*liveEntries+journalSlack
}

func (j *journal) begin(head header) {
	*j = journal{}
	j.buffer.Write(make([]byte, frameOverhead))
	j.encoder = labgob.NewEncoder(&j.buffer)
	j.encode(head)
}

// frame returns the bytes that add r to the journal. They are valid until the next call.
func (j *journal) frame(r record) []byte {
	j.weight += max(1, len(r.Entries))
	for len(r.Entries) > maxRecordEntries {
		j.encode(record{r.CurrentTerm, r.VotedFor, r.FirstIndex, r.Entries[:maxRecordEntries]})
		r.FirstIndex, r.Entries = r.FirstIndex+maxRecordEntries, r.Entries[maxRecordEntries:]
	}
	j.encode(r)

	frame := j.buffer.Bytes()
	binary.BigEndian.PutUint32(frame[checksumSize:], uint32(len(frame)-frameOverhead))
	binary.BigEndian.PutUint32(frame, crc32.ChecksumIEEE(frame[checksumSize:]))
	j.buffer.Truncate(frameOverhead)
	return frame
}

func (j *journal) encode(value any) {
	if err := j.encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("raft: cannot encode the log: %v", err))
	}
}

// readJournal returns the header and the records in all whole frames of state.
func readJournal(state []byte) (header, []record, error) {
	var stream bytes.Buffer
	for payload, rest, ok := cutFrame(state); ok; payload, rest, ok = cutFrame(rest) {
		stream.Write(payload)
	}
	if stream.Len() == 0 {
		return header{}, nil, errors.New("its first frame, which no crash can tear, is damaged")
	}

	decoder := labgob.NewDecoder(&stream)
	var head header
	if err := decoder.Decode(&head); err != nil {
		return header{}, nil, err
	}
	if head.Version != stateVersion {
		return header{}, nil, fmt.Errorf("it has version %d, want %d", head.Version, stateVersion)
	}
	var records []record
	for stream.Len() > 0 {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return header{}, nil, fmt.Errorf("record %d: %w", len(records), err)
		}
		records = append(records, r)
	}
	return head, records, nil
}

// cutFrame splits data after its first frame, and reports whether that is whole.
func cutFrame(data []byte) (payload, rest []byte, ok bool) {
	if len(data) < frameOverhead {
		return nil, nil, false
	}
	end := frameOverhead + int64(binary.BigEndian.Uint32(data[checksumSize:]))
	if end > int64(len(data)) || crc32.ChecksumIEEE(data[checksumSize:end]) != binary.BigEndian.Uint32(data) {
		return nil, nil, false
	}
	return data[frameOverhead:end], data[end:], true
}
