package labgob

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A decodePlan tells how to store values of one wire type in one Go type.
type decodePlan struct {
	layout
	wire      *wireType
	key, elem *decodePlan
	fields    []decodeField // one for each field of the wire type
	offset    uintptr       // of a promoted field
}

type decodeField struct {
	offset   uintptr
	plan     *decodePlan // nil if the Go type lacks the field
	shortcut shortcut
}

// A heldType is the Go type that a definition's name stands for in an interface.
type heldType struct {
	word        typeWord
	storedInBox bool
	plan        *decodePlan
}

// planFor returns the plan for what target, a pointer, points to.
func (def *definition) planFor(target any) (*decodePlan, error) {
	word := boxOf(target).typ
	if plan := def.plans.all()[word]; plan != nil {
		return plan, nil
	}
	plan, err := planWholeValue(def.typ, reflect.TypeOf(target).Elem())
	if err != nil {
		return nil, err
	}
	def.plans.add(word, plan)
	return plan, nil
}

// heldType looks up the definition's name. Contents begins with a value of the type.
func (def *definition) heldType(contents []byte) (*heldType, error) {
	if held := def.held.Load(); held != nil {
		return held, nil
	}
	t, err := registeredType(def, contents)
	if err != nil {
		return nil, err
	}
	plan, err := planWholeValue(def.typ, t)
	if err != nil {
		return nil, err
	}
	held := &heldType{wordOf(t), storedInBox(t), plan}
	def.held.Store(held)
	return held, nil
}

// planWholeValue insists, as gob does only at this level, that structs share a field.
func planWholeValue(wire *wireType, t reflect.Type) (*decodePlan, error) {
	plan, err := decodePlanner{}.plan(wire, t)
	if err != nil {
		return nil, err
	}
	base := plan
	for base.kind == kindPointer {
		base = base.elem
	}
	matched := func(f decodeField) bool { return f.plan != nil }
	if len(base.fields) > 0 && base.goType.NumField() > 0 && !slices.ContainsFunc(base.fields, matched) {
		return nil, fmt.Errorf("type mismatch: no fields matched between %v and the encoded %v", base.goType, wire)
	}
	return plan, nil
}

// A decodePlanner holds the plans begun so far, which ends the recursion.
type decodePlanner map[typePair]*decodePlan

type typePair struct {
	wire   *wireType
	goType reflect.Type
}

func (plans decodePlanner) plan(wire *wireType, t reflect.Type) (*decodePlan, error) {
	if p := plans[typePair{wire, t}]; p != nil {
		return p, nil
	}
	_, err := baseType(t)
	if err != nil {
		return nil, err
	}
	p := &decodePlan{layout: layoutOf(t, whenDecoding), wire: wire}
	plans[typePair{wire, t}] = p
	switch {
	case p.kind == kindPointer:
		p.elem, err = plans.plan(wire, t.Elem())
	case p.kind != wire.kind, p.kind == kindArray && t.Len() != wire.length:
		err = fmt.Errorf("type mismatch: an encoded %v cannot be stored in %v", wire, t)
	case p.kind == kindSlice, p.kind == kindArray:
		p.elem, err = plans.plan(wire.elem, t.Elem())
	case p.kind == kindMap:
		if p.key, err = plans.plan(wire.key, t.Key()); err == nil {
			p.elem, err = plans.plan(wire.elem, t.Elem())
		}
	case p.kind == kindStruct:
		p.fields, err = plans.fields(wire, t)
	}
	return p, err
}

func (plans decodePlanner) fields(wire *wireType, t reflect.Type) ([]decodeField, error) {
	warnOfLowerCase(t)
	fields := make([]decodeField, len(wire.fields))
	for i, sent := range wire.fields {
		f, ok := t.FieldByName(sent.name)
		if !ok || !f.IsExported() {
			continue
		}
		plan, err := plans.plan(sent.typ, f.Type)
		if err != nil {
			return nil, inField(err, t, f.Name)
		}
		fields[i] = locate(t, f.Index, plan)
	}
	return fields, nil
}

// locate finds a field of t by its index, which is a path if the field is
// promoted from an embedded struct.
func locate(t reflect.Type, index []int, plan *decodePlan) decodeField {
	f := t.Field(index[0])
	if len(index) == 1 {
		return decodeField{f.Offset, plan, plan.shortcut()}
	}
	if f.Type.Kind() != reflect.Pointer {
		inner := locate(f.Type, index[1:], plan)
		return decodeField{f.Offset + inner.offset, inner.plan, inner.shortcut}
	}
	inner := locate(f.Type.Elem(), index[1:], plan)
	promoted := &decodePlan{layout: layoutOf(f.Type.Elem(), whenDecoding), offset: inner.offset, elem: inner.plan}
	promoted.kind = kindPromoted
	return decodeField{f.Offset, &decodePlan{layout: layoutOf(f.Type, whenDecoding), elem: promoted}, noShortcut}
}

// keepsOldValue reports whether the field at p has contents that would survive
// if the sender's field were zero. Structs and arrays are always sent, so their
// own fields are judged instead.
func (plan *decodePlan) keepsOldValue(p unsafe.Pointer) bool {
	switch plan.kind {
	case kindStruct, kindArray:
		return false
	case kindPointer:
		p = *(*unsafe.Pointer)(p)
		return p != nil && plan.elem.keepsOldValue(p)
	case kindPromoted:
		return plan.elem.keepsOldValue(unsafe.Add(p, plan.offset))
	case kindMap:
		return !plan.omitted(p) && plan.at(p).Len() > 0
	}
	return !plan.omitted(p)
}
