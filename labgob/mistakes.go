package labgob

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/raftlab/raftlab/internal/simrt"
)

// SetWarningHandler sends warnings to handle, in place of standard error; nil
// restores that. Each distinct warning is given once in a process. The handler
// may be called from any goroutine and must not block.
func SetWarningHandler(handle func(message string)) {
	simrt.Enter()
	defer simrt.Leave()
	warningHandler.Store(&handle)
}

var (
	warningHandler atomic.Pointer[func(string)]
	warningsGiven  cache[warning, struct{}]
)

// A warning tells of a mistake that loses data without causing an error.
type warning struct {
	mistake mistake
	typ     reflect.Type
	field   string
}

type mistake int

const (
	lowerCaseField mistake = iota
	lowerCaseEmbedded
	usedField
	usedMap
)

func (w warning) String() string {
	switch w.mistake {
	case lowerCaseField:
		return fmt.Sprintf("labgob: field %s of %v starts with a lower-case letter, so it is left out of "+
			"RPCs and saved state; rename it to %s", w.field, w.typ, capitalized(w.field))
	case lowerCaseEmbedded:
		return fmt.Sprintf("labgob: embedded field %s of %v starts with a lower-case letter, so it is left out of "+
			"RPCs and saved state; rename its type to %s", w.field, w.typ, capitalized(w.field))
	case usedField:
		return fmt.Sprintf("labgob: decoding into a used %v: field %s already holds a value, which stays "+
			"if the sender's is zero; decode into a fresh variable, and use a new reply for each call", w.typ, w.field)
	}
	return fmt.Sprintf("labgob: decoding into a used %v: its old keys stay even if the sender has "+
		"deleted them; decode into a fresh variable", w.typ)
}

func capitalized(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	if upper := unicode.ToUpper(first); unicode.IsUpper(upper) {
		return string(upper) + name[size:]
	}
	return "X" + name
}

func warn(w warning) {
	if !warningsGiven.add(w, struct{}{}) {
		return
	}
	if handle := warningHandler.Load(); handle != nil && *handle != nil {
		(*handle)(w.String())
	} else {
		fmt.Fprintln(os.Stderr, w)
	}
}

// warnOfLowerCase warns of the struct's fields that a capital letter would save.
func warnOfLowerCase(t reflect.Type) {
	if isLock(t) {
		return
	}
	for f := range t.Fields() {
		switch {
		case f.IsExported(), f.Name == "_", f.Type.Size() == 0, isChanOrFunc(f.Type), isLock(f.Type):
		case f.Anonymous:
			warn(warning{lowerCaseEmbedded, t, f.Name})
		default:
			warn(warning{lowerCaseField, t, f.Name})
		}
	}
}

// isLock reports whether t is, or points to, a sync.Mutex or one of its kin.
func isLock(t reflect.Type) bool {
	base, err := baseType(t)
	return err == nil && (base.PkgPath() == "sync" || base.PkgPath() == "sync/atomic")
}

func errNoExportedFields(t reflect.Type) error {
	fix := "start the names of its fields with capital letters"
	if isLock(t) {
		fix = "keep it in a field with a lower-case name, which is not encoded"
	}
	return fmt.Errorf("type %v has no exported fields; %s", t, fix)
}

func errNotRegistered(t reflect.Type) error {
	example := fmt.Sprintf("*new(%v)", t)
	switch t.Kind() {
	case reflect.Struct, reflect.Slice, reflect.Array, reflect.Map:
		example = t.String() + "{}"
	}
	return fmt.Errorf("type not registered for interface: %v; call labgob.Register(%s) first", t, example)
}

// A fieldError names the innermost field in which something went wrong.
type fieldError struct {
	typ   reflect.Type
	field string
	err   error
}

func inField(err error, t reflect.Type, field string) error {
	if _, named := errors.AsType[*fieldError](err); named {
		return err
	}
	return &fieldError{t, field, err}
}

func (e *fieldError) Error() string { return fmt.Sprintf("field %s of %v: %v", e.field, e.typ, e.err) }

func (e *fieldError) Unwrap() error { return e.err }
