package kvraft

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/rsm"
)

//raftlab:todo TestBasics Write the store as an rsm.StateMachine: a map, and a command type for the writes.
//raftlab:todo TestExactlyOnce Keep rsm.Sessions in the store, and apply every write through them.
//raftlab:todo TestSnapshots Save the sessions with the keys, and restore both into fresh variables.

// A Command is a write, as it goes to the leader and into the log.
type Command struct {
	ID              rsm.RequestID
	Kind            kvapi.Kind
	Key, Old, Value string
}

// An effect is what came of a write. It is all that a session has to remember.
type effect uint8

const (
	done      effect = iota // the result's OK is false
	doneOK                  // and here true
	tooLarge                // nothing was done
	storeFull               // likewise
)

// A store is the state machine.
type store struct {
	values   *kvapi.Table
	size     int // as kvapi.MaxStoreSize counts it
	sessions rsm.Sessions[effect]
}

func newStore() *store { return &store{values: new(kvapi.Table)} }

func (s *store) Apply(c Command) rsm.Outcome[effect] {
	return s.sessions.Once(c.ID, func() effect { return s.write(c) })
}

func (s *store) write(c Command) effect {
	old, present := s.values.Get(c.Key)
	held := 0
	if present {
		held = sizeOf(c.Key, old)
	}
	set := func(value string, success effect) effect {
		size := s.size - held + sizeOf(c.Key, value)
		switch {
		case len(value) > kvapi.MaxValueSize:
			return tooLarge
		case size > kvapi.MaxStoreSize:
			return storeFull
		}
		s.values.Set(c.Key, value)
		s.size = size
		return success
	}

	switch {
	case c.Kind == kvapi.Put:
		return set(c.Value, done)
	case c.Kind == kvapi.Append:
		return set(old+c.Value, done)
	case c.Kind == kvapi.CompareAndSwap && old == c.Old:
		return set(c.Value, doneOK)
	case c.Kind == kvapi.Delete && present:
		s.values.Delete(c.Key)
		s.size -= held
		return doneOK
	}
	return done
}

func sizeOf(key, value string) int { return len(key) + len(value) + kvapi.KeyOverhead }

// list answers a kvapi.List.
func list(values *kvapi.Table, op kvapi.Op) (result kvapi.Result) {
	size := 0
	values.Ascend(max(op.Key, op.Start), func(key, value string) bool {
		if !strings.HasPrefix(key, op.Key) {
			return false
		}
		if op.PageSize > 0 && size >= op.PageSize {
			result.Next = key
			return false
		}
		result.Pairs = append(result.Pairs, kvapi.Pair{Key: key, Value: value})
		size += len(key) + len(value)
		return true
	})
	return result
}

// A snapshot is a header and then the pairs, in order, in chunks.
const (
	snapshotVersion = 1
	chunkSize       = 256 << 10
	spareRoom       = 256 // for labgob's description of a chunk, and what rsm adds
)

type snapshotHeader struct {
	Version  int
	Sessions rsm.Sessions[effect]
}

func (s *store) Snapshot() (encode func() []byte) {
	header, values, size := snapshotHeader{snapshotVersion, s.sessions.Clone()}, s.values.Copy(), s.size
	return func() []byte {
		// Growing a large buffer would stall the whole process: see labgob.Clone.
		buffer := bytes.NewBuffer(make([]byte, 0, labgob.Size(header)+size+spareRoom))
		encoder := labgob.NewEncoder(buffer)
		must(encoder.Encode(header))
		for start, more := "", true; more; more = start != "" {
			chunk := list(values, kvapi.Op{Start: start, PageSize: chunkSize})
			must(encoder.Encode(chunk.Pairs))
			start = chunk.Next
		}
		return buffer.Bytes()
	}
}

func (s *store) Restore(snapshot []byte) {
	decoder := labgob.NewDecoder(bytes.NewBuffer(snapshot))
	var header snapshotHeader
	must(decoder.Decode(&header))
	if header.Version != snapshotVersion {
		must(fmt.Errorf("it has version %d, want %d", header.Version, snapshotVersion))
	}
	*s = *newStore()
	s.sessions = header.Sessions
	for {
		var chunk []kvapi.Pair
		err := decoder.Decode(&chunk)
		if errors.Is(err, io.EOF) {
			return
		}
		must(err)
		for _, pair := range chunk {
			s.values.Load(pair.Key, pair.Value)
			s.size += sizeOf(pair.Key, pair.Value)
		}
	}
}

// must stops a server that cannot save or load its state: it would serve wrong data.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("kvraft: snapshot: %v", err))
	}
}
