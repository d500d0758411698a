package labgob

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/raftlab/raftlab/internal/simrt"
)

// A sendType is the type of a whole value: one given to Encode, or one held in
// an interface. It does not change once built.
type sendType struct {
	word        typeWord
	named       bool // as it must be in an interface
	storedInBox bool
	plan        *encodePlan
	base        *encodePlan // plan, less its pointers
	definition  []byte
}

// An encodePlan tells how to encode one Go type. Plans of recursive types form cycles.
type encodePlan struct {
	layout
	key, elem *encodePlan
	length    int // of an array
	fields    []encodeField

	needsAddress bool // it holds a marshaler with a pointer receiver
	partlyRead   bool // it holds memory that the encoder does not read
}

type encodeField struct {
	offset   uintptr
	shortcut shortcut
	number   uint64
	plan     *encodePlan
	name     string
}

var unnamedSendTypes, namedSendTypes cache[typeWord, *sendType]

// sendTypeOf returns the type of v. Failures are not cached, since a later
// Register may cure them.
func sendTypeOf(v any, named bool) (*sendType, error) {
	types := &unnamedSendTypes
	if named {
		types = &namedSendTypes
	}
	word := boxOf(v).typ
	if t := types.all()[word]; t != nil {
		return t, nil
	}
	t, err := newSendType(v, named)
	if err != nil {
		return nil, err
	}
	types.add(word, t)
	return t, nil
}

func newSendType(v any, named bool) (*sendType, error) {
	goType := reflect.TypeOf(v)
	plans := encodePlanner{}
	plan, err := plans.plan(goType)
	if err != nil {
		return nil, err
	}
	for _, p := range plans {
		p.needsAddress = p.holds((*encodePlan).hasPointerMarshaler)
		p.partlyRead = p.holds((*encodePlan).skipsMemory)
	}
	if plan.needsAddress {
		return nil, errUnaddressable(goType)
	}
	t := &sendType{word: boxOf(v).typ, named: named, storedInBox: storedInBox(goType), plan: plan, base: plan.base()}
	var name string
	if named {
		if name, err = registeredName(t.base.goType); err != nil {
			return nil, err
		}
	}
	t.definition = plan.describe(appendString(nil, name), new([]*encodePlan))
	if len(t.definition) > maxDefinitionSize {
		return nil, fmt.Errorf("type %v takes more than 64 KiB to describe", goType)
	}
	return t, nil
}

func errUnaddressable(t reflect.Type) error {
	return fmt.Errorf("unaddressable value of type %v has a marshaler with a pointer receiver; use a *%[1]v", t)
}

// An encodePlanner holds the plans begun so far, which ends the recursion.
type encodePlanner map[reflect.Type]*encodePlan

func (plans encodePlanner) plan(t reflect.Type) (*encodePlan, error) {
	if p := plans[t]; p != nil {
		return p, nil
	}
	_, err := baseType(t)
	if err != nil {
		return nil, err
	}
	p := &encodePlan{layout: layoutOf(t, whenEncoding)}
	plans[t] = p
	switch p.kind {
	case kindNone:
		err = fmt.Errorf("type %v cannot be encoded", t)
	case kindPointer, kindSlice:
		p.elem, err = plans.plan(t.Elem())
	case kindArray:
		p.length = t.Len()
		p.elem, err = plans.plan(t.Elem())
	case kindMap:
		if p.key, err = plans.plan(t.Key()); err == nil {
			p.elem, err = plans.plan(t.Elem())
		}
	case kindStruct:
		p.fields, err = plans.fields(t)
	}
	return p, err
}

func (plans encodePlanner) fields(t reflect.Type) ([]encodeField, error) {
	warnOfLowerCase(t)
	var fields []encodeField
	for f := range t.Fields() {
		if !f.IsExported() || isChanOrFunc(f.Type) {
			continue
		}
		plan, err := plans.plan(f.Type)
		if err != nil {
			return nil, inField(err, t, f.Name)
		}
		field := encodeField{offset: f.Offset, number: uint64(len(fields) + 1), plan: plan, name: f.Name}
		if field.number < 0x80 { // Shortcuts write the number as one byte.
			field.shortcut = plan.shortcut()
		}
		fields = append(fields, field)
	}
	if len(fields) == 0 && t.NumField() > 0 {
		return nil, errNoExportedFields(t)
	}
	return fields, nil
}

func isChanOrFunc(t reflect.Type) bool {
	base, err := baseType(t)
	return err == nil && (base.Kind() == reflect.Chan || base.Kind() == reflect.Func)
}

func (p *encodePlan) base() *encodePlan {
	for p.kind == kindPointer {
		p = p.elem
	}
	return p
}

// holds reports whether test is true of p or of a part stored within it.
func (p *encodePlan) holds(test func(*encodePlan) bool) bool {
	return test(p) || p.length > 0 && p.elem.holds(test) ||
		slices.ContainsFunc(p.fields, func(f encodeField) bool { return f.plan.holds(test) })
}

func (p *encodePlan) hasPointerMarshaler() bool {
	return p.kind == kindGobEncoded && !p.goType.Implements(whenEncoding.gob) ||
		p.kind == kindBinaryMarshaled && !p.goType.Implements(whenEncoding.binary)
}

func (p *encodePlan) skipsMemory() bool {
	return p.kind.marshaled() || p.kind == kindStruct && len(p.fields) < p.goType.NumField()
}

// noteRead shows the race detector a read of the n values at data. It leaves
// out the fields that are not sent, such as a mutex, and marshalers, which the
// detector watches by itself.
func (p *encodePlan) noteRead(data unsafe.Pointer, n int) {
	if !p.partlyRead {
		simrt.NoteRead(data, uintptr(n)*p.size)
		return
	}
	for i := range uintptr(n) {
		value := unsafe.Add(data, i*p.size)
		if p.kind == kindArray {
			p.elem.noteRead(value, p.length)
		}
		for _, f := range p.fields {
			f.plan.noteRead(unsafe.Add(value, f.offset), 1)
		}
	}
}

// describe appends the type's description. Seen lists the types with parts
// that the definition already has.
func (p *encodePlan) describe(b []byte, seen *[]*encodePlan) []byte {
	p = p.base()
	if n := slices.Index(*seen, p); n >= 0 {
		return appendUint(append(b, byte(kindSeen)), uint64(n))
	}
	b = append(b, byte(p.kind))
	if p.kind.hasParts() {
		*seen = append(*seen, p)
	}
	switch p.kind {
	case kindSlice:
		b = p.elem.describe(b, seen)
	case kindArray:
		b = p.elem.describe(appendUint(b, uint64(p.length)), seen)
	case kindMap:
		b = p.elem.describe(p.key.describe(b, seen), seen)
	case kindStruct:
		b = appendUint(b, uint64(len(p.fields)))
		for _, f := range p.fields {
			b = f.plan.describe(appendString(b, f.name), seen)
		}
	}
	return b
}
