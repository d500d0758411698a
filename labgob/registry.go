package labgob

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/bits"
	"reflect"

	"github.com/raftlab/raftlab/internal/simrt"
)

// Register lets values of v's type be held in interfaces. The type is also
// registered with encoding/gob, and a type registered only there works too.
func Register(v any) {
	simrt.Enter()
	defer simrt.Leave()
	// This is the name that gob would choose.
	t := reflect.TypeOf(v)
	if t.PkgPath() != "" {
		RegisterName(t.PkgPath()+"."+t.Name(), v)
	} else {
		RegisterName(t.String(), v)
	}
}

// RegisterName is Register with a name of the caller's choice for the type. It
// panics if the name or the type is already registered differently.
func RegisterName(name string, v any) {
	simrt.Enter()
	defer simrt.Leave()
	gob.RegisterName(name, v)
	t := reflect.TypeOf(v)
	base, err := baseType(t)
	if err != nil {
		panic(err)
	}
	namesByType.add(base, name)
	typesByName.add(name, t)
}

// As in gob, T and *T share a name, and it decodes to whichever was registered.
var (
	namesByType cache[reflect.Type, string]
	typesByName cache[string, reflect.Type]
)

func registeredName(base reflect.Type) (string, error) {
	if name := namesByType.all()[base]; name != "" {
		return name, nil
	}
	if name := nameInGob(base); name != "" {
		return name, nil
	}
	return "", errNotRegistered(base)
}

func registeredType(def *definition, contents []byte) (reflect.Type, error) {
	if def.name == "" {
		return nil, errMalformed
	}
	if t := typesByName.all()[def.name]; t != nil {
		return t, nil
	}
	if t := typeInGob(def, contents); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("name not registered for interface: %q; pass that type to labgob.Register first", def.name)
}

// Gob has no call that searches its registry, which also holds the basic types.
// The functions below ask it through its documented format, in which a message
// that holds an interface is
//
//	length gobInterface string(name) typeID string(contents)

// gobInterface is gob's type ID for interfaces, and the zero that precedes any value but a struct.
const gobInterface = "\x10\x00"

// nameInGob returns the name under which gob knows the type, or "".
func nameInGob(base reflect.Type) (name string) {
	var stream bytes.Buffer
	// Gob writes the name first. It does not matter if the zero value then fails
	// to encode, or makes the type's marshaler panic.
	defer func() {
		_ = recover()
		_, message := cutGobUint(stream.Bytes())
		if rest, ok := bytes.CutPrefix(message, []byte(gobInterface)); ok {
			length, rest := cutGobUint(rest)
			name = string(rest[:length])
		}
	}()
	sample := reflect.New(base).Interface()
	_ = gob.NewEncoder(&stream).Encode(&sample)
	return ""
}

// typeInGob returns the type that gob knows by the definition's name, or nil. It
// has gob decode a value of the right shape that bears the name.
func typeInGob(def *definition, contents []byte) reflect.Type {
	const maxLevels = 8
	t := standIn(def.typ, maxLevels)
	if t == nil {
		return nil
	}
	sample := reflect.New(t).Elem()
	if def.typ.kind.marshaled() {
		sample.SetBytes((&cursor{data: contents}).bytes())
	}
	// The first Encode defines the stand-in's types; the second is a bare message to rewrite.
	var stream bytes.Buffer
	enc := gob.NewEncoder(&stream)
	if enc.EncodeValue(sample) != nil {
		return nil
	}
	defined := stream.Len()
	if enc.EncodeValue(sample) != nil {
		return nil
	}
	_, bare := cutGobUint(stream.Bytes()[defined:])
	typeID, value := cutGobUint(bare)
	message := appendGobString([]byte(gobInterface), []byte(def.name))
	message = appendGobString(appendGobUint(message, typeID), value)

	dec := gob.NewDecoder(bytes.NewReader(appendGobString(stream.Bytes()[:defined], message)))
	var v any
	if dec.DecodeValue(reflect.New(t)) != nil || dec.Decode(&v) != nil {
		return nil
	}
	return reflect.TypeOf(v)
}

// standIn returns a Go type whose zero value gob will decode into any type of
// the given shape, or nil if the shape is extravagant.
func standIn(wire *wireType, levels int) reflect.Type {
	const maxArraySize = 64 << 10
	if wire.elem == nil {
		return standIns[wire.kind]
	}
	if levels == 0 {
		return nil
	}
	elem := standIn(wire.elem, levels-1)
	switch {
	case elem == nil:
	case wire.kind == kindSlice:
		return reflect.SliceOf(elem)
	case wire.kind == kindArray:
		// Arrays of empty arrays take no memory, but any time to encode.
		nestedEmpty := elem.Kind() == reflect.Array && elem.Size() == 0
		if !nestedEmpty && wire.length <= maxArraySize/max(int(elem.Size()), 1) {
			return reflect.ArrayOf(wire.length, elem)
		}
	case wire.kind == kindMap:
		if key := standIn(wire.key, levels-1); key != nil {
			return reflect.MapOf(reflect.PointerTo(key), elem) // A pointer is always a valid key.
		}
	}
	return nil
}

var standIns = [...]reflect.Type{
	kindBool:            reflect.TypeFor[bool](),
	kindInt:             reflect.TypeFor[int](),
	kindUint:            reflect.TypeFor[uint](),
	kindFloat:           reflect.TypeFor[float64](),
	kindComplex:         reflect.TypeFor[complex128](),
	kindString:          stringType,
	kindBytes:           reflect.TypeFor[[]byte](),
	kindInterface:       anyType,
	kindGobEncoded:      reflect.TypeFor[gobEncoded](),
	kindBinaryMarshaled: reflect.TypeFor[binaryMarshaled](),
	kindStruct:          reflect.TypeFor[struct{}](),
}

type gobEncoded []byte

func (b gobEncoded) GobEncode() ([]byte, error) { return b, nil }

func (*gobEncoded) GobDecode([]byte) error { return nil }

type binaryMarshaled []byte

func (b binaryMarshaled) MarshalBinary() ([]byte, error) { return b, nil }

func (*binaryMarshaled) UnmarshalBinary([]byte) error { return nil }

// A number in gob is one byte below 128, or else a negated length and then big-endian bytes.
func appendGobUint(b []byte, x int) []byte {
	if x < 0x80 {
		return append(b, byte(x))
	}
	size := (bits.Len(uint(x)) + 7) / 8
	b = append(b, byte(-size))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(x>>(8*i)))
	}
	return b
}

func appendGobString(b, s []byte) []byte { return append(appendGobUint(b, len(s)), s...) }

// cutGobUint trusts b, which gob has just written.
func cutGobUint(b []byte) (x int, rest []byte) {
	if len(b) == 0 {
		return 0, nil
	}
	if b[0] < 0x80 {
		return int(b[0]), b[1:]
	}
	end := 1 + int(-b[0])
	for _, digit := range b[1:end] {
		x = x<<8 | int(digit)
	}
	return x, b[end:]
}
