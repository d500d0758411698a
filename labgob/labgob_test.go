package labgob_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/raftlab/raftlab/labgob"
)

func Example() {
	type Put struct{ Key, Value string }
	labgob.Register(Put{})

	var saved bytes.Buffer
	enc := labgob.NewEncoder(&saved)
	if err := errors.Join(enc.Encode(3), enc.Encode([]any{Put{"x", "1"}})); err != nil {
		panic(err)
	}

	var term int
	var commands []any
	dec := labgob.NewDecoder(&saved)
	if err := errors.Join(dec.Decode(&term), dec.Decode(&commands)); err != nil {
		panic(err)
	}
	fmt.Println(term, commands)
	// Output: 3 [{x 1}]
}

func TestSizeIsWhatAppendAdds(t *testing.T) {
	for _, v := range []any{7, strings.Repeat("x", 5000), struct{ Keys []string }{[]string{"a"}}, nil, func() {}} {
		encoded, _ := labgob.Append(nil, v)
		wantEqual(t, labgob.Size(v), len(encoded))
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// decoded returns the decoder's next value.
func decoded[T any](t *testing.T, dec decoder) T {
	t.Helper()
	var v T
	must(t, dec.Decode(&v))
	return v
}

// eachCodec runs a test on gob too, which shows that it asks for gob's behaviour.
func eachCodec(t *testing.T, test func(t *testing.T, c codec)) {
	for _, c := range codecs {
		t.Run(c.name, func(t *testing.T) { test(t, c) })
	}
}

func TestEmptyInputIsEOF(t *testing.T) {
	n := 7
	for _, err := range []error{
		labgob.NewDecoder(new(bytes.Buffer)).Decode(&n),
		labgob.NewDecoder(bytes.NewReader(nil)).Decode(&n),
		labgob.Unmarshal(nil, &n),
	} {
		if err != io.EOF || n != 7 { //nolint:errorlint // programs compare with ==, as gob allows
			t.Errorf("got %v and %d, want EOF and 7", err, n)
		}
	}
}

func TestDecodersCanTakeTurns(t *testing.T) {
	eachCodec(t, func(t *testing.T, c codec) {
		log := logOf(2, commands[2].make)
		stream := c.encode(t, 1, Header{A: 1}, log)
		stream.WriteString("rest")
		wantEqual(t, decoded[int](t, c.newDecoder(stream)), 1)
		wantEqual(t, decoded[Header](t, c.newDecoder(stream)), Header{A: 1})
		wantEqual(t, decoded[[]Entry](t, c.newDecoder(stream)), log)
		wantEqual(t, stream.String(), "rest")
	})
}

func TestStreamsCanBeConcatenated(t *testing.T) {
	dec := labgob.NewDecoder(io.MultiReader(ours.encode(t, Header{A: 1}), ours.encode(t, Op{Key: "k"}, Op{Key: "l"})))
	wantEqual(t, decoded[Header](t, dec), Header{A: 1})
	wantEqual(t, decoded[Op](t, dec), Op{Key: "k"})
	wantEqual(t, decoded[Op](t, dec), Op{Key: "l"})
}

func TestStreamOutlivesErrors(t *testing.T) {
	type unregistered struct{ N int }
	var stream bytes.Buffer
	enc := labgob.NewEncoder(&stream)
	wantError(t, enc.Encode([]any{Op{}, unregistered{}}), "not registered")
	wantEqual(t, stream.Len(), 0)
	must(t, enc.Encode([]any{Op{Key: "refused"}}))
	must(t, enc.Encode([]any{Op{Key: "k"}}))

	dec := labgob.NewDecoder(&stream)
	wantError(t, dec.Decode(0), "not a pointer") // consumes nothing
	wantError(t, dec.Decode(new(int)), "type mismatch")
	wantEqual(t, decoded[[]any](t, dec), []any{Op{Key: "k"}})
}

func TestErrorsOfTheStreamAreReturned(t *testing.T) {
	broken := errors.New("broken")
	r, w := io.Pipe()
	must(t, r.CloseWithError(broken))
	for _, err := range []error{
		labgob.NewEncoder(w).Encode(1),
		labgob.NewDecoder(iotest.ErrReader(broken)).Decode(new(int)),
	} {
		if err != broken { //nolint:errorlint // programs compare with ==, as gob allows
			t.Errorf("got %v, want %v", err, broken)
		}
	}
}

func TestStringsOfAllLengths(t *testing.T) {
	var want []string
	for n := range 300 {
		want = append(want, strings.Repeat(strconv.Itoa(n), n)[:n], "ab")
	}
	wantEqual(t, decoded[[]string](t, labgob.NewDecoder(ours.encode(t, want))), want)
}

func TestSlicesReuseCapacityAndAddNone(t *testing.T) {
	eachCodec(t, func(t *testing.T, c codec) {
		dec := c.newDecoder(c.encode(t, []int{1, 2}, []byte("ab"), []int{1, 2, 3, 4, 5}, []byte("abcde")))
		numbers, text := [3]int{7, 8, 9}, [3]byte{'x', 'y', 'z'}
		a, b := numbers[:0], text[:0]
		must(t, errors.Join(dec.Decode(&a), dec.Decode(&b)))
		must(t, errors.Join(dec.Decode(&a), dec.Decode(&b)))
		wantEqual(t, []any{numbers, string(text[:]), cap(a), cap(b)}, []any{[3]int{1, 2, 9}, "abz", 5, 5})
	})
}

func TestPromotedFieldsAreMatched(t *testing.T) {
	type outer struct {
		C string
		*Packet
	}
	eachCodec(t, func(t *testing.T, c codec) {
		got := outer{Packet: new(Packet)}
		must(t, c.newDecoder(c.encode(t, Header{1, 2})).Decode(&got))
		wantEqual(t, got.Header, Header{1, 2})
	})
	// Gob would panic on the nil pointer.
	wantEqual(t, decoded[outer](t, labgob.NewDecoder(ours.encode(t, Header{1, 2}))).Header, Header{1, 2})
}

func TestInterfacesAreSkipped(t *testing.T) {
	type sent struct {
		Skipped []any
		Kept    any
	}
	stream := ours.encode(t, sent{[]any{nil, Wrapper{Op{}}}, Op{Key: "k"}})
	wantEqual(t, decoded[struct{ Kept any }](t, labgob.NewDecoder(stream)).Kept, Op{Key: "k"})
}

func (r Role) String() string { return strconv.Itoa(int(r)) }

func TestInterfacesWithMethods(t *testing.T) {
	eachCodec(t, func(t *testing.T, c codec) {
		roles := []fmt.Stringer{Role(2), nil}
		dec := c.newDecoder(c.encode(t, roles, []any{1}))
		wantEqual(t, decoded[[]fmt.Stringer](t, dec), roles)
		wantError(t, dec.Decode(new([]fmt.Stringer)), "int is not assignable to type fmt.Stringer")
	})
}

func TestEncodeValueKeepsInterfaces(t *testing.T) {
	var stream bytes.Buffer
	enc := labgob.NewEncoder(&stream)
	must(t, enc.EncodeValue(reflect.ValueOf(Wrapper{1}).Field(0)))
	must(t, enc.EncodeValue(reflect.ValueOf(&Wrapper{2}).Elem().Field(0)))
	dec := labgob.NewDecoder(&stream)
	wantEqual(t, []any{decoded[any](t, dec), decoded[any](t, dec)}, []any{1, 2})
	wantError(t, enc.EncodeValue(reflect.Value{}), "nil value")
}

// Past 127, field numbers and type references take a second byte.
func TestManyFieldsAndTypes(t *testing.T) {
	var fields []reflect.StructField
	var values []any
	for i := range 200 {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeFor[int]()})
		wide := reflect.New(reflect.StructOf(fields)).Elem()
		wide.Field(i).SetInt(1)
		values = append(values, wide.Interface())
	}
	values = append(values, []any{1, "a"})
	dec := labgob.NewDecoder(ours.encode(t, values...))
	for _, want := range values {
		got := reflect.New(reflect.TypeOf(want))
		must(t, dec.Decode(got.Interface()))
		wantEqual(t, got.Elem().Interface(), want)
	}
}

