package labgob

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/raftlab/raftlab/internal/simrt"
)

// A decoder stores the value of one message. Its methods decode into the
// variable at p. Old says that the variable existed before this message, so
// that it may hold something and other goroutines may know of it. Depth counts
// the containers around the value.
type decoder struct {
	walker
	allocated uint64 // bytes
	text      string // a copy of the input up to textEnd, which short strings share
	textEnd   int
	warned    bool // one warning is enough for a message
}

const (
	// A corrupt count could ask for any amount of memory. Past this much, the
	// decoder first checks that the message really holds all that it announces.
	uncheckedAllocation = 1 << 20
	maxAllocation       = 4 << 30
)

// decodeMessage stores m in target, a pointer or nil. It returns the stream's
// types, which m adds to even if its value is refused.
func decodeMessage(types []*definition, m message, target any) ([]*definition, error) {
	types, err := define(types, m.definitions)
	if err == nil {
		d := decoder{walker: walker{cursor{data: m.value}, types}}
		err = d.rootValue(target)
	}
	if err != nil {
		return types, fmt.Errorf("labgob: decoding into %T: %w", target, err)
	}
	return types, nil
}

func (d *decoder) rootValue(target any) error {
	if target == nil {
		return d.skipMessage()
	}
	def := d.definition(d.uint())
	if def == nil {
		return d.err
	}
	plan, err := def.planFor(target)
	if err != nil {
		return err
	}
	d.value(plan, boxOf(target).data, true, 0)
	return d.finish()
}

func (d *decoder) value(plan *decodePlan, p unsafe.Pointer, old bool, depth int) {
	// A kind with parts notes only those that it writes.
	if old && !plan.kind.hasParts() && !plan.kind.marshaled() {
		simrt.NoteWrite(p, plan.size)
	}
	switch plan.kind {
	case kindBool:
		*(*bool)(p) = d.uint() != 0
	case kindInt:
		d.storeInt(plan, p)
	case kindUint:
		if x := d.uint(); x>>(8*plan.size) == 0 {
			storeUint(p, plan.size, x)
		} else {
			d.fail(errOverflow(x, plan))
		}
	case kindFloat:
		d.storeFloat(plan, p, plan.size)
	case kindComplex:
		half := plan.size / 2
		d.storeFloat(plan, p, half)
		d.storeFloat(plan, unsafe.Add(p, half), half)
	case kindString:
		*(*string)(p) = d.string()
	case kindBytes:
		d.byteSlice((*[]byte)(p), old)
	case kindInterface:
		d.boxed(plan, p, depth)
	case kindSlice:
		d.slice(plan, (*sliceHeader)(p), old, depth)
	case kindArray:
		d.enter(depth)
		d.list(plan.elem, p, d.length(plan.wire), old, depth)
	case kindMap:
		d.entries(plan, p, old, depth)
	case kindStruct:
		d.fields(plan, p, old, depth)
	case kindPointer:
		d.pointer(plan, (*unsafe.Pointer)(p), old, depth)
	case kindPromoted:
		d.value(plan.elem, unsafe.Add(p, plan.offset), old, depth)
	default:
		d.unmarshal(plan, p)
	}
}

func errOverflow[N int64 | uint64 | float64](x N, plan *decodePlan) error {
	return fmt.Errorf("value %v is out of range for %v", x, plan.goType)
}

func (d *decoder) storeInt(plan *decodePlan, p unsafe.Pointer) {
	if x := d.int(); x == signExtend(uint64(x), plan.size) {
		storeUint(p, plan.size, uint64(x))
	} else {
		d.fail(errOverflow(x, plan))
	}
}

func (d *decoder) storeFloat(plan *decodePlan, p unsafe.Pointer, size uintptr) {
	switch x := d.float(); {
	case size == 8:
		*(*float64)(p) = x
	case math.Abs(x) > math.MaxFloat32 && !math.IsInf(x, 0):
		d.fail(errOverflow(x, plan))
	default:
		*(*float32)(p) = float32(x)
	}
}

