package stage

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

const (
	// headStart lands a message that left on a tick just before another, so that
	// the frame there shows what it caused.
	headStart = 300 * time.Microsecond

	messagesShown = 90
	fieldsShown   = 24
)

// network follows the messages that are on their way.
type network struct {
	loss, delay int
	hosts       map[*simnet.Host]*server
	flights     map[int]*flight // by the message's ID
	handling    map[int]*flight // requests that have arrived and are not answered yet
	heartbeats  map[outline]bool
	used        bool // by any message so far
}

// An outline is enough to know a heartbeat again, which saves decoding most messages.
type outline struct {
	method string
	size   int
}

// A flight is a message on its way.
type flight struct {
	*simnet.Message
	from, to *server
	meaning
	why      string
	decoded  []inspect.Field
	sent     time.Duration
	arrives  time.Duration
	lost     bool
	rule     *simnet.Rule // that holds it
	progress float64      // at which it is held, from 0 to 1
	released bool
}

func (st *stage) wire() {
	st.network = network{
		hosts: map[*simnet.Host]*server{}, flights: map[int]*flight{}, handling: map[int]*flight{}, heartbeats: map[outline]bool{},
	}
	for _, s := range st.servers {
		st.hosts[s.Host] = s
	}
	st.setDelay(st.Delay)
	st.Net.Observe = st.observe
}

func (st *stage) setDelay(delay int) {
	latency := time.Duration(delay)*time.Millisecond - headStart
	st.delay, st.Net.Conditions.MinLatency, st.Net.Conditions.MaxLatency = delay, latency, latency
}

func (st *stage) setLoss(percent int) {
	chance := float64(percent) / 100
	st.loss, st.Net.Conditions.RequestLoss, st.Net.Conditions.ReplyLoss = percent, chance, chance
}

func (st *stage) observe(m *simnet.Message, fate simnet.Fate) {
	st.stirred = true
	if fate == simnet.Sent {
		st.sent(m)
		return
	}
	f := st.flights[m.ID()]
	switch {
	case f == nil, fate == simnet.Held:
	case fate == simnet.Lost && sim.Now() == f.sent: // let the room see it set out
		f.lost = true
		sim.After((f.arrives-f.sent)/2, func() { st.land(f) })
	case fate == simnet.Lost:
		st.land(f)
	default:
		st.land(f)
		st.delivered(f)
	}
}

func (st *stage) land(f *flight) {
	delete(st.flights, f.ID())
	st.stirred = true
	if f.rule != nil {
		f.rule.Stop()
	}
}

func (f *flight) fields() []inspect.Field {
	if f.decoded == nil {
		f.decoded = f.Fields()
	}
	return f.decoded
}

func (st *stage) sent(m *simnet.Message) {
	f := &flight{Message: m, from: st.hosts[m.From], to: st.hosts[m.To], sent: sim.Now()}
	f.arrives = f.sent + st.Net.Conditions.MaxLatency
	st.flights[m.ID()], st.used = f, true
	f.from.stir()
	if m.IsReply {
		st.replied(f)
		return
	}
	shape := outline{m.Method(), m.Size()}
	if f.kind = scene.HeartbeatKind; !st.heartbeats[shape] {
		f.meaning = interpret(m.Method(), f.fields())
		st.heartbeats[shape] = f.kind == scene.HeartbeatKind
	}
	if f.isBallot() && f.from.life != nil {
		f.from.asks(f)
	}
}

func (st *stage) replied(reply *flight) {
	request := st.handling[reply.Request()]
	delete(st.handling, reply.Request())
	if request == nil {
		reply.kind = scene.OtherKind
		return
	}
	reply.meaning = request.meaning
	switch {
	case request.isBallot():
		reply.from.answers(request, reply)
	case request.kind == scene.EntriesKind:
		reply.from.tellOfLog()
	}
}

func (st *stage) delivered(f *flight) {
	f.to.stir()
	switch {
	case f.IsReply && f.kind == scene.VoteKind:
		f.to.counts(f)
	case f.IsReply:
	default:
		st.handling[f.ID()] = f
		if !f.isBallot() && f.kind != scene.OtherKind && f.from.term >= f.to.term && f.to.Running() {
			f.to.hearsLeader(f.from)
		}
	}
}

// touch drops, holds or releases one message.
func (st *stage) touch(verb scene.Verb, id int) error {
	f := st.flights[id]
	if f == nil || f.lost {
		return fmt.Errorf("message %d is no longer on its way", id)
	}
	if f.released {
		return fmt.Errorf("message %d has been released, and nothing can stop it now", id)
	}
	held, now := f.rule != nil, sim.Now()
	catches := func(m *simnet.Message) bool { return m.ID() == id }
	switch {
	case verb == scene.Hold && held:
		return fmt.Errorf("message %d is held already", id)
	case verb == scene.Release && !held:
		return fmt.Errorf("message %d is not held", id)
	case verb == scene.Hold:
		f.rule, f.progress = st.Net.Hold(catches), min(float64(now-f.sent)/float64(f.arrives-f.sent), 0.99)
	case verb == scene.Release:
		if f.released = f.rule.Held() > 0; f.released {
			f.arrives = now + st.Net.Conditions.MaxLatency
		}
		f.rule.Release()
		f.rule, f.sent = nil, f.arrives-time.Duration(float64(f.arrives-now)/(1-f.progress))
	case held && f.rule.Held() > 0:
		f.rule.Lose()
	default:
		if held {
			f.rule.Stop()
		}
		f.rule, f.lost = st.Net.Drop(catches), true
	}
	past := map[scene.Verb]string{scene.Drop: "dropped", scene.Hold: "held", scene.Release: "released"}
	st.announce("A message from %v to %v is %s.", f.from, f.to, past[verb])
	return nil
}

func (st *stage) shownMessages() (shown []scene.Message) {
	for _, id := range slices.Sorted(maps.Keys(st.flights)) {
		f := st.flights[id]
		if len(shown) == messagesShown || !f.from.shown || !f.to.shown {
			continue
		}
		m := scene.Message{
			ID: id, From: f.from.id, To: f.to.id, Kind: f.kind, Method: f.Method(), Reply: f.IsReply, Entries: f.entries,
			Sent: milliseconds(f.sent), Arrives: milliseconds(f.arrives), Held: f.rule != nil && !f.lost,
			Why: f.why, Fields: f.fields()[:min(len(f.fields()), fieldsShown)],
		}
		m.Lost = f.lost || !m.Held && !f.released && !f.From.Reaches(f.To)
		if agrees, known := agreement(f.fields()); f.IsReply && known {
			m.Refuses = !agrees
		}
		if takes := m.Arrives - m.Sent; m.Held {
			m.Sent = float64(st.now) - f.progress*takes
			m.Arrives = m.Sent + takes
		}
		shown = append(shown, m)
	}
	return shown
}
