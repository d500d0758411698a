// Package server runs one replica of the store as a real process: a lab's solution
// on package filedisk and package tcp.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"

	"github.com/raftlab/raftlab/internal/live/certs"
	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/labrpc/tcp"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/storage"
	"github.com/raftlab/raftlab/storage/filedisk"
)

const (
	// maxClientRequest has room for the largest compare-and-swap.
	maxClientRequest = 4 * kvapi.MaxValueSize

	leastHeap = 32 << 20

	defaultLogLimit = 64 << 20
	// A classic Raft saves its whole log at each change, so that has to stay short.
	classicLogLimit = 64 << 10
)

// Raft is what every solution offers of it.
type Raft interface {
	GetState() (term int, isLeader bool)
}

// A Solution is the labs' code, which this package cannot import.
type Solution struct {
	// Start starts a kvraft server, and returns it and its Raft.
	Start func(peers []*labrpc.ClientEnd, me int, disk storage.Disk, options raftapi.Options, maxraftstate int) (service any, rf Raft, err error)
	// Classic says that the Raft has no membership changes.
	Classic bool
}

// A Config describes one server.
type Config struct {
	ID    int
	Peers []roster.Member // it is one of them
	Dir   string
	// Join makes a server with a new folder wait to be added to its peers' cluster,
	// where otherwise it would found one with them.
	Join     bool
	Listen   string // if not its own address
	TLS      *certs.Credentials
	LogLimit int // in bytes; 0 is the default
	Log      *slog.Logger
	// Ready is called once it accepts connections.
	Ready func(listening net.Addr)
}

func (c *Config) self() roster.Member { return roster.Roster{Members: c.Peers}.Member(c.ID) }

// check looks at nothing but the Config. It returns the listener's TLS settings.
func (c *Config) check(solution Solution) (*tls.Config, error) {
	if c.self().ID == 0 {
		return nil, fmt.Errorf("--peers does not give the address of server %d, which is this one", c.ID)
	}
	if solution.Classic && (c.Join || c.Peers[len(c.Peers)-1].ID != len(c.Peers)) {
		return nil, errors.New("this Raft has no membership changes, so the ids must be 1, 2, 3 and so on, and no server can join")
	}
	if c.TLS != nil {
		host, _, _ := net.SplitHostPort(c.self().Address)
		return c.TLS.AsServer(c.ID, host)
	}
	for _, peer := range c.Peers {
		if err := roster.CheckLoopback(peer.Address); err != nil {
			return nil, err
		}
	}
	return nil, roster.CheckLoopback(cmp.Or(c.Listen, c.self().Address))
}

// Run serves until ctx ends or the disk fails. The process must then exit: as in a
// crash, the solution's goroutines are not stopped, only cut off.
func Run(ctx context.Context, config Config, solution Solution) error {
	security, err := config.check(solution)
	if err != nil {
		return err
	}
	// Go has no setting for a least heap. With a small store it would collect, and scan
	// every waiting call's stack, many times a second. These pages are never touched.
	defer runtime.KeepAlive(make([]byte, leastHeap))

	failed := make(chan error, 1)
	fail := func(err error) {
		select {
		case failed <- err:
		default:
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A disk that has failed blocks its callers, and this goroutine must not be one.
	go func() {
		fail(run(ctx, config, solution, security, func(err error) {
			fail(fmt.Errorf("stopping, so as to acknowledge nothing that the disk has not taken: %w", err))
		}))
	}()
	return <-failed
}

func run(ctx context.Context, config Config, solution Solution, security *tls.Config, diskFailed func(error)) error {
	disk, err := filedisk.Open(config.Dir, diskFailed)
	if errors.Is(err, filedisk.ErrDamaged) {
		return fmt.Errorf("%w\nThe other servers have the data: remove this one, and add one with a new id", err)
	} else if err != nil {
		return err
	}
	defer func() { _ = disk.Close() }()
	own, err := identify(ctx, config, disk.Label())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(config.Listen, own.Self.Address))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	disk.SetLabel(own.Encode()) // only now: a wrong address must not stick to a new folder

	book := roster.NewBook(ctx, own, roster.Options{
		TLS:     config.TLS,
		Grew:    func(r roster.Roster) { disk.SetLabel(r.Encode()) },
		Reached: func(m roster.Member, err error) { logReach(config.Log, m, err) },
	})
	slots, logLimit, counted := roster.MaxID, defaultLogLimit, storage.Disk(amortised{disk})
	if solution.Classic {
		slots, logLimit, counted = own.Founders.Len(), classicLogLimit, disk
	}
	options := raftapi.Options{Founders: own.Founders}
	service, rf, err := solution.Start(book.Ends(slots), config.ID-1, counted, options, cmp.Or(config.LogLimit, logLimit))
	if err != nil {
		return err
	}

	node := &Node{rf: rf, disk: disk}
	go node.narrate(ctx, config.Log)
	door := &door{book: book, forClients: labrpc.NewServer(service, node), forPeers: labrpc.NewServer(service, rf)}
	// Followers never call each other, yet each must know the other's folder: if one
	// came back empty, the two could elect a leader that lacks acknowledged writes.
	go book.Gossip(ctx)
	config.Ready(listener.Addr())
	(&tcp.Server{TLS: security, Admit: door.admit}).Serve(ctx, listener)
	return nil
}

func logReach(log *slog.Logger, m roster.Member, err error) {
	if err != nil {
		log.Warn("cannot reach a peer", "peer", m.ID, "why", err)
	} else {
		log.Info("reached a peer", "peer", m.ID)
	}
}

// amortised lets a log outgrow its limit by the size of the snapshot. However large
// the store, snapshots then write no more than the log does, and a new member can
// load one before the leader has made the next.
type amortised struct{ *filedisk.Disk }

func (d amortised) StateSize() int { return max(0, d.Disk.StateSize()-d.SnapshotSize()) }

// A door decides what each connection may call. Only peers reach Raft's handlers.
type door struct {
	book                 *roster.Book
	forClients, forPeers *labrpc.Server
}

func (d *door) admit(greeting []byte, certificate *x509.Certificate) (tcp.Grant, error) {
	other, err := roster.Decode(greeting)
	if err != nil {
		return tcp.Grant{}, err
	}
	grant := tcp.Grant{Handlers: d.forClients, MaxRequest: maxClientRequest}
	if other.Self.ID != 0 {
		grant = tcp.Grant{Handlers: d.forPeers, MaxRequest: tcp.MaxFrame, FromPeer: true}
		if certificate != nil {
			err = certs.CheckServer(certificate, other.Self.ID)
		}
	}
	if newcomer := other.Cluster == "" && other.Self.ID == 0; err == nil && !newcomer {
		err = d.book.Meet(other)
	}
	grant.Greeting = d.book.Roster().Encode()
	return grant, err
}
