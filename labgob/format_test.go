package labgob_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/labgob"
)

// These bytes may be on somebody's disk. To change them, change the version.
func TestFormatIsStable(t *testing.T) {
	const stream = "\x81\x02\x00" + "\x02\x05" + // -3
		"\x81\x0b\x22" + "\x0b\x01" + "\x01\x02\x02\xd8\x04\x03\x0c\x0e\x00" + // the log
		"\x00" + "\x1a\x00\x0b\x0e\x03\x04Term\x02\x05Index\x02\x07Command\x08" + // its types
		"\x05\x03int\x02"
	log := []Entry{{1, 300, 7}}
	wantEqual(t, ours.encode(t, -3, log).String(), stream)
	dec := labgob.NewDecoder(strings.NewReader(stream))
	wantEqual(t, decoded[int](t, dec), -3)
	wantEqual(t, decoded[[]Entry](t, dec), log)
}

func TestLogsAreNoLargerThanInGob(t *testing.T) {
	for _, command := range commands {
		log := logOf(100, command.make)
		var oneByOne []any
		for _, entry := range log {
			oneByOne = append(oneByOne, entry)
		}
		for _, values := range [][]any{{1, 2, log[:0]}, {1, 2, log}, {AppendArgs{Entries: log[:1]}}, oneByOne} {
			if got, limit := ours.encode(t, values...).Len(), model.encode(t, values...).Len(); got > limit {
				t.Errorf("%s commands take %d bytes, and %d in gob", command.name, got, limit)
			}
		}
	}
}

// forge returns a message. Its value refers to the definitions from 11 on.
func forge(value string, definitions ...string) []byte {
	var tail []byte
	for i, definition := range definitions {
		if i == 0 {
			tail = []byte{0}
		}
		tail = append(append(tail, number(len(definition))...), definition...)
	}
	return []byte("\x81" + number(len(value)) + number(len(tail)) + value + string(tail))
}

func number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func TestMalformedInput(t *testing.T) {
	const (
		forest = "\x00\x0b\x0f\x00"
		header = "\x00\x0e\x01\x01A\x02"
	)
	filler := strings.Repeat("\xff", 50_000)
	for _, test := range []struct {
		name   string
		data   []byte
		target any
		want   string
	}{
		{"gob's format", model.encode(t, 1).Bytes(), new(int), "not in labgob's format 1"},
		{"later version", []byte("\x82\x02\x00\x02\x02"), new(int), "not in labgob's format 1"},
		{"length over the limit", []byte("\x81" + number(1<<30+1) + "\x00"), new(int), "more than 1 GiB"},
		{"length that lies", []byte("\x81" + number(1<<30) + "\x00"), new(int), "unexpected EOF"},
		{"number over 64 bits", forge("\x02" + filler[:9] + "\x02"), new(int), "corrupt"},
		{"bytes after the value", forge("\x02\x02\x02"), new(int), "corrupt"},
		{"undefined type", forge("\x0b\x00"), new(Header), "corrupt"},
		{"unknown kind", forge("\x0b\x00", "\x00\x10"), new(Header), "corrupt"},
		{"unknown field", forge("\x0b\x02\x02\x00", header), new(Header), "corrupt"},
		{"unfinished struct", forge("\x0b\x01\x02", header), new(Header), "corrupt"},
		{"short array", forge("\x0b\x01\x02", "\x00\x0c\x02\x02"), new([2]int), "corrupt"},
		{"nameless type in an interface", forge("\x08\x0b\x00", header), new(any), "corrupt"},
		{"count beyond the input", forge("\x0b"+number(1<<29), forest), new(Forest), "corrupt"},
		{"count of large elements", forge("\x0b"+number(len(filler))+filler, "\x00\x0b"+header[1:]), new([]large), "corrupt"},
		{"nested counts", forge("\x0b"+strings.Repeat(number(len(filler)), 5000)+filler, forest), new(Forest), "corrupt"},
		{"endless nesting", forge("\x0b"+strings.Repeat("\x01", 20_000)+"\x00", forest), new(Forest), "nests more than"},
		{"endless nesting, skipped", forge("\x0b"+strings.Repeat("\x01", 20_000)+"\x00", forest), nil, "nests more than"},
		{"slice as a key", forge("\x0b\x01\x0c\x00\x00", "\x00\x0d\x08\x02", "\x05[]int\x0b\x02"), new(map[any]int), "map key"},
		{"well formed but vast", forge("\x0b"+number(5000)+string(make([]byte, 5000)), "\x00\x0b"+header[1:]), new([]large), "4 GiB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for _, r := range []io.Reader{bytes.NewBuffer(test.data), bytes.NewReader(test.data)} {
				wantError(t, labgob.NewDecoder(r).Decode(test.target), test.want)
			}
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
				t.Errorf("%d bytes of input allocated %d", len(test.data), allocated)
			}
		})
	}
}

type large struct {
	A       int
	Padding [1 << 20]byte
}

func TestLimitsOnTypes(t *testing.T) {
	wordy := reflect.StructOf([]reflect.StructField{{Name: strings.Repeat("N", 64<<10), Type: anyType}})
	wantError(t, transfer(reflect.Zero(wordy).Interface(), nil), "more than 64 KiB")

	definitions := slices.Repeat([]string{"\x00\x0b\x02"}, 10_001)
	must(t, labgob.Unmarshal(forge("\x0b\x00", definitions[1:]...), nil))
	wantError(t, labgob.Unmarshal(forge("\x0b\x00", definitions...), nil), "corrupt")
}

func TestUnmarshalTakesOneValue(t *testing.T) {
	wantError(t, labgob.Unmarshal(ours.encode(t, 1, 2).Bytes(), new(int)), "5 more bytes")
}

func TestLongLogPassesTheAllocationCheck(t *testing.T) {
	want := logOf(50_000, commands[0].make)
	if got := decoded[[]Entry](t, labgob.NewDecoder(ours.encode(t, want))); !reflect.DeepEqual(got, want) {
		t.Error("the log changed")
	}
}

func TestWhateverNestingEncodesAlsoDecodes(t *testing.T) {
	var tree *Tree
	for range 10_000 {
		tree = &Tree{Left: tree}
	}
	must(t, transfer(tree, new(Tree)))
	must(t, transfer(tree, nil))
	_, err := labgob.Append(nil, &Tree{Left: tree})
	wantError(t, err, "more than 10000 deep")
}

func TestCyclesAreErrors(t *testing.T) {
	tree, forest, named := &Tree{}, make(Forest, 2), Tree{Named: map[string]*Tree{}}
	tree.Left = tree
	forest[0], forest[1] = forest, forest
	named.Named["self"] = &named
	wrapper := &Wrapper{}
	wrapper.Inner = wrapper
	for _, v := range []any{tree, forest, named, wrapper} {
		wantError(t, transfer(v, nil), "cyclic")
	}
}
