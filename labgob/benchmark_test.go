package labgob_test

import (
	"bytes"
	"encoding/gob"
	"io"
	"reflect"
	"strconv"
	"testing"

	"github.com/raftlab/raftlab/labgob"
	"pgregory.net/rapid"
)

type Entry struct {
	Term, Index int
	Command     any
}

type Op struct {
	Kind, Key, Value string
	Client, Sequence int64
}

type AppendArgs struct {
	Term, Leader, PrevIndex, PrevTerm, Commit int
	Entries                                   []Entry
}

type AppendReply struct {
	Term    int
	Success bool
}

func init() { labgob.Register(Op{}) }

var commands = []struct {
	name string
	make func(i int) any
}{
	{"int", func(i int) any { return 100 + i }},
	{"string", func(i int) any { return "command " + strconv.Itoa(i) }},
	{"struct", func(i int) any { return Op{"Put", strconv.Itoa(i % 10), "x 1 2 y", 1 << 61, int64(i)} }},
}

func logOf(n int, command func(int) any) []Entry {
	log := make([]Entry, n)
	for i := range log {
		log[i] = Entry{Term: 1 + i/50, Index: 1 + i, Command: command(i)}
	}
	return log
}

func tableOf(n int) map[string]string {
	table := map[string]string{}
	for i := range n {
		table["key "+strconv.Itoa(i)] = "value " + strconv.Itoa(i)
	}
	return table
}

type (
	encoder interface{ Encode(any) error }
	decoder interface{ Decode(any) error }
)

// A codec is labgob or its model, encoding/gob.
type codec struct {
	name       string
	newEncoder func(io.Writer) encoder
	newDecoder func(io.Reader) decoder
}

var (
	ours = codec{"labgob",
		func(w io.Writer) encoder { return labgob.NewEncoder(w) },
		func(r io.Reader) decoder { return labgob.NewDecoder(r) }}
	model = codec{"gob",
		func(w io.Writer) encoder { return gob.NewEncoder(w) },
		func(r io.Reader) decoder { return gob.NewDecoder(r) }}
	codecs = []codec{ours, model}
)

// encode returns one stream that holds the values.
func (c codec) encode(t testing.TB, values ...any) *bytes.Buffer {
	stream := new(bytes.Buffer)
	enc := c.newEncoder(stream)
	for _, v := range values {
		must(t, enc.Encode(v))
	}
	return stream
}

func must(t rapid.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// BenchmarkCall is the codec's share of an RPC with four entries.
func BenchmarkCall(b *testing.B) {
	for _, command := range commands {
		args := &AppendArgs{3, 1, 200, 3, 199, logOf(4, command.make)}
		reply := &AppendReply{3, true}
		call := func(b *testing.B, transfer func(from, to any)) {
			for b.Loop() {
				transfer(args, new(AppendArgs))
				transfer(reply, new(AppendReply))
			}
		}
		b.Run(command.name+"/labgob", func(b *testing.B) {
			call(b, func(from, to any) {
				data, err := labgob.Append(nil, from)
				must(b, err)
				must(b, labgob.Unmarshal(data, to))
			})
		})
		b.Run(command.name+"/gob", func(b *testing.B) {
			call(b, func(from, to any) { must(b, gob.NewDecoder(model.encode(b, from)).Decode(to)) })
		})
	}
}

// eachState runs bench on what servers save: logs of 1000 entries, a snapshot and a table.
func eachState(b *testing.B, bench func(b *testing.B, c codec, state any)) {
	run := func(name string, state any) {
		for _, c := range codecs {
			b.Run(name+"/"+c.name, func(b *testing.B) { bench(b, c, state) })
		}
	}
	for _, command := range commands {
		run("log-"+command.name, logOf(1000, command.make))
	}
	run("snapshot", make([]byte, 64<<10))
	run("table", tableOf(1000))
}

func BenchmarkSave(b *testing.B) {
	eachState(b, func(b *testing.B, c codec, state any) {
		size := 0
		for b.Loop() {
			size = c.encode(b, 7, 2, state).Len()
		}
		b.ReportMetric(float64(size), "bytes")
	})
}

func BenchmarkRestore(b *testing.B) {
	eachState(b, func(b *testing.B, c codec, state any) {
		data := c.encode(b, state).Bytes()
		for b.Loop() {
			must(b, c.newDecoder(bytes.NewBuffer(data)).Decode(reflect.New(reflect.TypeOf(state)).Interface()))
		}
	})
}
