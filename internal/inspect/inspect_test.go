package inspect

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

type role int

func (role) String() string { panic("the solution's code was called") }

type entry struct {
	Term    int
	Command any
}

type server struct {
	mu                sync.Mutex
	wake              func()
	self              *server
	dead              atomic.Bool
	role              role
	deadline          time.Time
	next              []int
	data              map[string]string
	snapshot          []byte
	log               []entry
	lastIncludedIndex int
	commitIndex       int
}

func TestFieldsShowDataAndNothingElse(t *testing.T) {
	s := &server{
		wake: func() {}, role: 2, deadline: started.Add(1250 * time.Millisecond), next: []int{4, 5},
		data: map[string]string{"b": "two\tlines\n", "a": "1"}, snapshot: make([]byte, 9), log: []entry{{1, "x"}},
	}
	s.self = s
	s.dead.Store(true)
	s.mu.Lock()
	want := []Field{
		{"dead", "true"}, {"role", "2"}, {"deadline", "@1.250s"}, {"next", "[4 5]"},
		{"data", "len 2"}, {"data[a]", `"1"`}, {"data[b]", `"two\tlines\n"`}, {"snapshot", "9 bytes"},
		{"log", "len 1"}, {"log[0]", `{Term:1 Command:"x"}`}, {"lastIncludedIndex", "0"}, {"commitIndex", "0"},
	}
	if diff := cmp.Diff(want, Fields(s)); diff != "" {
		t.Error(diff)
	}
}

func TestFieldsAreBounded(t *testing.T) {
	type node struct {
		text string
		next []*node
		loop any
	}
	var deep *node
	for range 1000 {
		deep = &node{text: strings.Repeat("é", 1000), next: []*node{deep}}
		for range 20 {
			deep.next = append(deep.next, &node{text: deep.text, next: []*node{deep, {}, {}, {}, {}, {}, {}}})
		}
		deep.loop = &deep.loop
	}
	fields := Fields(deep)
	if len(fields) != maxFields {
		t.Errorf("got %d fields, want %d", len(fields), maxFields)
	}
	for _, field := range fields {
		if len(field.Value) > 2*maxInline {
			t.Fatalf("%s takes %d bytes", field.Path, len(field.Value))
		}
	}
}

func findLog(server any) (log Log, found bool) {
	var w Watcher
	w.Attach(server)
	w.Look()
	return w.log, w.layout != nil
}

func TestTheLogIsFoundInCommonDesigns(t *testing.T) {
	type indexed struct {
		Index, Term int
		Cmd         any
	}
	type named struct {
		Epoch int
		Op    any
	}
	type store struct {
		entries       []entry
		snapshotIndex int
	}
	for name, test := range map[string]struct {
		server any
		first  int
	}{
		"placeholder": {&server{log: []entry{{}, {3, 7}}}, 1},
		"none":        {&server{log: []entry{{3, 7}}}, 1},
		"compacted":   {&server{log: []entry{{}, {3, 7}}, lastIncludedIndex: 10, commitIndex: 10}, 11},
		"nested":      {&struct{ log *store }{&store{[]entry{{3, 7}}, 10}}, 11},
		"other names": {&struct{ history []named }{[]named{{3, 7}}}, 1},
		"first index": {&struct {
			log        []entry
			firstIndex int
		}{[]entry{{3, 7}}, 5}, 5},
		"own indexes": {&struct{ logs []*indexed }{[]*indexed{{21, 3, 7}}}, 21},
	} {
		log, found := findLog(test.server)
		if !found || log.First != test.first || !slices.Equal(log.Entries, []Entry{{3, "7"}}) {
			t.Errorf("%s: got %+v, want one entry at index %d", name, log, test.first)
		}
	}
	if _, found := findLog(&struct{ data map[string]string }{}); found {
		t.Error("found a log in a key/value server")
	}
}

func TestAWatcherRemembersAPlaceholder(t *testing.T) {
	var w Watcher
	s := &server{log: []entry{{Term: 1}}}
	w.Attach(s)
	w.Look()
	s.log, s.lastIncludedIndex = []entry{{2, "in the snapshot"}, {3, 7}}, 10
	if log := w.Look().Log; log.First != 11 || !slices.Equal(log.Entries, []Entry{{3, "7"}}) {
		t.Errorf("got %+v, want one entry at index 11", log)
	}
}

func TestConstantsAreShownByName(t *testing.T) {
	w, s := Watcher{Constants: Constants{"inspect.role(1)": "candidate"}}, &server{}
	w.Attach(s)
	w.Look()
	s.role = 1
	if diff := cmp.Diff([]FieldChange{{Field{"role", "candidate"}, "0"}}, w.Look().Fields); diff != "" {
		t.Error(diff)
	}
}

func TestChangesAddUpToTheServer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Watcher
		s := &server{data: map[string]string{}}
		w.Attach(s)
		fields, log := map[string]string{}, Log{}
		small, key := rapid.IntRange(1, 3), rapid.SampledFrom([]string{"a", "b", "c"})
		t.Repeat(map[string]func(*rapid.T){
			"append":   func(t *rapid.T) { s.log = append(s.log, entry{small.Draw(t, "term"), small.Draw(t, "command")}) },
			"truncate": func(t *rapid.T) { s.log = s.log[:len(s.log)/2] },
			"compact":  func(t *rapid.T) { s.lastIncludedIndex, s.log = s.lastIncludedIndex+len(s.log)/2, s.log[len(s.log)/2:] },
			"put":      func(t *rapid.T) { s.data[key.Draw(t, "key")] = key.Draw(t, "value") },
			"delete":   func(t *rapid.T) { delete(s.data, key.Draw(t, "key")) },
			"restart": func(t *rapid.T) {
				s = &server{data: map[string]string{}, log: slices.Clone(s.log)}
				w.Attach(s)
			},
			"look": func(t *rapid.T) {
				change := w.Look()
				for _, field := range change.Fields {
					fields[field.Path] = field.Value
				}
				if c := change.Log; c != nil {
					var kept []Entry
					if c.From > c.First {
						kept = log.Entries[c.First-log.First : c.From-log.First]
					}
					log = c.Log
					log.Entries = append(append([]Entry{}, kept...), c.Entries...)
				}
				if want, _ := findLog(s); !cmp.Equal(log, want) {
					t.Fatalf("got %+v, want %+v", log, want)
				}
				for _, k := range []string{"a", "b", "c"} {
					if got := strings.Trim(fields["data["+k+"]"], `"`); got != s.data[k] {
						t.Fatalf("data[%s]: got %q, want %q", k, got, s.data[k])
					}
				}
			},
		})
	})
}

func TestARoleWithoutATypeIsNamed(t *testing.T) {
	w := Watcher{Constants: Constants{UntypedRole + "(2)": "Leader"}}
	w.Attach(&struct{ me, state, oldRole int }{2, 2, 7})
	w.Look()
	got, _ := w.Seen()
	if diff := cmp.Diff([]Field{{"me", "2"}, {"state", "Leader"}, {"oldRole", "7"}}, got); diff != "" {
		t.Error(diff)
	}
}
