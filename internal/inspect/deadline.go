package inspect

import (
	"reflect"
	"regexp"
	"time"
)

// Line returns v as a log's Entry would show it.
func Line(v any) string { return new(printer).line(reflect.ValueOf(v)) }

// FindDeadline returns a function that reads when the election timer of v runs out,
// or nil if no field says. v points to a server that has just started, at now. It
// may keep the deadline itself, or when it last reset the timer and to how long.
func FindDeadline(v any, now time.Time) func() time.Time {
	root := reflect.ValueOf(v)
	instant, named := fieldNamed[time.Time](root, `elect|deadline|expir|time_?out`)
	if named && instant().After(now) {
		return instant
	}
	if !named {
		instant, named = fieldNamed[time.Time](root, `last|heard|reset|contact|rec(ei)?v`)
	}
	timeout, timed := fieldNamed[time.Duration](root, `elect|^time_?out$`)
	if !named || !timed || instant().IsZero() || timeout() <= 0 {
		return nil
	}
	return func() time.Time { return instant().Add(timeout()) }
}

// fieldNamed returns a way to read the shallowest field of type T whose name matches.
func fieldNamed[T any](root reflect.Value, pattern string) (read func() T, found bool) {
	name := regexp.MustCompile(`(?i)` + pattern)
	path := find(root.Type(), func(field reflect.StructField) bool {
		return field.Type == reflect.TypeFor[T]() && name.MatchString(field.Name)
	})
	return func() (value T) {
		if field := fieldAt(root, path); field.CanAddr() {
			value = *(*T)(field.Addr().UnsafePointer())
		}
		return value
	}, path != nil
}
