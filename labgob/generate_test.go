package labgob_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"pgregory.net/rapid"
)

// Reflection cannot make named, recursive or marshaling types, so these stand for them.
type (
	Role int8
	Tree struct {
		Value    int
		Left     *Tree
		Children []Tree
		Named    map[string]*Tree
	}
	Forest []Forest
	Header struct{ A, B int }
	Packet struct {
		Header
		C      string
		Notify chan int
		Call   func()
	}
	Boxed   struct{ N int } // registered as a pointer
	Wrapper struct{ Inner any }
	Handle  struct{ To *int } // An interface holds this without a copy.

	// Celsius has a marshaler with a value receiver, Secret one with a pointer receiver.
	Celsius int8
	Secret  struct{ text string }
)

func (c Celsius) MarshalBinary() ([]byte, error) { return []byte{byte(c)}, nil }

func (c *Celsius) UnmarshalBinary(data []byte) error {
	if len(data) != 1 {
		return errors.New("a temperature takes one byte")
	}
	*c = Celsius(data[0])
	return nil
}

func (s *Secret) GobEncode() ([]byte, error) { return []byte(s.text), nil }

func (s *Secret) GobDecode(data []byte) error {
	s.text = string(data)
	return nil
}

func typesOf(values ...any) []reflect.Type {
	types := make([]reflect.Type, len(values))
	for i, v := range values {
		types[i] = reflect.TypeOf(v)
	}
	return types
}

var (
	anyType    = reflect.TypeFor[any]()
	registered = []any{Op{}, Role(0), &Boxed{}, Wrapper{}, Handle{}, Celsius(0), time.Time{}, map[string]int{}}
	heldTypes  = append(typesOf(registered...),
		typesOf(0, "", true, uint8(0), 1.5, []byte{}, []string{}, []int{}, Boxed{}, &Op{})...)

	// The types of a family can decode each other's values, range permitting.
	families = [][]reflect.Type{
		typesOf(0, int8(0), int16(0), int32(0), int64(0), Role(0)),
		typesOf(uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0)),
		typesOf(float32(0), float64(0)),
		typesOf(complex64(0), complex128(0)),
		typesOf(""), typesOf(false), typesOf([]byte{}), {anyType},
		typesOf(Tree{}), typesOf(Forest{}), typesOf(Packet{}), typesOf(struct{}{}),
		typesOf(time.Time{}), typesOf(Celsius(0)), typesOf(Secret{}),
	}
	leafTypes  = slices.Concat(families...)
	keyTypes   = typesOf(0, "", uint8(0), Header{}, [2]bool{})
	fieldNames = []string{"A", "B", "C", "D", "E"}
)

func init() {
	for _, v := range registered {
		labgob.Register(v)
	}
}

func pick[T any](t *rapid.T, from ...T) T { return from[upTo(t, len(from)-1)] }

func upTo(t *rapid.T, n int) int { return rapid.IntRange(0, n).Draw(t, "n") }

// oneIn is rare in fact: rapid favours the ends of a range, so it tests the middle.
func oneIn(t *rapid.T, n int) bool { return upTo(t, n-1) == n/2 }

func drawType(t *rapid.T, depth int) reflect.Type {
	if depth == 0 {
		return pick(t, pick(t, families...)...)
	}
	switch upTo(t, 7) {
	case 3:
		return reflect.SliceOf(drawType(t, depth-1))
	case 4:
		return reflect.PointerTo(drawType(t, depth-1))
	case 5:
		return reflect.MapOf(pick(t, keyTypes...), drawType(t, depth-1))
	case 6:
		return reflect.ArrayOf(upTo(t, 2), drawType(t, depth-1))
	case 2, 7:
		return drawType(t, 0)
	}
	var fields []reflect.StructField
	for _, name := range fieldNames[:1+upTo(t, 3)] {
		fields = append(fields, reflect.StructField{Name: name, Type: drawType(t, depth-1)})
	}
	return reflect.StructOf(fields)
}

