package labgob

import "errors"

// A walker moves through the value of one message.
type walker struct {
	cursor
	types []*definition // the stream's
}

var errUndefined = errors.New("the input is corrupt, or its start was read by another decoder")

// definition returns nil, and fails, if the stream has no such type.
func (w *walker) definition(reference uint64) *definition {
	var def *definition
	if reference < firstDefined {
		def = predefined[reference]
	} else if i := reference - firstDefined; i < uint64(len(w.types)) {
		def = w.types[i]
	}
	if def == nil {
		w.fail(errUndefined)
	}
	return def
}

// enter reports whether a container may begin inside depth others.
func (w *walker) enter(depth int) bool {
	if depth >= maxDepth {
		w.fail(errTooDeep)
	}
	return w.err == nil
}

// isField reports whether number stands for a field of t, and not for its end.
func (w *walker) isField(t *wireType, number uint64) bool {
	if number > uint64(len(t.fields)) {
		w.fail(errMalformed)
		return false
	}
	return number > 0
}

// length reads the number of elements in a slice, array or map.
func (w *walker) length(t *wireType) int {
	n := w.count()
	if t.kind == kindArray && n != t.length {
		w.fail(errMalformed)
		return 0
	}
	return n
}

// skip passes over a value that has nowhere to go, and checks its form.
func (w *walker) skip(t *wireType, depth int) {
	switch t.kind {
	case kindBool, kindInt, kindUint, kindFloat:
		w.uint()
	case kindComplex:
		w.uint()
		w.uint()
	case kindString, kindBytes, kindGobEncoded, kindBinaryMarshaled:
		w.bytes()
	case kindInterface:
		if reference := w.uint(); reference != 0 {
			if def := w.definition(reference); w.enter(depth) {
				w.skip(def.typ, depth+1)
			}
		}
	case kindStruct:
		w.enter(depth)
		for number := w.uint(); w.isField(t, number); number = w.uint() {
			w.skip(t.fields[number-1].typ, depth+1)
		}
	default:
		w.enter(depth)
		for n := w.length(t); n > 0 && w.err == nil; n-- {
			if t.kind == kindMap {
				w.skip(t.key, depth+1)
			}
			w.skip(t.elem, depth+1)
		}
	}
}

// skipMessage checks the form of the whole value.
func (w *walker) skipMessage() error {
	if def := w.definition(w.uint()); def != nil {
		w.skip(def.typ, 0)
	}
	return w.finish()
}

// finish returns the walk's error. Bytes left over are one.
func (w *walker) finish() error {
	if !w.done() {
		w.fail(errMalformed)
	}
	return w.err
}
