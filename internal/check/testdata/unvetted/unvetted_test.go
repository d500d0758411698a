package unvetted

import (
	"fmt"
	"testing"

	"github.com/raftlab/raftlab/sim/simtest"
)

func TestGood(t *testing.T) {
	simtest.Run(t, simtest.Scenario{Name: "Prints", Run: func() { fmt.Printf("%d\n", "text") }})
}
