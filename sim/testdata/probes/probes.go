// Package probes holds small programs that stand in for a student's. The tests of
// package sim run them and judge the results. A comment "site: NAME" marks a line
// that the report on probe NAME must name.
package probes

import (
	"fmt"
	"hash/fnv"
	"time"

	"github.com/raftlab/raftlab/sim"
)

// onNode runs each function as student code on a goroutine of one new node, and
// gives them a virtual minute to return.
func onNode(name string, programs ...func()) *sim.Node {
	node := start(name, programs...)
	await(len(programs))
	return node
}

var returned struct {
	count int
	sim.Signal
}

func start(name string, programs ...func()) *sim.Node {
	node := sim.NewNode(name)
	for _, program := range programs {
		node.Go(func() {
			sim.Student(program)
			returned.count++
			returned.Notify()
		})
	}
	return node
}

func await(programs int) {
	for deadline := sim.Now() + time.Minute; returned.count < programs; returned.WaitUntil(deadline) {
		if sim.Now() >= deadline {
			sim.FailStuck("Progress", "a program has not returned")
		}
	}
	returned.count -= programs
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		sim.Fail("Expectation", format, args...)
	}
}

// observe makes the fingerprint depend on the values.
func observe(values ...any) {
	hash := fnv.New64()
	fmt.Fprint(hash, values...)
	sim.Fingerprint(hash.Sum64())
}
