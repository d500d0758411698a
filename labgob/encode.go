package labgob

import (
	"encoding"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/raftlab/raftlab/internal/simrt"
)

// An encoder builds one message at a time. Its methods append the value at p to
// b. Depth counts the containers around that value.
type encoder struct {
	scratch []byte
	types   []*sendType // the stream's, then those that this message adds
	root    any         // the value being encoded, here to give it an address
}

// maxScratch keeps a busy pool from holding on to a large snapshot's buffer for ever.
const maxScratch = 16 << 20

var encoders = sync.Pool{New: func() any { return &encoder{scratch: make([]byte, maxHeaderSize, 512)} }}

func borrowEncoder() *encoder {
	simrt.Enter()
	defer simrt.Leave()
	return encoders.Get().(*encoder)
}

func (e *encoder) release() {
	simrt.Enter()
	defer simrt.Leave()
	e.root = nil
	if cap(e.scratch) <= maxScratch {
		encoders.Put(e)
	}
}

// message encodes v for a stream that has the given types. The result is valid until release.
func (e *encoder) message(defined []*sendType, v any) ([]byte, error) {
	simrt.Enter()
	defer simrt.Leave()
	e.types = append(e.types[:0], defined...)
	e.root = v
	b, err := e.rootValue(e.scratch[:maxHeaderSize])
	valueSize := len(b) - maxHeaderSize
	if err == nil {
		b, err = e.definitions(b, len(defined))
	}
	if err != nil {
		return nil, fmt.Errorf("labgob: encoding %T: %w", v, err)
	}
	e.scratch = b
	return prependHeader(b, valueSize), nil
}

func (e *encoder) rootValue(b []byte) ([]byte, error) {
	if e.root == nil {
		return nil, errors.New("cannot encode nil value")
	}
	t, err := sendTypeOf(e.root, false)
	if err != nil {
		return nil, err
	}
	reference := uint64(t.base.kind)
	if t.base.kind.hasParts() {
		i := e.index(t.word, false)
		if i < 0 {
			i, e.types = len(e.types), append(e.types, t)
		}
		reference = firstDefined + uint64(i)
	}
	return e.value(appendUint(b, reference), t.plan, t.contents((*box)(unsafe.Pointer(&e.root))), 0)
}

// definitions ends the message with the stream's types from first on.
func (e *encoder) definitions(b []byte, first int) ([]byte, error) {
	if len(e.types) > maxTypes {
		return nil, fmt.Errorf("the stream has more than %d types", maxTypes)
	}
	if first < len(e.types) {
		b = appendUint(b, uint64(first))
	}
	for _, t := range e.types[first:] {
		b = appendString(b, t.definition)
	}
	return b, checkLimits(b, 0)
}

// contents returns the address of the value that an interface holds.
func (t *sendType) contents(in *box) unsafe.Pointer {
	if t.storedInBox {
		return unsafe.Pointer(&in.data)
	}
	return in.data
}

// index finds a type among the stream's, or returns -1.
func (e *encoder) index(word typeWord, named bool) int {
	for i, t := range e.types {
		if t.word == word && t.named == named {
			return i
		}
	}
	return -1
}

func (e *encoder) value(b []byte, plan *encodePlan, p unsafe.Pointer, depth int) ([]byte, error) {
	switch plan.kind {
	case kindBool, kindUint:
		return appendUint(b, loadUint(p, plan.size)), nil
	case kindInt:
		return appendInt(b, signExtend(loadUint(p, plan.size), plan.size)), nil
	case kindFloat:
		return appendFloat(b, loadFloat(p, plan.size)), nil
	case kindComplex:
		half := plan.size / 2
		return appendFloat(appendFloat(b, loadFloat(p, half)), loadFloat(unsafe.Add(p, half), half)), nil
	case kindString:
		return appendString(b, *(*string)(p)), nil
	case kindBytes:
		s := (*sliceHeader)(p)
		simrt.NoteRead(s.data, uintptr(s.len))
		return appendLarge(appendUint(b, uint64(s.len)), *(*[]byte)(p)), nil
	case kindInterface:
		if plan.goType == anyType {
			return e.boxed(b, *(*any)(p), (*box)(p), depth)
		}
		return e.boxed(b, plan.at(p).Interface(), (*box)(p), depth)
	case kindSlice:
		s := (*sliceHeader)(p)
		plan.elem.noteRead(s.data, s.len)
		return e.list(b, plan.elem, s.data, s.len, depth)
	case kindArray:
		return e.list(b, plan.elem, p, plan.length, depth)
	case kindMap:
		return e.entries(b, plan, p, depth)
	case kindStruct:
		return e.structs(b, plan, p, 1, depth)
	case kindPointer:
		base, p := follow(plan, p)
		if p == nil {
			return nil, fmt.Errorf("cannot encode nil pointer of type %v", plan.goType)
		}
		return e.value(b, base, p, depth)
	}
	data, err := marshal(&plan.layout, p)
	return appendString(b, data), err
}

// follow goes through the pointers at p to their value. It returns nil if one of them is nil.
func follow(plan *encodePlan, p unsafe.Pointer) (*encodePlan, unsafe.Pointer) {
	for plan.kind == kindPointer {
		plan, p = plan.elem, *(*unsafe.Pointer)(p)
		if p == nil {
			break
		}
		plan.noteRead(p, 1)
	}
	return plan, p
}

