package raftsim

import (
	"errors"
	"reflect"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
)

// errDown stands in for the result of a call on a server that is not running.
var errDown = errors.New("the server is down")

// Offers reports whether the solution, which may be a nil *Raft, has interface I,
// one of package raftapi's.
func Offers[I any](solution Raft) bool {
	_, ok := solution.(I)
	return ok
}

// Require ends the run as not started unless the solution offers I, and says which
// method is amiss. A scenario calls it before any verb that needs I.
func Require[I any](solution Raft) {
	wanted := reflect.TypeFor[I]()
	for want := range wanted.Methods() {
		switch got := reflect.ValueOf(solution).MethodByName(want.Name); {
		case !got.IsValid():
			sim.SkipNotStarted("*Raft has no method %s; see %v", want.Name, wanted)
		case got.Type() != want.Type:
			sim.SkipNotStarted("*Raft's method %s is a %v, but %v wants a %v", want.Name, got.Type(), wanted, want.Type)
		}
	}
}

// request calls a method of interface I on s that returns at once, with an error or nil.
func request[I any](c *Cluster, s Server, method string, call func(I) error) error {
	if !s.Running() {
		return errDown
	}
	r := c.replicas[s.ID]
	err, returned := harness.Call(r.Process, method, func() error { return call(r.raft.(I)) })
	if !returned {
		return errDown
	}
	r.stale = true // the request may have changed what the test watches
	r.wake.Notify()
	return err
}

// ExpectError fails the run unless the call that is described returned want, which
// may be nil.
func (c *Cluster) ExpectError(call string, got, want error) {
	c.Expect(errors.Is(got, want), "Typed Errors", "%s returned %s, want %s.", call, describeError(got), describeError(want))
}

func describeError(err error) string {
	if err == nil {
		return "no error"
	}
	return `the error "` + err.Error() + `"`
}
