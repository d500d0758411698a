package shardkv_test

import (
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

// The lab does not ask for this, so it is no part and is not handed out.
func TestReferenceOutlastsItsLastGroup(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "AllLeave", Seeds: 1, Run: func() {
		c := newCluster(2, smallLog)
		c.AppendToAll()
		c.Leave(c.g1, c.g2)
		sim.Sleep(aMoment)
		c.Join(c.g2)
		c.Finish()
	}})
}
