// Package trace describes what happens in a run, for the timeline and the report.
// A run records only if its Job asks, and takes the same steps either way.
package trace

import (
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

// Format is the version of a Trace's JSON.
const Format = 1

// A Trace is one run's events, in order.
type Trace struct {
	Format int     `json:"format"`
	Events []Event `json:"events"`
	// A long run keeps its landmarks throughout, but its other events only from
	// DetailFrom, and its print-outs only from PrintsFrom.
	DetailFrom time.Duration `json:"detailFrom"`
	PrintsFrom time.Duration `json:"printsFrom"`
	// History is the clients' operations in parts, as the lab's checker of linearizability saw them.
	History [][]Operation `json:"history"`
}

// A Kind says which fields of an Event are in use, beside Text.
type Kind string

// Landmarks.
const (
	Story Kind = "story" // a line of the test's own story
	Fault Kind = "fault"
	Links Kind = "links" // Text lists all the cut ones, as "S0>S1 S2>S1"
	Life  Kind = "life"  // Node is now Up, Down or Paused
	Role  Kind = "role"  // Node reports Term, and that it is Leader or NotLeader
	End   Kind = "end"   // the run's last event, but for a Recap of each server
)

// The Text of Life and Role events.
const (
	Up        = "up"
	Down      = "down"
	Paused    = "paused"
	Leader    = "leader"
	NotLeader = "not leader"
)

// Detail.
const (
	Send    Kind = "send"    // Node sends Message, with its Fields, to Peer; Text is the method
	Deliver Kind = "deliver" // Message reaches Node from Peer
	Lose    Kind = "lose"    // Message will not reach Node; Text says why
	Hold    Kind = "hold"    // the test keeps Message from Node for now
	State   Kind = "state"   // Node's Fields and Log change, perhaps in answer to Message
	Recap   Kind = "recap"   // all of Node's Fields and Log, so that earlier events can go
	Save    Kind = "save"    // Node's disk has made something durable
	Apply   Kind = "apply"   // Node's Raft hands Index to its service
	Print   Kind = "print"
)

// An Event is one thing that happened.
type Event struct {
	Number int           `json:"n"` // from 1
	Kind   Kind          `json:"kind"`
	At     time.Duration `json:"at"`
	Node   string        `json:"node,omitempty"`
	Peer   string        `json:"peer,omitempty"`
	Text   string        `json:"text,omitempty"`
	Where  string        `json:"where,omitempty"` // the solution's file, line and function

	Message int `json:"message,omitempty"`
	Request int `json:"request,omitempty"` // the message that this one is the reply to
	Term    int `json:"term,omitempty"`
	Index   int `json:"index,omitempty"`

	Fields []inspect.Field    `json:"fields,omitempty"`
	Log    *inspect.LogChange `json:"log,omitempty"`
	// Minor marks a change of nothing but deadlines and the fill of channels, and a first boot.
	Minor bool `json:"minor,omitempty"`
	// Boot marks the state in which a life begins. Text compares it with the end of the last.
	Boot bool `json:"boot,omitempty"`
}

// An Operation is one call of a client's.
type Operation struct {
	Client string `json:"client"`
	Text   string `json:"text"`
	// Call and Return order all calls and returns; CalledAt and ReturnedAt may tie.
	Call       int64         `json:"call"`
	Return     int64         `json:"return"`
	CalledAt   time.Duration `json:"calledAt"`
	ReturnedAt time.Duration `json:"returnedAt"`
	Returned   bool          `json:"returned"`
	// Place is the operation's, from 1, in the longest legal order that the checker
	// found, and State the model's after it. Place is 0 if it fits nowhere in that order.
	Place     int    `json:"place"`
	State     string `json:"state"`
	Conflicts bool   `json:"conflicts"` // it is among the few that cannot all be true
}
