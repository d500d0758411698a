package sim

import (
	"math"
	"strconv"
	"unsafe"
)

// A Node is a simulated process. A goroutine belongs to the node that started
// it. A restarted server is a new Node.
type Node struct {
	id     int
	name   string
	paused bool
	hidden bool // see Hide
}

// nodes is indexed by the kernel's numbers.
var nodes = []*Node{{name: "the test"}}

// NewNode returns a node with its own wall-clock offset and random numbers,
// which depend only on the seed, the name and how often the name has been used.
func NewNode(name string) *Node {
	earlier := 0
	for _, node := range nodes {
		if node.name == name {
			earlier++
		}
	}
	node := &Node{name: name, id: kernel.NewNode(deriveSeed(run.seed, "node", name, strconv.Itoa(earlier)))}
	nodes = append(nodes, node)
	return node
}

func nodeName(id int) string { return nodes[id].name }

func (n *Node) String() string { return n.name }

// Go starts a quiet goroutine outside any node.
func Go(f func()) { kernel.Go(0, f) }

// Go starts a quiet goroutine on the node. To the race detector it comes after
// what the node has published.
func (n *Node) Go(f func()) {
	kernel.Go(n.id, func() {
		kernel.Acquire(unsafe.Pointer(n))
		f()
	})
}

// Publish tells the race detector that all the caller has done happens before
// the goroutines that Go starts from now on, as a program's set-up happens
// before it listens.
func (n *Node) Publish() { kernel.Release(unsafe.Pointer(n)) }

// Student runs f, a call into the solution, on a goroutine started by [Node.Go].
// Within f the goroutine can be preempted and the race detector watches it, so
// f should write only to variables of its own goroutine.
func Student(f func()) {
	depth := kernel.SwapQuiet(0)
	f()
	kernel.SwapQuiet(depth)
}

// Crash ends the node: once the caller blocks, none of its goroutines runs again.
func (n *Node) Crash() { kernel.Crash(n.id) }

// SetPaused stops or resumes the node's goroutines. Its clock runs on.
func (n *Node) SetPaused(paused bool) {
	n.paused = paused
	kernel.SetPaused(n.id, paused)
}

// Paused reports what SetPaused last set.
func (n *Node) Paused() bool { return n.paused }

// SetTimersHeld keeps the node's timers and sleeps from ending, or lets those
// that are overdue end. The node still answers calls.
func (n *Node) SetTimersHeld(held bool) { kernel.SetTimersHeld(n.id, held) }

// SetClockRate makes the node's clock and timers run at rate times the true
// speed, from now on. The rate lies between 0.01 and 100.
func (n *Node) SetClockRate(rate float64) {
	if rate < 0.01 || rate > 100 {
		panic("sim: a clock rate lies between 0.01 and 100")
	}
	kernel.SetDrift(n.id, int64(math.Round(rate*1e6))-1e6)
}
