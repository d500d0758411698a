package labgob_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/raftlab/raftlab/labgob"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	wantParts(t, err.Error(), parts)
}

func wantParts(t *testing.T, message string, parts []string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("the message lacks %q:\n%s", part, message)
		}
	}
}

func transfer(from, to any) error {
	data, err := labgob.Append(nil, from)
	if err != nil {
		return err
	}
	return labgob.Unmarshal(data, to)
}

type (
	hidden   struct{ Term int }
	voteArgs struct{ Term, candidate int }
	embedder struct {
		hidden
		Index int
	}
	guarded struct {
		mu   sync.Mutex
		done chan bool
		_    int
		When time.Time
	}
	selfPointer *selfPointer
)

func TestWarnings(t *testing.T) {
	lowerCase := []string{"field candidate of labgob_test.voteArgs", "rename it to Candidate"}
	usedTerm := func(typ string) []string { return []string{"used labgob_test." + typ, "field Term", "fresh variable"} }
	for _, test := range []struct {
		name     string
		from, to any
		want     []string // nil for no warning
	}{
		{"lower-case field", voteArgs{candidate: 1}, nil, lowerCase},
		{"lower-case field deep in a type", map[int][]*voteArgs{}, nil, lowerCase},
		{"lower-case field of the target", struct{ Term int }{}, new(voteArgs), lowerCase},
		{"lower-case embedded type", embedder{hidden: hidden{}}, nil, []string{"hidden of labgob_test.embedder", "type to Hidden"}},
		{"fields that are not data", &guarded{mu: sync.Mutex{}, done: nil}, new(guarded), nil},
		{"type with a marshaler", &Secret{"a"}, new(Secret), nil},

		{"used reply", AppendReply{}, &AppendReply{Term: 2}, usedTerm("AppendReply")},
		{"used reply, overwritten by luck", AppendReply{3, true}, &AppendReply{2, true}, usedTerm("AppendReply")},
		{"used element", []Entry{{}}, &[]Entry{{Term: 2}}, usedTerm("Entry")},
		{"used spare capacity", []Entry{{}}, new([]Entry{{Term: 2}}[:0]), usedTerm("Entry")},
		{"used map", map[int]int{}, &map[int]int{1: 1}, []string{"used map[int]int", "old keys", "fresh variable"}},
		{"used number", 0, new(-1), nil},
		{"used slice of numbers", []int{0}, &[]int{1, 2}, nil},
		{"used slice that is replaced", []Entry{{}, {}}, &[]Entry{{Term: 2}}, nil},
		{"zero element", []Entry{{}}, &[]Entry{{}}, nil},
		{"field that the sender lacks", struct{ A int }{1}, &Header{B: 2}, nil},
		{"empty parts", Tree{}, &Tree{Left: &Tree{}, Children: []Tree{}, Named: map[string]*Tree{}}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			labgob.Forget()
			labgob.SetWarningHandler(func(message string) { got = append(got, message) })
			defer labgob.SetWarningHandler(func(string) {})
			must(t, transfer(test.from, test.to))
			if len(got) != min(len(test.want), 1) {
				t.Fatalf("got warnings %q, want %q", got, test.want)
			}
			wantParts(t, strings.Join(got, ""), test.want)
		})
	}
}

func TestEachWarningIsGivenOnce(t *testing.T) {
	count := 0
	labgob.Forget()
	labgob.SetWarningHandler(func(string) { count++ })
	defer labgob.SetWarningHandler(func(string) {})
	for range 3 {
		must(t, transfer([]voteArgs{{}}, &[]voteArgs{{Term: 1}}))
	}
	wantEqual(t, count, 2)
}

func TestErrors(t *testing.T) {
	type Locked struct {
		sync.Mutex
		N int
	}
	for _, test := range []struct {
		name     string
		from, to any
		want     []string
	}{
		{"unregistered type", AppendArgs{Entries: []Entry{{Command: Header{}}}}, nil,
			[]string{"field Command of labgob_test.Entry", "not registered", "labgob.Register(labgob_test.Header{})"}},
		{"no exported fields", struct{ a int }{}, nil, []string{"no exported fields", "capital letters"}},
		{"exported mutex", &Locked{}, nil, []string{"field Mutex of labgob_test.Locked", "lower-case name"}},
		{"nil", nil, nil, []string{"nil value"}},
		{"nil pointer", (*Op)(nil), nil, []string{"nil pointer of type *labgob_test.Op"}},
		{"nil element", []*Op{nil}, nil, []string{"nil pointer of type *labgob_test.Op"}},
		{"nil pointer in an interface", Entry{Command: (*Op)(nil)}, nil, []string{"field Command", "nil pointer"}},
		{"channels", []chan int{}, nil, []string{"chan int cannot be encoded"}},
		{"pointer to itself", new(selfPointer), nil, []string{"points to itself"}},
		{"unaddressable marshaler", Secret{}, nil, []string{"use a *labgob_test.Secret"}},

		{"target is no pointer", 1, 1, []string{"not a pointer", "address"}},
		{"target is nil", 1, (*int)(nil), []string{"nil *int"}},
		{"overflow", Header{B: 300}, new(struct{ B int8 }), []string{"field B", "300 is out of range for int8"}},
		{"wrong field type", Header{}, new(struct{ A string }), []string{"field A", "int cannot be stored in string"}},
		{"wrong array length", [2]int{}, new([3]int), []string{"[2]int cannot be stored in [3]int"}},
		{"nothing in common", Header{}, new(Op), []string{"no fields matched", "labgob_test.Op", "struct{A, B}"}},
		{"unmarshaler fails", time.Now(), new(failing), []string{"refused"}},
	} {
		t.Run(test.name, func(t *testing.T) { wantError(t, transfer(test.from, test.to), test.want...) })
	}
}

type failing struct{}

func (*failing) GobDecode([]byte) error { return errors.New("refused") }
