// Package inspect reads a solution's values by reflection, for display. It sees
// unexported fields, calls none of the solution's code and takes no lock, so the
// values must not change meanwhile. No verdict rests on anything that it guesses.
package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// What lies beyond these limits is left out.
const (
	maxFields   = 300 // of one value
	maxDepth    = 7
	maxElements = 12  // of one slice or map
	maxMapSize  = 256 // a larger map is not worth sorting
)

// A Field is one leaf of a value, such as nextIndex or peers[2].match. Its Value
// is never empty.
type Field struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

// Fields flattens v, following pointers. It leaves out functions, locks, timers
// and the lab's own machinery.
func Fields(v any) []Field {
	w := walker{listsEntries: true}
	w.walkRoots(reflect.ValueOf(v))
	return splitFields(w.out)
}

// A walker writes fields to one buffer, as lines that hold a path, a tab and a
// value. Most looks at a server find nothing new, and so allocate next to nothing.
type walker struct {
	printer
	listsEntries bool // whether log entries are listed, or only counted

	path []byte
	room int       // for so many more fields
	seen []pointer // what two fields point to is shown once
}

// A pointer needs its type, as a struct and its first field share an address.
type pointer struct {
	address uintptr
	to      reflect.Type
}

func splitFields(lines []byte) (fields []Field) {
	for line := range strings.Lines(string(lines)) {
		path, value, _ := strings.Cut(line[:len(line)-1], "\t")
		fields = append(fields, Field{path, value})
	}
	return fields
}

// walkRoots tells several roots apart by the names of their types.
func (w *walker) walkRoots(roots ...reflect.Value) {
	w.out, w.seen = w.out[:0], w.seen[:0]
	for _, root := range roots {
		if root.Kind() == reflect.Pointer {
			w.seen = append(w.seen, pointer{root.Pointer(), root.Type()})
		}
	}
	for _, root := range roots {
		root, w.path, w.room = reflect.Indirect(root), w.path[:0], maxFields
		if root.Kind() != reflect.Struct {
			w.path = append(w.path, "value"...)
		} else if len(roots) > 1 {
			name, _, _ := strings.Cut(root.Type().Name(), "[")
			w.path = append(w.path, name...)
		}
		w.walk(root, 0)
	}
}

func (w *walker) walk(v reflect.Value, depth int) {
	if !v.IsValid() || w.room == 0 {
		return
	}
	switch shape := shapeOf(v.Type()); {
	case shape.hidden:
	case v.CanInt() && v.Type().PkgPath() == "" && w.atRole():
		w.leaf(func() { w.text(cmp.Or(w.constants[fmt.Sprintf("%s(%d)", UntypedRole, v.Int())], fmt.Sprint(v.Int()))) })
	case shape.flat || depth >= maxDepth:
		w.leaf(func() { w.print(v, 0) })
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		w.follow(v, depth)
	case v.Kind() == reflect.Struct:
		for i, name := range shape.fields {
			mark := len(w.path)
			if mark > 0 {
				w.path = append(w.path, '.')
			}
			w.path = append(w.path, name...)
			w.walk(v.Field(i), depth+1)
			w.path = w.path[:mark]
		}
	case v.Kind() == reflect.Map:
		w.count(v.Len())
		for _, pair := range w.sortedPairs(v) {
			w.element(pair.key, func() { w.walk(pair.value, depth+1) })
		}
	default:
		w.walkList(v, depth)
	}
}

func (w *walker) atRole() bool {
	name := w.path[bytes.LastIndexByte(w.path, '.')+1:]
	return slices.ContainsFunc([]string{"role", "state", "status"}, func(word string) bool {
		return len(name) >= len(word) && strings.EqualFold(string(name[len(name)-len(word):]), word)
	})
}

func (w *walker) follow(v reflect.Value, depth int) {
	if v.IsNil() {
		w.leaf(func() { w.text("nil") })
		return
	}
	if v.Kind() == reflect.Interface {
		w.walk(v.Elem(), depth)
		return
	}
	if p := (pointer{v.Pointer(), v.Type()}); !slices.Contains(w.seen, p) {
		w.seen = append(w.seen, p)
		w.walk(v.Elem(), depth)
	}
}

func (w *walker) walkList(v reflect.Value, depth int) {
	isLog := shapeOf(v.Type().Elem()).entry != nil
	if isLog && !w.listsEntries {
		return
	}
	w.count(v.Len())
	for i := range min(v.Len(), maxElements) {
		w.element(strconv.Itoa(i), func() {
			if isLog {
				w.leaf(func() { w.print(v.Index(i), 0) })
			} else {
				w.walk(v.Index(i), depth+1)
			}
		})
	}
}

func (w *walker) element(key string, walk func()) {
	mark := len(w.path)
	w.path = append(append(append(w.path, '['), key...), ']')
	walk()
	w.path = w.path[:mark]
}

func (w *walker) count(n int) {
	w.leaf(func() {
		w.text("len ")
		w.int(int64(n))
	})
}

func (w *walker) leaf(value func()) {
	if w.room > 0 {
		w.room--
		w.out = append(append(w.out, w.path...), '\t')
		value()
		w.out = append(w.out, '\n')
	}
}

type pair struct {
	key   string
	value reflect.Value
}

// sortedPairs returns a map's first few, shorter keys first so that numbers rise.
func (p *printer) sortedPairs(m reflect.Value) (pairs []pair) {
	if m.Len() > maxMapSize {
		return nil
	}
	mark := len(p.out)
	for key, value := range m.Seq2() {
		p.print(key, maxInlineDepth-1)
		pairs = append(pairs, pair{string(bytes.Trim(p.out[mark:], `"`)), value})
		p.out = p.out[:mark]
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		if len(a.key) != len(b.key) {
			return len(a.key) - len(b.key)
		}
		return strings.Compare(a.key, b.key)
	})
	return pairs[:min(len(pairs), maxElements)]
}
