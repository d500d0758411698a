package labgob

import (
	"fmt"
	"strings"
	"sync/atomic"
)

// A definition is a type as a stream describes it, with the plans made for it so
// far. All streams that define a type with the same bytes share one.
type definition struct {
	name  string // as registered; empty unless its values are held in interfaces
	typ   *wireType
	plans cache[typeWord, *decodePlan] // by the type of Decode's argument
	held  atomic.Pointer[heldType]
}

// A wireType is a parsed description. Those of recursive types form cycles.
type wireType struct {
	kind      kind
	key, elem *wireType
	length    int // of an array
	fields    []wireField
}

type wireField struct {
	name string
	typ  *wireType
}

// predefined holds the kinds without parts, which need no definition on the stream.
var predefined = func() (all [firstDefined]*definition) {
	for k := kindBool; !k.hasParts(); k++ {
		all[k] = &definition{typ: &wireType{kind: k}}
	}
	return all
}()

// A batch is the definitions that one message carries.
type batch struct {
	first int // index in the stream's types
	types []*definition
}

// The input decides what gets into these caches, so they are emptied when they grow large.
var (
	batches     cache[string, batch]
	definitions cache[string, *definition]
	cachedBytes atomic.Int64
)

// makeRoom comes before a key is cached. It charges for the entry too, since a
// write costs time in proportion to their number.
func makeRoom(key []byte) {
	const entryBytes, maxCachedBytes = 256, 256 << 10
	size := int64(len(key) + entryBytes)
	if cachedBytes.Add(size) > maxCachedBytes {
		cachedBytes.Store(size)
		batches.clear()
		definitions.clear()
	}
}

// define returns the stream's types with a message's definitions added. The
// result may be shared with other streams, and is never changed in place.
func define(types []*definition, data []byte) ([]*definition, error) {
	if len(data) == 0 {
		return types, nil
	}
	b, ok := batches.all()[string(data)]
	if !ok {
		if b, ok = parseBatch(data); !ok {
			return types, errMalformed
		}
	}
	if b.first == 0 {
		return b.types, nil
	}
	// There is a gap if this decoder began in the middle of the stream.
	earlier := make([]*definition, b.first, b.first+len(b.types))
	copy(earlier, types)
	return append(earlier, b.types...), nil
}

func parseBatch(data []byte) (b batch, ok bool) {
	c := cursor{data: data}
	b.first = int(min(c.uint(), maxTypes))
	for !c.done() {
		def := definitionOf(c.bytes())
		if def == nil || b.first+len(b.types) == maxTypes {
			return batch{}, false
		}
		b.types = append(b.types, def)
	}
	if len(b.types) == 0 {
		return batch{}, false
	}
	makeRoom(data)
	batches.add(string(data), b)
	return b, true
}

// definitionOf returns nil if data is malformed.
func definitionOf(data []byte) *definition {
	if def := definitions.all()[string(data)]; def != nil {
		return def
	}
	if len(data) > maxDefinitionSize {
		return nil
	}
	parser := typeParser{data: data}
	def := &definition{name: string(parser.bytes()), typ: parser.parse()}
	if parser.err != nil || !parser.done() {
		return nil
	}
	makeRoom(data)
	definitions.add(string(data), def)
	return def
}

type typeParser struct {
	cursor
	seen []*wireType
}

func (p *typeParser) parse() *wireType {
	k := p.uint()
	if k == uint64(kindSeen) {
		if n := p.uint(); n < uint64(len(p.seen)) {
			return p.seen[n]
		}
	}
	if k == uint64(kindNone) || k >= uint64(kindSeen) {
		p.fail(errMalformed)
		return nil
	}
	t := &wireType{kind: kind(k)}
	if t.kind.hasParts() {
		p.seen = append(p.seen, t)
	}
	switch t.kind {
	case kindSlice:
		t.elem = p.parse()
	case kindArray:
		length := p.uint()
		if length > maxSize {
			p.fail(errMalformed)
		}
		t.length, t.elem = int(length), p.parse()
	case kindMap:
		t.key, t.elem = p.parse(), p.parse()
	case kindStruct:
		for n := p.count(); n > 0 && p.err == nil; n-- {
			t.fields = append(t.fields, wireField{string(p.bytes()), p.parse()})
		}
	}
	return t
}

var kindNames = [...]string{
	kindBool: "bool", kindInt: "int", kindUint: "uint", kindFloat: "float", kindComplex: "complex",
	kindString: "string", kindBytes: "[]byte", kindInterface: "interface",
	kindGobEncoded: "GobEncoder", kindBinaryMarshaled: "BinaryMarshaler",
}

// String sketches the type for an error message.
func (t *wireType) String() string { return t.sketch(3) }

func (t *wireType) sketch(levels int) string {
	switch {
	case !t.kind.hasParts():
		return kindNames[t.kind]
	case levels == 0:
		return "..."
	case t.kind == kindSlice:
		return "[]" + t.elem.sketch(levels-1)
	case t.kind == kindArray:
		return fmt.Sprintf("[%d]%s", t.length, t.elem.sketch(levels-1))
	case t.kind == kindMap:
		return fmt.Sprintf("map[%s]%s", t.key.sketch(levels-1), t.elem.sketch(levels-1))
	}
	names := make([]string, len(t.fields))
	for i, f := range t.fields {
		names[i] = f.name
	}
	return "struct{" + strings.Join(names, ", ") + "}"
}
