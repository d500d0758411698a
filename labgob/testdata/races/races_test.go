// Package races holds the scenarios of labgob's race_test.go. Each runs two
// goroutines of one node with nothing to order them.
package races

import (
	"bytes"
	"encoding/gob"
	"sync"
	"testing"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

type Op struct{ Key string }

type Entry struct {
	Term    int
	Command any
}

// A Counter is encoded by its own methods, under its own lock.
type Counter struct {
	mu sync.Mutex
	n  byte
}

func (c *Counter) GobEncode() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return []byte{c.n}, nil
}

func (c *Counter) GobDecode(data []byte) error {
	c.add(data[0])
	return nil
}

func (c *Counter) add(n byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.n += n
}

type State struct {
	Term    int
	Log     []Entry
	Data    []byte
	Table   map[string]string
	Leader  *int
	Counter Counter
	local   int
}

func newState() *State {
	return &State{
		Term: 1, Log: []Entry{{1, 1}, {2, Op{"k"}}}, Data: []byte("data"),
		Table: map[string]string{"k": "v"}, Leader: new(1),
	}
}

func init() { gob.Register(Op{}) }

func save(v any) []byte {
	var saved bytes.Buffer
	if err := labgob.NewEncoder(&saved).Encode(v); err != nil {
		panic(err)
	}
	return saved.Bytes()
}

func load(v, from any) {
	if err := labgob.NewDecoder(bytes.NewReader(save(from))).Decode(v); err != nil {
		panic(err)
	}
}

func encode(s *State) { save(s) }

func decode(s *State) { load(s, newState()) }

func useCodec() {
	labgob.Register(Op{})
	load(new(State), newState())
}

// pair runs first and, later, second.
func pair(name string, first, second func(*State)) simtest.Scenario {
	return simtest.Scenario{Name: name, Run: func() {
		sim.NewNode("server").Go(func() {
			sim.Student(func() {
				s := newState()
				go first(s)
				time.Sleep(time.Second)
				second(s)
			})
		})
		sim.Sleep(time.Minute)
	}}
}

var sink int

func TestRacy(t *testing.T) {
	simtest.Run(t,
		pair("encode_field", encode, func(s *State) { s.Term++ }),
		pair("encode_element", encode, func(s *State) { s.Log[1].Term++ }),
		pair("encode_bytes", encode, func(s *State) { s.Data[3]++ }),
		pair("encode_map", encode, func(s *State) { s.Table["l"] = "w" }),
		pair("encode_pointee", encode, func(s *State) { *s.Leader++ }),
		pair("write_then_encode", func(s *State) { s.Log[1].Term++ }, func(s *State) { save(s.Log) }),
		pair("decode_field", decode, func(s *State) { sink = s.Term }),
		pair("decode_slice", decode, func(s *State) { sink = len(s.Log) }),
		pair("decode_element", func(s *State) { load(new(s.Log), []Entry{{Term: 5}}) },
			func(s *State) { sink = s.Log[0].Term }),
		pair("decode_bytes", func(s *State) { load(new(s.Data), []byte("x")) }, func(s *State) { sink = int(s.Data[0]) }),
		pair("decode_map", decode, func(s *State) { sink = len(s.Table["k"]) }),
		pair("decode_pointee", decode, func(s *State) { sink = *s.Leader }),
		pair("codec_orders_nothing", func(s *State) { s.Term++; useCodec() }, func(s *State) { useCodec(); s.Term++ }),
	)
}

func TestClean(t *testing.T) {
	simtest.Run(t,
		pair("both_encode", encode, encode),
		pair("separate_values", func(*State) { useCodec() }, func(*State) { useCodec() }),
		pair("encode_beside_unexported_field", encode, func(s *State) { s.local++ }),
		pair("decode_beside_unexported_field", decode, func(s *State) { s.local++ }),
		pair("decode_beside_omitted_field", func(s *State) { load(s, &State{}) }, func(s *State) { sink = s.Term }),
		pair("append_past_encoded_part", func(s *State) { save(s.Log[:1]) }, func(s *State) { s.Log[1].Term++ }),
		pair("marshaler_with_a_lock", encode, func(s *State) { s.Counter.add(1) }),
	)
}