// reserve reports whether n values of the given size may be allocated.
func (d *decoder) reserve(n int, size uintptr) bool {
	checked := d.allocated > uncheckedAllocation
	d.allocated += uint64(n) * min(uint64(size), maxAllocation+1)
	if !checked && d.allocated > uncheckedAllocation {
		whole := walker{cursor{data: d.data}, d.types}
		if err := whole.skipMessage(); err != nil {
			d.fail(err)
		}
	}
	if d.allocated > maxAllocation {
		d.fail(errTooMuchMemory)
	}
	return d.err == nil
}

var errTooMuchMemory = errors.New("the value would take more than 4 GiB of memory")

func (d *decoder) pointer(plan *decodePlan, p *unsafe.Pointer, old bool, depth int) {
	if *p == nil {
		if !d.reserve(1, plan.elem.size) {
			return
		}
		if old {
			simrt.NoteWrite(unsafe.Pointer(p), plan.size)
		}
		*p, old = reflect.New(plan.elem.goType).UnsafePointer(), false
	}
	d.value(plan.elem, *p, old, depth)
}

func (d *decoder) fields(plan *decodePlan, p unsafe.Pointer, old bool, depth int) {
	if !d.enter(depth) {
		return
	}
	if old && !d.warned {
		d.checkUnused(plan, p)
	}
	for {
		number, ok := d.shortUint()
		if !ok {
			number = d.uint()
		}
		if !d.isField(plan.wire, number) {
			return
		}
		f := &plan.fields[number-1]
		p := unsafe.Add(p, f.offset)
		switch {
		case f.plan == nil:
			d.skip(plan.wire.fields[number-1].typ, depth+1)
		case old || f.shortcut == noShortcut:
			d.value(f.plan, p, old, depth+1)
		case f.shortcut == shortcutInt64:
			*(*int64)(p) = d.int()
		case f.shortcut == shortcutString:
			*(*string)(p) = d.string()
		default:
			d.boxed(f.plan, p, depth+1)
		}
		if d.err != nil {
			d.err = inField(d.err, plan.goType, plan.wire.fields[number-1].name)
		}
	}
}

func (d *decoder) checkUnused(plan *decodePlan, p unsafe.Pointer) {
	for i, f := range plan.fields {
		if f.plan != nil && f.plan.keepsOldValue(unsafe.Add(p, f.offset)) {
			d.warned = true
			warn(warning{usedField, plan.goType, plan.wire.fields[i].name})
			return
		}
	}
}

// string saves allocations by cutting neighbouring strings from one copy.
func (d *decoder) string() string {
	const sharedSize = 256
	b := d.bytes()
	if len(b) <= 1 || len(b) > sharedSize/2 {
		return string(b)
	}
	if d.pos > d.textEnd {
		start := d.pos - len(b)
		d.textEnd = min(start+sharedSize, len(d.data))
		d.text = string(d.data[start:d.textEnd])
	}
	end := len(d.text) - (d.textEnd - d.pos)
	return d.text[end-len(b) : end]
}

func (d *decoder) byteSlice(s *[]byte, old bool) {
	data := d.bytes()
	if len(data) > cap(*s) {
		*s = appendLarge(make([]byte, 0, len(data)), data)
		return
	}
	if old {
		simrt.NoteWrite(unsafe.Pointer(unsafe.SliceData(*s)), uintptr(len(data)))
	}
	*s = append((*s)[:0], data...)
}

func (d *decoder) slice(plan *decodePlan, s *sliceHeader, old bool, depth int) {
	n := d.count()
	if !d.enter(depth) {
		return
	}
	if old {
		simrt.NoteWrite(unsafe.Pointer(s), plan.size)
	}
	if n > s.cap {
		if !d.reserve(n, plan.elem.size) {
			return
		}
		*s = sliceHeader{}
		plan.at(unsafe.Pointer(s)).Grow(n)
		s.cap, old = n, false // Gob leaves no spare capacity.
	}
	s.len = n
	d.list(plan.elem, s.data, n, old, depth)
}

func (d *decoder) list(elem *decodePlan, p unsafe.Pointer, n int, old bool, depth int) {
	if old && !elem.kind.hasParts() && !elem.kind.marshaled() && elem.kind != kindBytes {
		// Such elements are overwritten whole, so one note serves for all.
		simrt.NoteWrite(p, uintptr(n)*elem.size)
		old = false
	}
	for i := 0; i < n && d.err == nil; i++ {
		d.value(elem, unsafe.Add(p, uintptr(i)*elem.size), old, depth+1)
	}
}

