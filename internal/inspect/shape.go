package inspect

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A shape is what this package needs to know of a type.
type shape struct {
	hidden bool         // it says nothing about the solution
	flat   bool         // it fits on one line
	fields []string     // of a struct
	entry  *entryLayout // if it looks like a log entry, or a pointer to one
}

var shapes sync.Map // by reflect.Type

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{hidden: isHidden(t), flat: isScalar(t), entry: entryLayoutOf(t)}
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			s.fields = append(s.fields, field.Name)
		}
	case reflect.Slice, reflect.Array:
		s.flat = isScalar(t.Elem()) && t.Elem().Kind() != reflect.String
	}
	shapes.Store(t, s)
	return s
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

func isAtomic(t reflect.Type) bool {
	return t.PkgPath() == "sync/atomic" && t.Kind() == reflect.Struct && !strings.HasPrefix(t.Name(), "Pointer")
}

func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String || t.Kind() == reflect.Chan || t == timeType || isAtomic(t)
}

var machinery = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/raftlab/(sim$|labrpc|labgob|internal/harness)`)
})

func isHidden(t reflect.Type) bool {
	for range maxDepth { // a type can be its own element
		if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map {
			t = t.Elem()
		}
	}
	switch t.Kind() {
	case reflect.Func, reflect.UnsafePointer, reflect.Uintptr:
		return true
	case reflect.Struct:
		top, _, _ := strings.Cut(t.PkgPath(), "/")
		isStandard := top != "" && !strings.Contains(top, ".")
		return isStandard && !isScalar(t) || t.Name() == "Persister" || machinery().MatchString(t.PkgPath())
	}
	return false
}
