package explain

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim"
)

func TestConstantsComeFromALabAndThoseBelowIt(t *testing.T) {
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"kv/kv.go":      {Data: []byte(`package kv; import "` + sim.Module + `raft"; const (Get Op = 7; Untyped = 8; Shifted Op = 1 << 4)`)},
		"kv/broken.go":  {Data: []byte(`package kv; const (`)},
		"raft/raft.go":  {Data: []byte("package raft\nconst (\nFollower role = iota + 1\n_\nLeader\n)")},
		"raft/plain.go": {Data: []byte("package raft; const (STATE_LEADER = 2; Candidate int = 1; noLeader = 3)")},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := inspect.Constants{"kv.Op(7)": "Get", "raft.role(1)": "Follower", "raft.role(3)": "Leader",
		"role(2)": "STATE_LEADER", "role(1)": "Candidate"}
	if diff := cmp.Diff(want, readConstants(root, "kv")); diff != "" {
		t.Error(diff)
	}
}
