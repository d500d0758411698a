package inspect

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Unknown stands for a number that a design keeps under no familiar name.
const Unknown = -1

// A Log is a server's Raft log, as far as it can be guessed from its fields.
type Log struct {
	First   int     `json:"first"` // the index of Entries[0]; a snapshot covers all before
	Entries []Entry `json:"entries"`
	Commit  int     `json:"commit"`
	Applied int     `json:"applied"`
}

// An Entry is one of a Log.
type Entry struct {
	Term    int    `json:"term"`
	Command string `json:"command"`
}

// An entryLayout holds the paths of an entry's fields. index may be nil.
type entryLayout struct{ term, command, index []int }

func entryLayoutOf(t reflect.Type) *entryLayout {
	if t = pointee(t); t.Kind() != reflect.Struct {
		return nil
	}
	var layout entryLayout
	for field := range t.Fields() {
		switch name := strings.ToLower(field.Name); {
		case isInteger(field.Type) && (strings.HasSuffix(name, "index") || name == "idx"):
			layout.index = field.Index
		case isInteger(field.Type) && (strings.Contains(name, "term") || t.NumField() == 2):
			layout.term = field.Index
		case layout.command == nil && (field.Type.Kind() == reflect.Interface || name == "command" || name == "cmd"):
			layout.command = field.Index
		}
	}
	// Messages and waiting calls have a term and a command too, but more besides.
	if layout.term == nil || layout.command == nil || t.NumField() > 5 {
		return nil
	}
	return &layout
}

// A logLayout holds the paths from a server to its log: a slice of structs with a term
// and a command. All but entries may be nil. base leads to the snapshot's last index,
// and first to the index of the slice's first element.
type logLayout struct {
	entry                                       *entryLayout
	entries, base, first, commit, applied, term []int
}

func logLayoutOf(server reflect.Type) *logLayout {
	var layout logLayout
	layout.entries = find(server, func(field reflect.StructField) bool {
		if t := pointee(field.Type); t.Kind() == reflect.Slice {
			layout.entry = shapeOf(t.Elem()).entry
		}
		return layout.entry != nil
	})
	if layout.entries == nil {
		return nil
	}
	layout.base = findInteger(server,
		`.*(include|snap).*(index|idx)|(log)?(offset|base|baseindex|index0)`)
	layout.first = findInteger(server, `.*first.*(index|idx)`)
	layout.commit = findInteger(server, `.*commit(ted)?(index|idx)?`)
	layout.applied = findInteger(server, `.*applied(index|idx)?`)
	layout.term = findInteger(server, `(cur|curr|current)?term`)
	return &layout
}

func findInteger(t reflect.Type, pattern string) []int {
	name := regexp.MustCompile(`(?i)^(` + pattern + `)$`)
	return find(t, func(field reflect.StructField) bool { return isInteger(field.Type) && name.MatchString(field.Name) })
}

// find returns the path to the shallowest field that is wanted, or nil.
func find(t reflect.Type, wanted func(reflect.StructField) bool) []int {
	const deepest = 3
	for queue := []reflect.StructField{{Type: t}}; len(queue) > 0; queue = queue[1:] {
		parent := pointee(queue[0].Type)
		if parent.Kind() != reflect.Struct || shapeOf(parent).hidden || len(queue[0].Index) == deepest {
			continue
		}
		for field := range parent.Fields() {
			if field.Index = slices.Concat(queue[0].Index, field.Index); wanted(field) {
				return field.Index
			}
			queue = append(queue, field)
		}
	}
	return nil
}

// fieldAt returns the zero Value if there is no path, or a nil pointer on it.
func fieldAt(v reflect.Value, path []int) reflect.Value {
	if v = reflect.Indirect(v); path == nil || !v.IsValid() {
		return reflect.Value{}
	}
	field, _ := v.FieldByIndexErr(path)
	return reflect.Indirect(field)
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func isInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }

func integer(v reflect.Value) int {
	switch {
	case v.CanInt():
		return int(v.Int())
	case v.CanUint():
		return int(v.Uint())
	}
	return Unknown
}