// keeper holds on to the bytes that it is given.
type keeper struct{ Data []byte }

func (k keeper) GobEncode() ([]byte, error) { return k.Data, nil }

func (k *keeper) GobDecode(data []byte) error {
	k.Data = data
	return nil
}

func TestNothingIsSharedWithTheInput(t *testing.T) {
	type all struct {
		Text  string
		Bytes []byte
		Held  any
		Kept  keeper
	}
	want := all{"text", []byte("bytes"), "held", keeper{[]byte("kept")}}
	data, err := labgob.Append([]byte("prefix"), want)
	must(t, err)
	var got all
	must(t, labgob.Unmarshal(bytes.TrimPrefix(data, []byte("prefix")), &got))
	clear(data)
	wantEqual(t, got, want)
}

func TestConcurrentUse(t *testing.T) {
	const writers = 8
	labgob.Forget()
	want := logOf(20, commands[2].make)
	var stream bytes.Buffer
	enc, dec := labgob.NewEncoder(&stream), labgob.NewDecoder(&stream)
	together := func(f func() error) {
		var wg sync.WaitGroup
		for range writers {
			wg.Go(func() {
				if err := f(); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	together(func() error {
		labgob.Register(Op{})
		data, err := labgob.Append(nil, want)
		return errors.Join(err, labgob.Unmarshal(data, new([]Entry)), enc.Encode(want))
	})
	together(func() error {
		var got []Entry
		defer func() { wantEqual(t, got, want) }()
		return dec.Decode(&got)
	})
}
