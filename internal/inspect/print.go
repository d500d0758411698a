package inspect

import (
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	maxInlineDepth = 4
	maxText        = 80  // bytes of one string
	maxInline      = 240 // bytes after which a struct, slice or map is cut short
)

// Constants names the values of a solution's integer types, by keys such as
// "raft.role(2)". Reflection cannot see the names, so they come from the source.
type Constants map[string]string

// UntypedRole stands in a key of Constants for the type of roles that have none. They
// name the values of a plain int field that is called role, state or status.
const UntypedRole = "role"

// A printer appends values to out, each on one line with no tab in it.
type printer struct {
	out       []byte
	constants Constants
	began     int // where in out the outermost value began
}

// started is what times are shown from. In a run it is the virtual time 0.
var started = time.Now()

func (p *printer) text(s string) { p.out = append(p.out, s...) }
func (p *printer) int(n int64)   { p.out = strconv.AppendInt(p.out, n, 10) }

// line returns v as a string of its own.
func (p *printer) line(v reflect.Value) string {
	p.out = p.out[:0]
	p.print(v, 0)
	return string(p.out)
}

func (p *printer) print(v reflect.Value, depth int) {
	if depth == 0 {
		p.began = len(p.out)
	}
	switch {
	case !v.IsValid():
		p.text("nil")
	case isScalar(v.Type()):
		p.scalar(v)
	case depth >= maxInlineDepth || shapeOf(v.Type()).hidden:
		p.text("…")
	case v.Kind() == reflect.Interface:
		p.print(v.Elem(), depth)
	case v.Kind() == reflect.Pointer:
		p.print(v.Elem(), depth+1)
	case v.Kind() == reflect.Struct:
		names := shapeOf(v.Type()).fields
		p.list("{", "}", len(names), len(names), func(i int) {
			p.text(names[i] + ":")
			p.print(v.Field(i), depth+1)
		})
	case v.Kind() == reflect.Map:
		pairs := p.sortedPairs(v)
		p.list("{", "}", len(pairs), v.Len(), func(i int) {
			p.text(pairs[i].key + ":")
			p.print(pairs[i].value, depth+1)
		})
	case v.Type().Elem().Kind() == reflect.Uint8:
		p.int(int64(v.Len()))
		p.text(" bytes")
	default:
		p.list("[", "]", min(v.Len(), maxElements), v.Len(), func(i int) { p.print(v.Index(i), depth+1) })
	}
}

func (p *printer) list(open, end string, shown, all int, element func(i int)) {
	p.text(open)
	i := 0
	for ; i < shown && len(p.out)-p.began < maxInline; i++ {
		if i > 0 {
			p.text(" ")
		}
		element(i)
	}
	if i < all {
		p.text(" … of " + strconv.Itoa(all))
	}
	p.text(end)
}

func (p *printer) scalar(v reflect.Value) {
	switch t := v.Type(); {
	case t == timeType:
		p.time(v)
	case t == durationType:
		p.text(time.Duration(v.Int()).String())
	case isAtomic(t) && t.Name() == "Bool":
		p.text(strconv.FormatBool(!v.Field(t.NumField() - 1).IsZero()))
	case isAtomic(t):
		p.print(v.Field(t.NumField()-1), maxInlineDepth-1)
	case v.CanInt():
		p.integer(t, v.Int())
	case v.CanUint() && v.Uint() < 1<<63:
		p.integer(t, int64(v.Uint()))
	case v.CanUint():
		p.out = strconv.AppendUint(p.out, v.Uint(), 10)
	case v.CanFloat():
		p.out = strconv.AppendFloat(p.out, v.Float(), 'g', -1, 64)
	case v.CanComplex():
		p.text(strconv.FormatComplex(v.Complex(), 'g', -1, 128))
	case t.Kind() == reflect.Bool:
		p.out = strconv.AppendBool(p.out, v.Bool())
	case t.Kind() == reflect.String:
		p.out = strconv.AppendQuote(p.out, Clip(v.String(), maxText))
	case v.IsNil():
		p.text("nil chan")
	default:
		p.text("chan of ")
		p.int(int64(v.Len()))
	}
}

func (p *printer) integer(t reflect.Type, n int64) {
	if t.PkgPath() != "" {
		if name, known := p.constants[t.String()+"("+strconv.FormatInt(n, 10)+")"]; known {
			p.text(name)
			return
		}
	}
	if isTimestamp(n) {
		p.text("@")
	}
	p.int(n)
}

// isTimestamp reports whether n is within hours of now in Unix milli-, micro- or nanoseconds.
func isTimestamp(n int64) bool {
	now := started.UnixMilli()
	for range 3 {
		if now-now/100_000 < n && n < now+now/100_000 {
			return true
		}
		now *= 1000
	}
	return false
}

// time shows an instant on its owner's clock, as "@1.250s".
func (p *printer) time(v reflect.Value) {
	if v.IsZero() {
		p.text("@never")
		return
	}
	// Reflection hands out no unexported value, but it does its numbers.
	var instant time.Time
	for i, into := 0, reflect.ValueOf(&instant).Elem(); i < v.NumField(); i++ {
		switch field := reflect.NewAt(into.Field(i).Type(), into.Field(i).Addr().UnsafePointer()).Elem(); {
		case field.CanInt():
			field.SetInt(v.Field(i).Int())
		case field.CanUint():
			field.SetUint(v.Field(i).Uint())
		}
	}
	p.text("@")
	p.out = strconv.AppendFloat(p.out, instant.Sub(started).Seconds(), 'f', 3, 64)
	p.text("s")
}

// Clip cuts text to about limit bytes, between two characters, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
