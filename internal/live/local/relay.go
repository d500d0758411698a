package local

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/labrpc/tcp"
)

// maxStall is how long bytes wait at a cut link. By then both ends have given up.
const maxStall = 5 * time.Second

// links says which servers can hear which. Clients, whose id is 0, hear everyone.
type links struct {
	mu     sync.Mutex
	cut    map[[2]int]bool // by sender and receiver
	healed chan struct{}   // closed at the next healing
}

func newLinks() *links { return &links{cut: map[[2]int]bool{}, healed: make(chan struct{})} }

func (l *links) sever(from, to int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut[[2]int{from, to}] = true
}

func (l *links) heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.cut)
	close(l.healed)
	l.healed = make(chan struct{})
}

// await reports whether the link is whole, now or soon. A cut link says nothing, as
// a cut cable does, and what was sent meanwhile may arrive late.
func (l *links) await(from, to int) bool {
	l.mu.Lock()
	cut, healed := l.cut[[2]int{from, to}], l.healed
	l.mu.Unlock()
	if !cut {
		return true
	}
	select {
	case <-healed:
		return l.await(from, to)
	case <-time.After(maxStall):
		return false
	}
}

// A relay holds a server's address, and passes each connection on to its process.
// So links can be cut without the servers' knowledge, and without privileges.
type relay struct {
	id       int
	listener net.Listener
	links    *links
	target   func() string // where the process listens; "" while there is none
}

func (r *relay) run(ctx context.Context) {
	for {
		caller, err := r.listener.Accept()
		if err != nil {
			return
		}
		go r.pass(ctx, caller)
	}
}

func (r *relay) pass(ctx context.Context, caller net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = caller.Close() })

	var opening bytes.Buffer
	greeting, err := tcp.ReadGreeting(io.TeeReader(caller, &opening))
	target := r.target()
	if err != nil || target == "" {
		return
	}
	from, _ := roster.Decode(greeting) // the server deals with a bad one
	callee, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = callee.Close() })
	go func() {
		defer hangUp()
		r.carry(io.MultiReader(&opening, caller), callee, from.Self.ID, r.id)
	}()
	r.carry(callee, caller, r.id, from.Self.ID)
}

func (r *relay) carry(source io.Reader, sink io.Writer, from, to int) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := source.Read(buffer)
		if err != nil || !r.links.await(from, to) {
			return
		}
		if _, err := sink.Write(buffer[:n]); err != nil {
			return
		}
	}
}
