package roster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/internal/live/certs"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/tcp"
)

// gossipInterval is how often a call to an unknown id makes a Book ask around.
const gossipInterval = time.Second

var errUnknownID = fmt.Errorf("%w: no server is known to have this id", labrpc.ErrNotSent)

// Options say how a Book connects, and whom it tells of what it learns.
type Options struct {
	TLS *certs.Credentials // nil allows only loopback addresses
	// Grew, if set, gets each new roster before anything relies on it.
	Grew func(Roster)
	// Reached, if set, is told when a member stops or starts being reachable.
	Reached func(m Member, err error)
}

// A Book keeps a roster up to date, and a connection to each member that is called.
// It is safe for concurrent use.
type Book struct {
	ctx     context.Context
	options Options
	clients [MaxID + 1]atomic.Pointer[tcp.Client] // by id

	mu         sync.Mutex
	roster     Roster
	problems   [MaxID + 1]error // why the last attempt to connect failed
	gossipedAt time.Time
}

// NewBook returns a Book whose connections close when ctx ends.
func NewBook(ctx context.Context, roster Roster, options Options) *Book {
	return &Book{ctx: ctx, options: options, roster: roster}
}

// Roster returns what is known now.
func (b *Book) Roster() Roster {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.roster
}

// Problem returns why the last attempt to connect to a member failed, if it did.
func (b *Book) Problem(id int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.problems[id]
}

// Add notes members. Of two with one id, the first stays.
func (b *Book) Add(members ...Member) {
	b.mu.Lock()
	defer b.mu.Unlock()
	roster, grew := b.roster.With(members...)
	if grew && b.options.Grew != nil {
		b.options.Grew(roster)
	}
	b.roster = roster
}

// Meet checks that the two ends of a connection agree on who they are, and learns
// what the other one knows.
func (b *Book) Meet(other Roster) error {
	own := b.Roster()
	if err := own.Recognise(other); err != nil {
		return err
	}
	if err := other.Recognise(own); err != nil {
		return err
	}
	b.Add(other.Members...)
	return nil
}

// Gossip exchanges rosters with every member that answers.
func (b *Book) Gossip(ctx context.Context) {
	var greetings sync.WaitGroup
	for _, m := range b.Roster().Members {
		if dialer, err := b.dialer(m); err == nil {
			greetings.Go(func() { _, _ = dialer.Greet(ctx) })
		}
	}
	greetings.Wait()
}

func (b *Book) dialer(m Member) (tcp.Dialer, error) {
	dialer, err := newDialer(m.Address, b.options.TLS, m.ID)
	dialer.Greeting = func() []byte { return b.Roster().Encode() }
	dialer.Dialed = func(err error) { b.noteDial(m, err) }
	dialer.Check = func(greeting []byte) error {
		other, err := Decode(greeting)
		if err != nil {
			return err
		}
		if other.Self.ID != m.ID {
			return fmt.Errorf("server %d answers at that address", other.Self.ID)
		}
		return b.Meet(other)
	}
	return dialer, err
}

func (b *Book) noteDial(m Member, err error) {
	b.mu.Lock()
	changed := (b.problems[m.ID] == nil) != (err == nil)
	b.problems[m.ID] = err
	b.mu.Unlock()
	if changed && b.options.Reached != nil {
		b.options.Reached(m, err)
	}
}

// A Route is a labrpc.Caller to whichever server has an id, now or later.
type Route struct {
	book *Book
	id   int
}

// Route returns the way to the server with the given id.
func (b *Book) Route(id int) Route { return Route{b, id} }

// Ends returns the ways to the servers 1 to n, in order of Raft's ids.
func (b *Book) Ends(n int) []*labrpc.ClientEnd {
	ends := make([]*labrpc.ClientEnd, n)
	for i := range ends {
		ends[i] = labrpc.EndOf(b.Route(i + 1))
	}
	return ends
}

// CallContext fails at once if the id is unknown, and has the Book ask around.
func (r Route) CallContext(ctx context.Context, method string, args, reply any) error {
	slot := &r.book.clients[r.id]
	if slot.Load() == nil {
		m := r.book.Roster().Member(r.id)
		if m.ID == 0 {
			r.book.askAround()
			return errUnknownID
		}
		dialer, err := r.book.dialer(m)
		if err != nil {
			r.book.noteDial(m, err)
			return fmt.Errorf("%w: %w", labrpc.ErrNotSent, err)
		}
		slot.CompareAndSwap(nil, tcp.NewClient(r.book.ctx, dialer))
	}
	return slot.Load().CallContext(ctx, method, args, reply)
}

func (b *Book) askAround() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.gossipedAt) >= gossipInterval {
		b.gossipedAt = time.Now()
		go b.Gossip(b.ctx)
	}
}
