package hashicorp

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
)

// keptSnapshots is what the library's documentation suggests keeping.
const keptSnapshots = 2

// A store is the library's log, stable and snapshot stores. Each change saves it whole.
type store struct {
	persister lab.Persister

	mu       sync.Mutex
	state    saved
	watchers map[*byte]chan *raft.Log // by the first byte of a command
}

type saved struct {
	Values    map[string][]byte
	Entries   []entry    // by index; a snapshot can leave a gap
	Snapshots []snapshot // the newest first
}

type entry struct {
	Index, Term uint64
	Type        raft.LogType
	Data        []byte
}

type snapshot struct {
	Meta raft.SnapshotMeta
	Data []byte
}

func openStore(persister lab.Persister) *store {
	s := &store{persister: persister, state: lab.Decode[saved](persister.ReadRaftState()), watchers: map[*byte]chan *raft.Log{}}
	if s.state.Values == nil {
		s.state.Values = map[string][]byte{}
	}
	return s
}

// watch returns a channel that gets the entry holding data, once that is stored.
// It has room for one more value.
func (s *store) watch(data []byte) (stored chan *raft.Log, forget func()) {
	stored = make(chan *raft.Log, 2)
	s.locked(func() { s.watchers[&data[0]] = stored })
	return stored, func() { s.locked(func() { delete(s.watchers, &data[0]) }) }
}

func (s *store) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *store) change(f func()) error {
	s.locked(func() {
		f()
		var services []byte
		if len(s.state.Snapshots) > 0 {
			services = lab.Decode[image](s.state.Snapshots[0].Data).Base.Data
		}
		s.persister.Save(lab.Encode(s.state), services)
	})
	return nil
}

func (s *store) Set(key, value []byte) error {
	return s.change(func() { s.state.Values[string(key)] = value })
}

func (s *store) Get(key []byte) (value []byte, _ error) {
	s.locked(func() { value = s.state.Values[string(key)] })
	return value, nil
}

func (s *store) SetUint64(key []byte, value uint64) error { return s.Set(key, lab.Encode(value)) }

func (s *store) GetUint64(key []byte) (uint64, error) {
	return lab.Decode[uint64](lab.Must(s.Get(key))), nil
}

func (s *store) FirstIndex() (index uint64, _ error) {
	s.locked(func() {
		if len(s.state.Entries) > 0 {
			index = s.state.Entries[0].Index
		}
	})
	return index, nil
}

func (s *store) LastIndex() (index uint64, _ error) {
	s.locked(func() {
		if n := len(s.state.Entries); n > 0 {
			index = s.state.Entries[n-1].Index
		}
	})
	return index, nil
}

func (s *store) find(index uint64) (place int, found bool) {
	return slices.BinarySearchFunc(s.state.Entries, index, func(e entry, index uint64) int { return cmp.Compare(e.Index, index) })
}

func (s *store) GetLog(index uint64, log *raft.Log) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, found := s.find(index)
	if !found {
		return raft.ErrLogNotFound
	}
	e := s.state.Entries[i]
	*log = raft.Log{Index: e.Index, Term: e.Term, Type: e.Type, Data: e.Data}
	return nil
}

func (s *store) StoreLog(log *raft.Log) error { return s.StoreLogs([]*raft.Log{log}) }

func (s *store) StoreLogs(logs []*raft.Log) error {
	return s.change(func() {
		for _, log := range logs {
			i, found := s.find(log.Index)
			if !found {
				s.state.Entries = slices.Insert(s.state.Entries, i, entry{})
			}
			s.state.Entries[i] = entry{log.Index, log.Term, log.Type, log.Data}
			if log.Type == raft.LogCommand && s.watchers[&log.Data[0]] != nil {
				s.watchers[&log.Data[0]] <- log
			}
		}
	})
}

func (s *store) DeleteRange(first, last uint64) error {
	return s.change(func() {
		// Compaction spares the snapshot's last entry, which the next append is checked against.
		if entries := s.state.Entries; len(s.state.Snapshots) > 0 && len(entries) > 0 && last < entries[len(entries)-1].Index {
			last = min(last, s.state.Snapshots[0].Meta.Index-1)
		}
		s.state.Entries = slices.DeleteFunc(s.state.Entries, func(e entry) bool { return first <= e.Index && e.Index <= last })
	})
}

func (s *store) Create(version raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64, _ raft.Transport) (raft.SnapshotSink, error) {
	return &sink{store: s, meta: raft.SnapshotMeta{
		ID: fmt.Sprint(index), Version: version, Index: index, Term: term, Configuration: members, ConfigurationIndex: membersIndex,
	}}, nil
}

func (s *store) List() (metas []*raft.SnapshotMeta, _ error) {
	s.locked(func() {
		for _, kept := range s.state.Snapshots {
			metas = append(metas, &kept.Meta)
		}
	})
	return metas, nil
}

func (s *store) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.state.Snapshots {
		if kept.Meta.ID == id {
			return &kept.Meta, io.NopCloser(bytes.NewReader(kept.Data)), nil
		}
	}
	return nil, nil, fmt.Errorf("snapshot %s is gone", id)
}

// A sink takes a new snapshot.
type sink struct {
	bytes.Buffer
	store *store
	meta  raft.SnapshotMeta
}

func (s *sink) ID() string    { return s.meta.ID }
func (s *sink) Cancel() error { return nil }

func (s *sink) Close() error {
	s.meta.Size = int64(s.Len())
	return s.store.change(func() {
		kept := slices.DeleteFunc(s.store.state.Snapshots, func(old snapshot) bool { return old.Meta.ID == s.meta.ID })
		kept = append(kept, snapshot{s.meta, s.Bytes()})
		slices.SortFunc(kept, func(a, b snapshot) int { return cmp.Compare(b.Meta.Index, a.Meta.Index) })
		s.store.state.Snapshots = kept[:min(len(kept), keptSnapshots)]
	})
}
