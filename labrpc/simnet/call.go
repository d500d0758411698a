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

	call    *call
	payload []byte
	// released is set once a test has let the message go. It stands for one that
	// was slow, so it arrives whatever has happened to the link since.
	released bool
}

// Size returns the number of encoded bytes.
func (m *Message) Size() int { return len(m.payload) }

// A connection is the labrpc.Transport from one life of a host to another host.
type connection struct {
	from, to *Host
	life     int
}

type call struct {
	*connection
	method string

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
	return call.reply, call.err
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
	n.Traffic.Bytes += m.Size()
	m.From.Sent.Bytes += m.Size()
	sim.Fingerprint(uint64(crc32.ChecksumIEEE(m.payload)))

	link, loss := m.From.linkTo(m.To), n.Conditions.RequestLoss
	if m.IsReply {
		loss = n.Conditions.ReplyLoss
	}
	if link.cut || link.random.Chance(loss) {
		m.call.fail()
	} else {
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
		call.fail()
		return
	case !m.released && host.network.intercept(m):
		return
	case m.IsReply && call.life != host.life, !m.IsReply && host.server == nil:
		call.fail()
		return
	case m.IsReply:
		call.end(m.payload, nil)
	default:
		host.serve(call, m.payload)
	}
	if host.OnReceive != nil {
		host.OnReceive(m)
	}
}

// end wakes the caller, unless it has its answer already.
func (c *call) end(reply []byte, err error) {
	if sim.Now() < c.failsAt {
		c.reply, c.err, c.failsAt = reply, err, sim.Now()
		c.ended.Notify()
	}
}

// serve starts a goroutine for every request. Reusing one would order its
// handlers in the race detector's eyes.
func (h *Host) serve(c *call, request []byte) {
	server, life := h.server, h.life
	h.serving = append(h.serving, c)
	h.node.Go(func() {
		var reply []byte
		var err error
		sim.Student(func() { reply, err = server.Dispatch(c.method, request) })
		if h.life != life {
			return
		}
		i := slices.Index(h.serving, c)
		h.serving = slices.Delete(h.serving, i, i+1)
		if err != nil {
			c.end(nil, err) // the caller's stack shows where the mistake is
			return
		}
		h.network.send(&Message{From: h, To: c.from, IsReply: true, call: c, payload: reply})
	})
}
