// Package simnet is the simulated network under labrpc. It loses, delays,
// reorders and duplicates messages, cuts links in either direction, and holds
// messages until a test releases them.
//
// It works only inside a run, and only quiet code (see package sim) may use it.
// Each direction of each link has its own random stream, so a fault on one link
// leaves the fates of messages on the others as they were.
package simnet

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/sim"
)

// Conditions describe what happens to messages on links that are not cut.
type Conditions struct {
	// A message takes from MinLatency to MaxLatency, so later ones can overtake it.
	MinLatency, MaxLatency time.Duration
	// A call that will get no reply fails after a tenth of MaxFailure to all of it.
	MaxFailure time.Duration

	// The chances that a message is lost, that a request arrives twice, and that
	// a message takes up to MaxStraggle longer, as a second copy always may.
	RequestLoss, ReplyLoss, Duplication, Straggling float64
	MaxStraggle                                     time.Duration
}

// Reliable is a healthy local network.
var Reliable = Conditions{
	MinLatency: 300 * time.Microsecond,
	MaxLatency: time.Millisecond,
	MaxFailure: 100 * time.Millisecond,
}

// A Network connects hosts.
type Network struct {
	// Conditions apply to the messages sent from now on.
	Conditions Conditions
	// Traffic counts all calls made and all bytes sent, whether or not they arrive.
	Traffic Traffic
	// Observe, if set, sees all that happens to each message. It must not block.
	Observe func(*Message, Fate)

	hosts       []*Host
	rules       []*Rule
	messages    int // sent so far
	tracedLinks string
}

// Traffic is an amount of it.
type Traffic struct{ Calls, Bytes int }

// Since returns what has been added to an earlier count.
func (t Traffic) Since(earlier Traffic) Traffic {
	return Traffic{t.Calls - earlier.Calls, t.Bytes - earlier.Bytes}
}

// New returns a reliable network with no hosts.
func New() *Network {
	labgob.SetWarningHandler(sim.Note)
	return &Network{Conditions: Reliable}
}

// A Host is an address on the network. It outlives the nodes that run there.
type Host struct {
	Name string
	// Sent counts this host's share of the network's Traffic.
	Sent Traffic
	// OnSend and OnReceive, if set, see each message that leaves or reaches the
	// host. They must not block.
	OnSend, OnReceive func(*Message)

	network *Network
	id      int
	links   []*link // outgoing, by the id of the other end

	life    int // counts calls of Down
	node    *sim.Node
	server  *labrpc.Server
	serving []*call // whose handlers have not returned

	lastServer *labrpc.Server // knows the types of messages, even while the host is down
}

// A link is one direction between two hosts.
type link struct {
	cut    bool
	random sim.Rand

	windowBegan time.Duration // see checkFlood
	calls       int
}

// AddHost returns a new host, connected to all others. Its name must be new.
func (n *Network) AddHost(name string) *Host {
	host := &Host{Name: name, network: n, id: len(n.hosts)}
	n.hosts = append(n.hosts, host)
	return host
}

func (h *Host) String() string { return h.Name }

func (h *Host) linkTo(to *Host) *link {
	for len(h.links) <= to.id {
		h.links = append(h.links, &link{random: sim.NewRand("link", h.Name, h.network.hosts[len(h.links)].Name)})
	}
	return h.links[to.id]
}

// Dial returns the way from h to another host. It works until h goes Down.
func (h *Host) Dial(to *Host) *labrpc.ClientEnd {
	return labrpc.NewClientEnd(&connection{from: h, to: to, life: h.life})
}

// Listen runs the requests that reach h from now on, each on a new goroutine of node.
func (h *Host) Listen(node *sim.Node, server *labrpc.Server) {
	h.node, h.server, h.lastServer = node, server, server
}

// Down ends the life of the node on h: nothing more that it sends leaves, and
// the calls that it is serving fail. What it sent earlier still arrives.
func (h *Host) Down() {
	h.life++
	h.node, h.server = nil, nil
	for _, call := range h.serving {
		call.fail()
	}
	h.serving = nil
}

// Reaches reports whether the link from h to another host is up.
func (h *Host) Reaches(to *Host) bool { return !h.linkTo(to).cut }

// SetLink cuts or mends one direction. A cut loses the messages on their way, and
// fails the calls whose handlers could no longer reply.
func (h *Host) SetLink(to *Host, up bool) {
	if link := h.linkTo(to); link.cut == up {
		link.cut = !up
		h.network.traceLinks()
	}
	for _, call := range h.serving {
		if !up && call.from == to {
			call.fail()
		}
	}
}

// Partition sets the links among hosts: two can talk if some group holds both.
// Groups may overlap, and a host that is in none is alone.
func Partition(hosts []*Host, groups ...[]*Host) {
	for _, from := range hosts {
		for _, to := range hosts {
			from.SetLink(to, from == to || slices.ContainsFunc(groups, func(group []*Host) bool {
				return slices.Contains(group, from) && slices.Contains(group, to)
			}))
		}
	}
}

// Heal mends every link.
func (n *Network) Heal() {
	for _, host := range n.hosts {
		for _, link := range host.links {
			link.cut = false
		}
	}
	n.traceLinks()
}
