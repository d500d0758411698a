//go:build raftlab_demo

package raft_test

import (
	"testing"

	"github.com/raftlab/raftlab/internal/demo/stage"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/sim/simtest"
)

// TestDemo is no test, but the way in for "go tool raftlab demo", which alone
// builds this file. It puts this package's Raft on the stage.
func TestDemo(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "Demo", Run: func() { stage.Serve(makeRaft, (*raft.Raft)(nil)) }})
}