func (d *decoder) entries(plan *decodePlan, p unsafe.Pointer, old bool, depth int) {
	n := d.count()
	if !d.enter(depth) || !d.reserve(n, plan.key.size+plan.elem.size) {
		return
	}
	m := plan.at(p)
	if old {
		d.noteMapWrite(plan, m, p, n)
	}
	if m.IsNil() {
		m.Set(reflect.MakeMapWithSize(plan.goType, n))
	}
	if plan.isStringMap() {
		for strings := *(*map[string]string)(p); n > 0 && d.err == nil; n-- {
			key := d.string()
			strings[key] = d.string()
		}
		return
	}
	key, elem := reflect.New(plan.key.goType).Elem(), reflect.New(plan.elem.goType).Elem()
	mayHoldInterface := plan.key.kind >= kindInterface
	for ; n > 0; n-- {
		d.value(plan.key, key.Addr().UnsafePointer(), false, depth+1)
		d.value(plan.elem, elem.Addr().UnsafePointer(), false, depth+1)
		if mayHoldInterface && !hashable(key) {
			d.fail(fmt.Errorf("a key of %v holds a type that cannot be a map key", plan.goType))
		}
		if d.err != nil {
			return
		}
		m.SetMapIndex(key, elem)
		key.SetZero()
		elem.SetZero()
	}
}

// hashable finds out by trying, as Value.Comparable misjudges arrays and nil interfaces.
func hashable(key reflect.Value) (ok bool) {
	defer func() { ok = recover() == nil }()
	_ = map[any]bool{}[key.Interface()]
	return
}

// noteMapWrite reports that n entries are about to go into the old variable m, at p.
func (d *decoder) noteMapWrite(plan *decodePlan, m reflect.Value, p unsafe.Pointer, n int) {
	if m.IsNil() {
		simrt.NoteWrite(p, plan.size)
	} else if n > 0 {
		simrt.NoteWrite(m.UnsafePointer(), 1)
	}
	if m.Len() > 0 && !d.warned {
		d.warned = true
		warn(warning{mistake: usedMap, typ: plan.goType})
	}
}

func (d *decoder) boxed(plan *decodePlan, p unsafe.Pointer, depth int) {
	reference := d.uint()
	if reference == 0 {
		*(*box)(p) = box{}
		return
	}
	def := d.definition(reference)
	if !d.enter(depth) {
		return
	}
	held, err := def.heldType(d.data[d.pos:])
	if err != nil {
		d.fail(err)
		return
	}
	v := d.heldValue(held, depth+1)
	switch {
	case d.err != nil:
	case plan.goType == anyType:
		*(*any)(p) = v
	case held.plan.goType.Implements(plan.goType):
		plan.at(p).Set(reflect.ValueOf(v))
	default:
		d.fail(fmt.Errorf("%v is not assignable to type %v", held.plan.goType, plan.goType))
	}
}

func (d *decoder) heldValue(held *heldType, depth int) any {
	switch held.word {
	case stringWord:
		return d.string()
	case intWord:
		var x int
		d.storeInt(held.plan, unsafe.Pointer(&x))
		return x
	}
	if !d.reserve(1, held.plan.size) {
		return nil
	}
	p := reflect.New(held.plan.goType).UnsafePointer()
	d.value(held.plan, p, false, depth)
	if held.storedInBox {
		p = *(*unsafe.Pointer)(p)
	}
	return box{held.word, p}.open()
}

// unmarshal calls the value's own method, as ordinary code that may block or race.
func (d *decoder) unmarshal(plan *decodePlan, p unsafe.Pointer) {
	data := bytes.Clone(d.bytes()) // The method may keep it.
	if d.err != nil {
		return
	}
	receiver := plan.addressOf(p)
	simrt.Leave()
	defer simrt.Enter()
	var err error
	if plan.kind == kindGobEncoded {
		err = receiver.(gob.GobDecoder).GobDecode(data)
	} else {
		err = receiver.(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
	}
	if err != nil {
		d.fail(err)
	}
}