// drawRelative returns a type like typ: with other widths, pointers and fields, and now and then a misfit.
func drawRelative(t *rapid.T, typ reflect.Type) reflect.Type {
	if oneIn(t, 25) && !holdsInterface(typ) {
		misfits := typesOf(0, uint(0), 0.0, "", []byte{}, []int{}, [1]int{}, map[int]int{}, Celsius(0), time.Time{})
		return pick(t, append(misfits, anyType, tagged(typ, reflect.StructField{Name: "A", Type: misfits[0]}))...)
	}
	if oneIn(t, 6) {
		return reflect.PointerTo(drawRelative(t, typ))
	}
	for _, family := range families {
		if slices.Contains(family, typ) {
			return pick(t, family...)
		}
	}
	switch typ.Kind() {
	case reflect.Pointer:
		return drawRelative(t, typ.Elem())
	case reflect.Slice:
		return reflect.SliceOf(drawRelative(t, typ.Elem()))
	case reflect.Array:
		return reflect.ArrayOf(typ.Len(), drawRelative(t, typ.Elem()))
	case reflect.Map:
		return reflect.MapOf(typ.Key(), drawRelative(t, typ.Elem()))
	}
	var fields []reflect.StructField
	for f := range typ.Fields() {
		if !oneIn(t, 5) || holdsInterface(f.Type) {
			fields = append(fields, reflect.StructField{Name: f.Name, Type: drawRelative(t, f.Type)})
		}
	}
	if oneIn(t, 3) || len(fields) == 0 {
		fields = append(fields, reflect.StructField{Name: "Extra", Type: drawType(t, 1)})
	}
	return tagged(typ, rapid.Permutation(fields).Draw(t, "order")...)
}

// tagged returns a struct type that serves only to decode sent. Gob confuses two
// sent types that go into one Go type.
func tagged(sent reflect.Type, fields ...reflect.StructField) reflect.Type {
	fields[0].Tag = reflect.StructTag(sent.String())
	return reflect.StructOf(fields)
}

// holdsInterface keeps interfaces out of skipped fields, where gob loses its place.
func holdsInterface(typ reflect.Type) bool {
	if slices.Contains(leafTypes, typ) {
		return typ == anyType
	}
	if typ.Kind() != reflect.Struct {
		return holdsInterface(typ.Elem())
	}
	for f := range typ.Fields() {
		if holdsInterface(f.Type) {
			return true
		}
	}
	return false
}

// drawValue returns a function that makes equal values which share no memory.
func drawValue(t *rapid.T, typ reflect.Type) func() reflect.Value {
	var choices []uint64
	record := filler{func() uint64 {
		choices = append(choices, rapid.Uint64().Draw(t, "choice"))
		return choices[len(choices)-1]
	}}
	record.value(typ, 5)
	return func() reflect.Value {
		next := 0
		return filler{func() uint64 { next++; return choices[next-1] }}.value(typ, 5)
	}
}

// A filler makes values from a sequence of choices.
type filler struct{ choose func() uint64 }

func (f filler) below(n int) int { return int(f.choose() % uint64(n)) }

func (f filler) value(typ reflect.Type, depth int) reflect.Value {
	v := reflect.New(typ).Elem()
	if depth == 0 || f.below(8) == 5 {
		return v
	}
	floats := []float64{0, math.Copysign(0, -1), 1, -2.5, 0.1, 1e300, 1e-300, math.Inf(1)}
	switch {
	case typ == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(f.below(1<<30)), 5).UTC()))
	case typ == reflect.TypeFor[Secret]():
		v.Set(reflect.ValueOf(Secret{"secret"[:f.below(7)]}))
	case v.CanInt():
		v.SetInt(int64(f.choose()) * int64(1-2*f.below(2)))
	case v.CanUint():
		v.SetUint(f.choose())
	case v.CanFloat():
		v.SetFloat(floats[f.below(len(floats))])
	case v.CanComplex():
		v.SetComplex(complex(floats[f.below(len(floats))], floats[f.below(len(floats))]))
	case typ.Kind() == reflect.Bool:
		v.SetBool(f.below(2) == 1)
	case typ.Kind() == reflect.String:
		v.SetString([]string{"", "a", "\xff\x00é", string(make([]byte, 200))}[f.below(4)])
	default:
		f.fillParts(v, depth-1)
	}
	return v
}

func (f filler) fillParts(v reflect.Value, depth int) {
	switch typ := v.Type(); typ.Kind() {
	case reflect.Interface:
		v.Set(f.value(heldTypes[f.below(len(heldTypes))], depth))
	case reflect.Pointer:
		v.Set(f.value(typ.Elem(), depth+1).Addr())
	case reflect.Slice, reflect.Array:
		if typ.Kind() == reflect.Slice {
			n := f.below(4)
			v.Set(reflect.MakeSlice(typ, n, n))
		}
		for i := range v.Len() {
			v.Index(i).Set(f.value(typ.Elem(), depth))
		}
		if typ.Kind() == reflect.Slice && v.Len() > 0 && f.below(3) == 2 {
			v.SetLen(v.Len() - 1) // leaves an old element in the spare capacity
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(typ))
		for range f.below(3) {
			v.SetMapIndex(f.value(typ.Key(), depth), f.value(typ.Elem(), depth))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			v.Field(i).Set(f.value(typ.Field(i).Type, depth))
		}
	}
}
