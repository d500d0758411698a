package simnet

import (
	"reflect"
	"strings"

	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/trace"
)

// What this file tells of a message is for display. A test that used it would
// work on one design only.

// A Fate is something that happens to a message.
type Fate string

const (
	Sent      Fate = "sent"
	Delivered Fate = "delivered" // a request can be, more than once
	Held      Fate = "held"
	Lost      Fate = "lost"
)

// ID numbers the run's messages from 1. Copies of a message share its number.
func (m *Message) ID() int { return m.id }

// Request returns the ID of the request that m is, or is the reply to.
func (m *Message) Request() int { return m.call.request }

// Method returns the name that the caller gave, such as "Raft.RequestVote".
func (m *Message) Method() string { return m.call.method }

// Fields decodes the message. It returns nil if no server has had its handler.
func (m *Message) Fields() []inspect.Field {
	signature, found := m.signature()
	if !found {
		return nil
	}
	if m.IsReply {
		signature.Args = signature.Reply
	}
	value := reflect.New(signature.Args).Interface()
	if labgob.Unmarshal(m.payload, value) != nil {
		return nil
	}
	return inspect.Fields(value)
}

func (m *Message) signature() (signature labrpc.Signature, found bool) {
	for _, host := range append([]*Host{m.call.to, m.call.from}, m.From.network.hosts...) {
		if host.lastServer != nil && !found {
			signature, found = host.lastServer.Signature(m.call.method)
		}
	}
	return signature, found
}

// meet tells those who watch of a message's fate. why is for a lost one.
func (m *Message) meet(fate Fate, why string) {
	if observe := m.From.network.Observe; observe != nil {
		observe(m, fate)
	}
	if !sim.Tracing() {
		return
	}
	event := trace.Event{Node: m.To.Name, Peer: m.From.Name, Message: m.id, Text: why}
	switch fate {
	case Sent:
		event = trace.Event{Kind: trace.Send, Node: m.From.Name, Peer: m.To.Name, Message: m.id, Text: m.Method(), Fields: m.Fields()}
		if m.IsReply {
			event.Request = m.Request()
		}
	case Delivered:
		event.Kind = trace.Deliver
	case Held:
		event.Kind = trace.Hold
	case Lost:
		event.Kind = trace.Lose
	}
	sim.Trace(event)
}

// lose fails the call that m belongs to.
func (m *Message) lose(why string) {
	m.meet(Lost, why)
	m.call.fail()
}

// traceHandler ties what the calling goroutine does next to the request m.
func (m *Message) traceHandler() {
	if sim.Tracing() {
		signature, _ := m.signature()
		sim.TraceHandling(m.id, signature.Function)
	}
}

func (n *Network) traceLinks() {
	if !sim.Tracing() {
		return
	}
	var cut []string
	for _, from := range n.hosts {
		for to, link := range from.links {
			if link.cut {
				cut = append(cut, from.Name+">"+n.hosts[to].Name)
			}
		}
	}
	if text := strings.Join(cut, " "); text != n.tracedLinks {
		n.tracedLinks = text
		sim.Trace(trace.Event{Kind: trace.Links, Text: text})
	}
}
