package raftsim

import (
	"errors"
	"reflect"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/sim"
)

// errDown stands in for the result of a call on a server that is not running.
var errDown = errors.New("the server is down")

// Require ends the run as not started unless the solution has interface I, one of
// package raftapi's. A scenario calls it before any verb that needs I.
func Require[I any](c *Cluster) {
	if _, ok := c.Raft(c.Servers[0]).(I); !ok {
		sim.SkipNotStarted("*Raft does not have the methods of %v", reflect.TypeFor[I]())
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

// ExpectError fails the run unless the call that is described returned want.
func (c *Cluster) ExpectError(call string, got, want error) {
	c.Expect(errors.Is(got, want), "Typed Errors", "%s returned the error \"%v\", want \"%v\".", call, got, want)
}
