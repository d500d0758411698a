package labgob_test

import (
	"bytes"
	"encoding/gob"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/labgob"
)

func TestTypesRegisteredOnlyWithGob(t *testing.T) {
	type (
		Plain     struct{ A, B int }
		ByPointer struct{ Next *ByPointer }
		Renamed   struct{ A int }
		Name      string
		Pair      [2]*Plain // Its zero value cannot be encoded.
		Groups    map[Plain][]string
	)
	gob.RegisterName(strings.Repeat("long", 100), Renamed{})
	values := []any{
		Plain{1, 2}, &ByPointer{&ByPointer{}}, Name("a"), Pair{{A: 1}, {B: 2}}, Groups{{1, 2}: {"a"}},
		[]Plain{{1, 2}}, big.NewInt(5), netip.MustParseAddr("192.0.2.1"),
	}
	for _, v := range values {
		gob.Register(v)
	}
	values = append(values, Renamed{1}, complex64(1), uintptr(1), []float32{1}, []bool{true})
	for _, v := range values {
		data := ours.encode(t, &v).Bytes()
		labgob.Forget() // The reader may be another process.
		var got any
		must(t, labgob.Unmarshal(data, &got))
		if !reflect.DeepEqual(got, v) {
			t.Errorf("got %#v, want %#v", got, v)
		}
	}
}

func TestRegisterServesGobToo(t *testing.T) {
	type Shared struct{ A int }
	labgob.Register(Shared{})
	gob.Register(Shared{}) // panics unless the names agree
	gob.Register(&Boxed{})
	want := []any{Op{Key: "k"}}
	wantEqual(t, decoded[[]any](t, gob.NewDecoder(model.encode(t, want))), want)
}

func TestConflictingRegistrationPanics(t *testing.T) {
	defer func() {
		message, _ := recover().(string)
		wantParts(t, message, []string{"duplicate names", "labgob_test.Op"})
	}()
	labgob.RegisterName("another name", Op{})
}

func TestUnknownNameIsAnError(t *testing.T) {
	data := bytes.Replace(ours.encode(t, Entry{Command: Op{}}).Bytes(), []byte(".Op"), []byte(".No"), 1)
	wantError(t, labgob.Unmarshal(data, new(Entry)), "field Command", "labgob_test.No", "labgob.Register")
}