// checkLimits is called on entering a container. It looks at the size too, since a
// cycle through large values would use up the memory before the depth.
func checkLimits(b []byte, depth int) error {
	if depth >= maxDepth {
		return errTooDeep
	}
	if len(b) > maxSize+maxHeaderSize {
		return errTooBig
	}
	return nil
}

// structs appends n structs that lie in a row. Saving a log spends its time here.
func (e *encoder) structs(b []byte, plan *encodePlan, p unsafe.Pointer, n, depth int) ([]byte, error) {
	err := checkLimits(b, depth)
	if err != nil {
		return nil, err
	}
	fields := plan.fields
	for i := range uintptr(n) {
		base := unsafe.Add(p, i*plan.size)
		for j := range fields {
			f := &fields[j]
			p := unsafe.Add(base, f.offset)
			switch f.shortcut {
			case shortcutInt64:
				if x := *(*int64)(p); x != 0 {
					b = appendPair(b, byte(f.number), zigzag(x))
				}
				continue
			case shortcutString:
				if s := *(*string)(p); s != "" {
					b = append(appendPair(b, byte(f.number), uint64(len(s))), s...)
				}
				continue
			case shortcutAny:
				if v := *(*any)(p); v != nil {
					b, err = e.boxed(append(b, byte(f.number)), v, (*box)(p), depth+1)
				}
			default:
				b, err = e.field(b, f, p, depth+1)
			}
			if err != nil {
				return nil, inField(err, plan.goType, f.name)
			}
		}
		b = append(b, 0)
	}
	return b, nil
}

func (e *encoder) field(b []byte, f *encodeField, p unsafe.Pointer, depth int) ([]byte, error) {
	plan, p := follow(f.plan, p)
	// Gob sends a marshaler that it reaches by a pointer, even a zero one.
	alwaysSent := plan.kind.marshaled() && (plan != f.plan || plan.needsAddress)
	if p == nil || !alwaysSent && plan.omitted(p) {
		return b, nil
	}
	return e.value(appendUint(b, f.number), plan, p, depth)
}

// boxed appends v, which the interface at in holds.
func (e *encoder) boxed(b []byte, v any, in *box, depth int) ([]byte, error) {
	if v == nil {
		return append(b, 0), nil
	}
	if depth >= maxDepth {
		return nil, errTooDeep
	}
	i := e.index(boxOf(v).typ, true)
	if i < 0 {
		t, err := sendTypeOf(v, true)
		if err != nil {
			return nil, err
		}
		i, e.types = len(e.types), append(e.types, t)
	}
	reference := firstDefined + uint64(i)
	if reference < 0x80 {
		switch boxOf(v).typ {
		case intWord:
			return appendPair(b, byte(reference), zigzag(int64(v.(int)))), nil
		case stringWord:
			s := v.(string)
			return append(appendPair(b, byte(reference), uint64(len(s))), s...), nil
		}
	}
	t := e.types[i]
	return e.value(appendUint(b, reference), t.plan, t.contents(in), depth+1)
}

func (e *encoder) list(b []byte, elem *encodePlan, p unsafe.Pointer, n, depth int) ([]byte, error) {
	err := checkLimits(b, depth)
	if err != nil {
		return nil, err
	}
	b = appendUint(b, uint64(n))
	if elem.kind == kindStruct && n > 0 {
		return e.structs(b, elem, p, n, depth+1)
	}
	for i := range uintptr(n) {
		if b, err = e.value(b, elem, unsafe.Add(p, i*elem.size), depth+1); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (e *encoder) entries(b []byte, plan *encodePlan, p unsafe.Pointer, depth int) ([]byte, error) {
	err := checkLimits(b, depth)
	if err != nil {
		return nil, err
	}
	m := plan.at(p)
	if !m.IsNil() {
		simrt.NoteRead(m.UnsafePointer(), 1)
	}
	b = appendUint(b, uint64(m.Len()))
	switch {
	case m.Len() == 0:
		return b, nil
	case plan.key.needsAddress:
		return nil, errUnaddressable(plan.key.goType)
	case plan.elem.needsAddress:
		return nil, errUnaddressable(plan.elem.goType)
	case plan.isStringMap():
		for key, elem := range *(*map[string]string)(p) {
			b = appendString(appendString(b, key), elem)
		}
		return b, nil
	}
	key, elem := reflect.New(plan.key.goType), reflect.New(plan.elem.goType)
	for entry := m.MapRange(); entry.Next(); {
		key.Elem().SetIterKey(entry)
		elem.Elem().SetIterValue(entry)
		if b, err = e.value(b, plan.key, key.UnsafePointer(), depth+1); err != nil {
			return nil, err
		}
		if b, err = e.value(b, plan.elem, elem.UnsafePointer(), depth+1); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// marshal calls the value's own method, as ordinary code that may block or race.
func marshal(l *layout, p unsafe.Pointer) ([]byte, error) {
	receiver := l.addressOf(p)
	simrt.Leave()
	defer simrt.Enter()
	if l.kind == kindGobEncoded {
		return receiver.(gob.GobEncoder).GobEncode()
	}
	return receiver.(encoding.BinaryMarshaler).MarshalBinary()
}
