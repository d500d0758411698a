package servicesim

import (
	"reflect"
	"unsafe"

	"github.com/raftlab/raftlab/sim"
)

// CheckGrowth fails the run if something took over budget bytes more after ten times
// the work than before. Both sizes are among the run's figures, which -v prints.
func CheckGrowth(what, work string, before, after, budget int) {
	sim.Count("bytes", before)
	sim.Count("bytes-at-tenfold", after)
	if after > before+budget {
		sim.Fail("Bounded Memory", "%s took %d bytes after %s, and %d after ten times as many. It may grow by %d.", what, before, work, after, budget)
	}
}

// Footprint returns how many bytes of data can be reached from a pointer, counting
// what is shared once. Unlike the heap's size, that is the same on every run.
func Footprint(pointer any) int {
	return footprint{}.beyond(reflect.ValueOf(pointer))
}

// A footprint holds the addresses that have been counted.
type footprint map[unsafe.Pointer]bool

// beyond returns the size of what v refers to, without v itself.
func (seen footprint) beyond(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.Pointer, reflect.String, reflect.Slice, reflect.Map:
		address := v.UnsafePointer()
		if address == nil || seen[address] {
			return 0
		}
		seen[address] = true
	default:
	}

	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		return seen.whole(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			size += seen.whole(v.Index(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			size += seen.beyond(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			size += seen.whole(key) + seen.whole(value)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			size += seen.beyond(field)
		}
	default:
	}
	return size
}

func (seen footprint) whole(v reflect.Value) int {
	if !v.IsValid() {
		return 0
	}
	return int(v.Type().Size()) + seen.beyond(v)
}
