package labgob

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
	"unsafe"
)

// The codec reaches values through unsafe.Pointer, as reflect.Value is several
// times slower. This file holds what it assumes about Go's memory layout.

// A layout tells how to treat the memory of one Go type.
type layout struct {
	goType  reflect.Type
	pointer typeWord // the type of a pointer to it
	size    uintptr
	kind    kind
}

// marshalers are the interfaces by which a type takes over one direction of its coding.
type marshalers struct {
	gob, binary reflect.Type
}

var (
	whenEncoding = marshalers{reflect.TypeFor[gob.GobEncoder](), reflect.TypeFor[encoding.BinaryMarshaler]()}
	whenDecoding = marshalers{reflect.TypeFor[gob.GobDecoder](), reflect.TypeFor[encoding.BinaryUnmarshaler]()}

	anyType    = reflect.TypeFor[any]()
	stringType = reflect.TypeFor[string]()
)

func layoutOf(t reflect.Type, m marshalers) layout {
	pointer := reflect.PointerTo(t)
	l := layout{t, wordOf(pointer), t.Size(), kindOf(t)}
	switch {
	case pointer.Implements(m.gob):
		l.kind = kindGobEncoded
	case pointer.Implements(m.binary):
		l.kind = kindBinaryMarshaled
	}
	return l
}

func kindOf(t reflect.Type) kind {
	switch t.Kind() {
	case reflect.Bool:
		return kindBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return kindInt
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return kindUint
	case reflect.Float32, reflect.Float64:
		return kindFloat
	case reflect.Complex64, reflect.Complex128:
		return kindComplex
	case reflect.String:
		return kindString
	case reflect.Interface:
		return kindInterface
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return kindBytes
		}
		return kindSlice
	case reflect.Array:
		return kindArray
	case reflect.Map:
		return kindMap
	case reflect.Struct:
		return kindStruct
	case reflect.Pointer:
		return kindPointer
	}
	return kindNone
}

// baseType strips t of its pointers, which the format does not record.
func baseType(t reflect.Type) (reflect.Type, error) {
	const maxPointers = 100
	for range maxPointers {
		if t.Kind() != reflect.Pointer {
			return t, nil
		}
		t = t.Elem()
	}
	return nil, fmt.Errorf("type %v points to itself", t)
}

// addressOf returns p as a typed pointer, like reflect.NewAt but with no search for the type.
func (l *layout) addressOf(p unsafe.Pointer) any { return box{l.pointer, p}.open() }

// at returns the variable at p.
func (l *layout) at(p unsafe.Pointer) reflect.Value { return reflect.ValueOf(l.addressOf(p)).Elem() }

// omitted reports whether a field that holds the value at p is left out of its struct.
func (l *layout) omitted(p unsafe.Pointer) bool {
	switch l.kind {
	case kindBool, kindInt, kindUint:
		return loadUint(p, l.size) == 0
	case kindFloat:
		return loadFloat(p, l.size) == 0
	case kindComplex:
		half := l.size / 2
		return loadFloat(p, half) == 0 && loadFloat(unsafe.Add(p, half), half) == 0
	case kindString:
		return *(*string)(p) == ""
	case kindBytes, kindSlice:
		return (*sliceHeader)(p).len == 0
	case kindMap, kindInterface:
		return *(*unsafe.Pointer)(p) == nil
	case kindGobEncoded, kindBinaryMarshaled:
		return l.at(p).IsZero()
	}
	return false
}

// A shortcut marks the commonest types of field, which a struct's loop codes by itself.
type shortcut uint8

const (
	noShortcut shortcut = iota
	shortcutInt64
	shortcutString
	shortcutAny
)

func (l *layout) shortcut() shortcut {
	switch {
	case l.kind == kindInt && l.size == 8:
		return shortcutInt64
	case l.kind == kindString:
		return shortcutString
	case l.goType == anyType:
		return shortcutAny
	}
	return noShortcut
}

// isStringMap reports whether the map type can be used as a map[string]string.
func (l *layout) isStringMap() bool {
	return l.goType.Key() == stringType && l.goType.Elem() == stringType
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// A typeWord identifies a Go type within this process.
type typeWord unsafe.Pointer

// A box is the two words of an any.
type box struct {
	typ  typeWord
	data unsafe.Pointer
}

func boxOf(v any) box { return *(*box)(unsafe.Pointer(&v)) }

func (b box) open() any { return *(*any)(unsafe.Pointer(&b)) }

func wordOf(t reflect.Type) typeWord { return boxOf(reflect.Zero(t).Interface()).typ }

var intWord, stringWord = boxOf(0).typ, boxOf("").typ

// storedInBox reports whether an interface holds a t in its data word, as it
// does a pointer or a map. For other types the word points to a copy.
func storedInBox(t reflect.Type) bool { return boxOf(reflect.Zero(t).Interface()).data == nil }

func loadUint(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func storeUint(p unsafe.Pointer, size uintptr, x uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = x
	case 4:
		*(*uint32)(p) = uint32(x)
	case 2:
		*(*uint16)(p) = uint16(x)
	default:
		*(*uint8)(p) = uint8(x)
	}
}

// signExtend reads the low size bytes of x as a signed number.
func signExtend(x uint64, size uintptr) int64 {
	spare := (64 - 8*size) & 63
	return int64(x<<spare) >> spare
}

func loadFloat(p unsafe.Pointer, size uintptr) float64 {
	if size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}
