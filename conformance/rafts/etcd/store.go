package etcd

import (
	"math"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
)

// A store is the library's MemoryStorage, saved whole after each change that must last.
type store struct {
	*raft.MemoryStorage
	persister lab.Persister
	members   *raftpb.ConfState
}

type saved struct {
	Term, Vote                  uint64
	SnapshotIndex, SnapshotTerm uint64
	Entries                     []savedEntry
}

type savedEntry struct {
	Term uint64
	Data []byte
}

func openStore(persister lab.Persister, servers int) *store {
	s := &store{raft.NewMemoryStorage(), persister, &raftpb.ConfState{AutoLeave: new(false)}}
	for id := range uint64(servers) {
		s.members.Voters = append(s.members.Voters, id+1)
	}
	state := lab.Decode[saved](persister.ReadRaftState())
	lab.Check(s.ApplySnapshot(&raftpb.Snapshot{
		Data:     persister.ReadSnapshot(),
		Metadata: &raftpb.SnapshotMetadata{Index: &state.SnapshotIndex, Term: &state.SnapshotTerm, ConfState: s.members},
	}))
	lab.Check(s.SetHardState(&raftpb.HardState{Term: &state.Term, Vote: &state.Vote, Commit: &state.SnapshotIndex}))
	entries := make([]*raftpb.Entry, len(state.Entries))
	for i, entry := range state.Entries {
		entries[i] = &raftpb.Entry{Index: new(state.SnapshotIndex + 1 + uint64(i)), Term: &entry.Term, Data: entry.Data}
	}
	lab.Check(s.Append(entries))
	return s
}

func (s *store) record(ready raft.Ready) {
	installs := !raft.IsEmptySnap(ready.Snapshot)
	if installs {
		lab.Check(s.ApplySnapshot(ready.Snapshot))
	}
	if !raft.IsEmptyHardState(ready.HardState) {
		lab.Check(s.SetHardState(ready.HardState))
	}
	lab.Check(s.Append(ready.Entries))
	if installs || ready.MustSync {
		s.save()
	}
}

func (s *store) compact(index uint64, snapshot []byte) {
	if index >= lab.Must(s.FirstIndex()) {
		lab.Must(s.CreateSnapshot(index, s.members, snapshot))
		lab.Check(s.Compact(index))
		s.save()
	}
}

func (s *store) save() {
	hard, _, err := s.InitialState()
	lab.Check(err)
	snapshot := lab.Must(s.Snapshot())
	state := saved{
		Term: hard.GetTerm(), Vote: hard.GetVote(),
		SnapshotIndex: snapshot.GetMetadata().GetIndex(), SnapshotTerm: snapshot.GetMetadata().GetTerm(),
	}
	if last := lab.Must(s.LastIndex()); last > state.SnapshotIndex {
		for _, entry := range lab.Must(s.Entries(state.SnapshotIndex+1, last+1, math.MaxUint64)) {
			state.Entries = append(state.Entries, savedEntry{entry.GetTerm(), entry.GetData()})
		}
	}
	s.persister.Save(lab.Encode(state), snapshot.GetData())
}
