package labgob_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"pgregory.net/rapid"
)

// The property tests have a fixed seed; -rapid.seed and -rapid.checks override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	labgob.SetWarningHandler(func(string) {})
	os.Exit(m.Run())
}

// An outcome is all that a program can see of sending one value.
type outcome struct {
	failedAt string // "encode", "decode" or ""
	result   any
	size     int
}

func (c codec) send(value, target reflect.Value) (o outcome) {
	if c.name == model.name {
		// Gob calls the marshaler of a nil element, where labgob returns an error.
		defer func() {
			if recover() != nil {
				o = outcome{failedAt: "encode"}
			}
		}()
	}
	var stream bytes.Buffer
	if c.newEncoder(&stream).Encode(value.Interface()) != nil {
		return outcome{failedAt: "encode"}
	}
	size := stream.Len()
	if c.newDecoder(&stream).Decode(target.Addr().Interface()) != nil {
		return outcome{failedAt: "decode", size: size}
	}
	return outcome{"", target.Interface(), size}
}

// drawMessage returns what a program might pass to Encode: a value or its address.
func drawMessage(t *rapid.T, typ reflect.Type) reflect.Value {
	v := drawValue(t, typ)()
	end := v
	for end.Kind() == reflect.Pointer {
		if end.IsNil() { // Gob would panic, or write half a message.
			end.Set(reflect.New(end.Type().Elem()))
		}
		end = end.Elem()
	}
	if typ.Kind() == reflect.Pointer && slices.Contains(typesOf(Secret{}, Celsius(0), time.Time{}), end.Type()) {
		return end.Addr() // Gob panics on a marshaler behind several pointers.
	}
	if typ == anyType || !oneIn(t, 3) {
		return v.Addr()
	}
	return v
}

func TestAgreesWithGob(t *testing.T) {
	for _, test := range []struct {
		name          string
		used, differs bool
	}{
		{name: "same type"},
		{name: "used value", used: true},
		{name: "other type", differs: true},
		{name: "used value of another type", used: true, differs: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			seen := map[string]int{}
			rapid.Check(t, func(t *rapid.T) {
				from := drawType(t, 3)
				to := from
				if test.differs {
					to = drawRelative(t, from)
				}
				target := func() reflect.Value { return reflect.New(to).Elem() }
				if test.used {
					target = drawValue(t, to)
				}
				seen[compareWithGob(t, drawMessage(t, from), target)]++
			})
			t.Log("failures by stage:", seen)
			if seen[""] < seen["encode"]+seen["decode"] || seen["encode"] == 0 || test.differs && seen["decode"] == 0 {
				t.Errorf("the generator gives a poor mix of outcomes: %v", seen)
			}
		})
	}
}

func compareWithGob(t *rapid.T, value reflect.Value, target func() reflect.Value) (failedAt string) {
	got, want := ours.send(value, target()), model.send(value, target())
	if got.failedAt != want.failedAt || !reflect.DeepEqual(got.result, want.result) {
		t.Fatalf("sending %#v\ninto %#v\nlabgob: %#v\ngob:    %#v", value, target(), got, want)
	}
	// A long number may take a byte more than in gob, and so may the header.
	if budget := want.size + want.size/8 + 2; got.size > budget {
		t.Fatalf("%#v takes %d bytes, and %d in gob", value, got.size, want.size)
	}
	return got.failedAt
}

// drawEncoded returns a value that can be encoded, and its encoding.
func drawEncoded(t *rapid.T) (reflect.Value, []byte) {
	for {
		v := drawMessage(t, drawType(t, 2))
		if data, err := labgob.Append(nil, v.Interface()); err == nil {
			return v, data
		}
	}
}

func TestStreamEqualsSeparateValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		enc := labgob.NewEncoder(&stream)
		var want []reflect.Value
		for range 1 + upTo(t, 3) {
			v, data := drawEncoded(t)
			alone := reflect.New(v.Type())
			must(t, labgob.Unmarshal(data, alone.Interface()))
			for range 1 + upTo(t, 1) {
				must(t, enc.EncodeValue(v))
				want = append(want, alone)
			}
		}
		dec := labgob.NewDecoder(pick[io.Reader](t, &stream, iotest.DataErrReader(iotest.OneByteReader(&stream))))
		for _, alone := range want {
			if oneIn(t, 3) {
				must(t, dec.Decode(nil))
				continue
			}
			got := reflect.New(alone.Type().Elem())
			must(t, dec.Decode(got.Interface()))
			if !reflect.DeepEqual(got.Interface(), alone.Interface()) {
				t.Fatalf("got %#v, want %#v", got.Elem(), alone.Elem())
			}
		}
		if err := dec.Decode(nil); err != io.EOF { //nolint:errorlint // programs compare with ==, as gob allows
			t.Fatalf("at the end: got %v, want EOF", err)
		}
	})
}

func TestTruncatedInputIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, data := drawEncoded(t)
		data = data[:1+upTo(t, len(data)-2)]
		target := reflect.New(v.Type())
		for _, r := range []io.Reader{bytes.NewBuffer(data), bytes.NewReader(data)} {
			if err := labgob.NewDecoder(r).Decode(target.Interface()); err != io.ErrUnexpectedEOF { //nolint:errorlint // programs compare with ==, as gob allows
				t.Fatalf("from a %T: got %v, want unexpected EOF", r, err)
			}
		}
		if !target.Elem().IsZero() {
			t.Fatalf("the target was changed to %#v", target.Elem())
		}
	})
}

// checkCorrupt requires that whatever decodes is well formed, and that nothing panics.
func checkCorrupt(data []byte, target any) error {
	if err := labgob.Unmarshal(data, nil); labgob.Unmarshal(data, target) == nil && err != nil {
		return fmt.Errorf("%x decodes, but cannot be skipped: %w", data, err)
	}
	return nil
}

func TestCorruptInputDoesNotPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, data := drawEncoded(t)
		for range 10 {
			corrupt := bytes.Clone(data)
			for range 1 + upTo(t, 2) {
				corrupt[upTo(t, len(data)-1)] = rapid.Byte().Draw(t, "byte")
			}
			must(t, checkCorrupt(corrupt, reflect.New(v.Type()).Interface()))
		}
	})
}

func FuzzUnmarshal(f *testing.F) {
	type everything struct {
		Log   []Entry
		Tree  *Tree
		Table map[any][2]float32
		Heat  Celsius
	}
	log := []Entry{{1, 1, Op{Key: "k"}}, {1, 2, []int{1}}, {2, 3, map[string]int{"a": 1}}}
	f.Add(ours.encode(f, everything{log, &Tree{Left: &Tree{Value: 1}}, map[any][2]float32{"a": {1, 2}}, 3}).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) { must(t, checkCorrupt(data, new(everything))) })
}
