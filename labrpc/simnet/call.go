package simnet

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/sim"
)

// A Message is a request or a reply on its way. Its bytes stay opaque, so that
// tests work on any design.
type Message struct {
	From, To *Host
	IsReply  bool
	SentAt   time.Duration

	id      int
	call    *call
	payload []byte
	// released is set once a test has let the message go. It stands for one that
	// was slow, so it arrives whatever has happened to the link since.
	released bool
}

// Size returns the number of encoded bytes.
func (m *Message) Size() int { return len(m.payload) }

// Checksum tells messages with different bytes apart.
func (m *Message) Checksum() uint32 { return crc32.ChecksumIEEE(m.payload) }

const linkCut = "the link is cut"

// A connection is the labrpc.Transport from one life of a host to another host.
type connection struct {
	from, to *Host
	life     int
}

type call struct {
	*connection
	method          string
	request, answer int // the IDs of its messages

	ended   sim.Signal
	failsAt time.Duration // unless a reply comes first
	reply   []byte
	err     error
}

func (c *connection) RoundTrip(method string, request []byte) ([]byte, error) {
	call := &call{connection: c, method: method, failsAt: sim.Forever, err: labrpc.ErrNoReply}
	if c.life == c.from.life {
		c.from.Sent.Calls++
		c.from.network.Traffic.Calls++
		c.from.network.send(&Message{From: c.from, To: c.to, call: call, payload: request})
	}
	call.ended.WaitUntil(call.failsAt)
	if call.err == nil {
		c.checkFlood(method)
		sim.TraceHandling(call.answer, "")
	}
	return call.reply, call.err
}

// A flood is so many answered calls on one link within a window. Two loops that call
// without a pause stay below it, but loops that multiply would take minutes to simulate.
const (
	floodCalls  = 40_000
	floodWindow = 10 * time.Second
)

func (c *connection) checkFlood(method string) {
	link := c.from.linkTo(c.to)
	if now := sim.Now(); now-link.windowBegan > floodWindow {
		link.windowBegan, link.calls = now, 0
	}
	if link.calls++; link.calls > floodCalls {
		sim.Fail(sim.PropertyWork, "%v called %v more than %d times within %v, last with %s. "+
			"Does it retry a call that is refused every time, in more and more goroutines?", c.from, c.to, floodCalls, floodWindow, method)
	}
}

// fail makes the caller give up after a while.
func (c *call) fail() {
	if c.failsAt == sim.Forever {
		longest := c.from.network.Conditions.MaxFailure
		wait := c.from.linkTo(c.to).random.Between(longest/10, longest)
		c.failsAt = sim.Now() + wait
		c.ended.NotifyAfter(wait)
	}
}

func (n *Network) send(m *Message) {
	m.SentAt = sim.Now()
	n.messages++
	if m.id = n.messages; !m.IsReply {
		m.call.request = m.id
	}
	m.meet(Sent, "")
	n.Traffic.Bytes += m.Size()
	m.From.Sent.Bytes += m.Size()
	sim.Fingerprint(uint64(m.Checksum()))

	link, loss := m.From.linkTo(m.To), n.Conditions.RequestLoss
	if m.IsReply {
		loss = n.Conditions.ReplyLoss
	}
	switch {
	case link.cut:
		m.lose(linkCut)
	case link.random.Chance(loss):
		m.lose("the network lost it")
	default:
		n.launch(m, link.random.Chance(n.Conditions.Straggling))
		if !m.IsReply && link.random.Chance(n.Conditions.Duplication) {
			n.launch(m, true)
		}
	}
	if m.From.OnSend != nil {
		m.From.OnSend(m)
	}
}

func (n *Network) launch(m *Message, straggles bool) {
	random := m.From.linkTo(m.To).random
	delay := random.Between(n.Conditions.MinLatency, n.Conditions.MaxLatency)
	if straggles {
		delay += random.Between(0, n.Conditions.MaxStraggle)
	}
	sim.After(delay, m.arrive)
}

func (m *Message) arrive() {
	call, host := m.call, m.To
	switch {
	case !m.released && !m.From.Reaches(host):
		m.lose(linkCut)
		return
	case !m.released && host.network.intercept(m):
		return
	case m.IsReply && call.life != host.life, !m.IsReply && host.server == nil:
		m.lose("its receiver has crashed")
		return
	case m.IsReply:
		m.meet(Delivered, "")
		call.end(m, nil)
	default:
		m.meet(Delivered, "")
		host.serve(m)
	}
	if host.OnReceive != nil {
		host.OnReceive(m)
	}
}

// end wakes the caller, unless it has its answer already.
func (c *call) end(reply *Message, err error) {
	if sim.Now() < c.failsAt {
		c.reply, c.answer, c.err, c.failsAt = reply.payload, reply.id, err, sim.Now()
		c.ended.Notify()
	}
}

// serve starts a goroutine for every request. Reusing one would order its
// handlers in the race detector's eyes.
func (h *Host) serve(request *Message) {
	c, server, life := request.call, h.server, h.life
	h.serving = append(h.serving, c)
	h.node.Go(func() {
		var reply []byte
		var err error
		request.traceHandler()
		sim.Student(func() { reply, err = server.Dispatch(c.method, request.payload) })
		sim.TraceHandling(0, "")
		if h.life != life {
			return
		}
		i := slices.Index(h.serving, c)
		h.serving = slices.Delete(h.serving, i, i+1)
		if err != nil {
			c.end(&Message{}, err) // the caller's stack shows where the mistake is
			return
		}
		h.network.send(&Message{From: h, To: c.from, IsReply: true, call: c, payload: reply})
	})
}
