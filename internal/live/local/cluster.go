// Package local runs a real cluster as processes on this machine, and breaks it on demand.
package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/raftlab/raftlab/internal/live/roster"
)

const (
	layoutFile    = "cluster.json"
	layoutVersion = 1
)

// Options describe a cluster. One that Dir already holds keeps its size and ports.
type Options struct {
	Program   string // raftlab-node
	Dir       string // gets a data folder for each server
	Size      int
	FirstPort int      // of server 1, and the rest follow; 0 picks free ones
	Flags     []string // further ones for "serve"
	// Log gets each line that a server prints, from any goroutine.
	Log func(id int, line string)
}

// A layout is what a restart of the cluster needs to know.
type layout struct {
	Version  int             `json:"version"`
	Founders int             `json:"founders"` // how many of the first servers
	Servers  []roster.Member `json:"servers"`
}

// A Cluster has servers with the ids 1 to Size. It is for one goroutine at a time.
type Cluster struct {
	options   Options
	layout    layout
	links     *links
	relays    []*relay
	processes [roster.MaxID + 1]atomic.Pointer[process] // by id; the latest of each
	life      context.Context
	end       context.CancelFunc
}

// Start returns once all the servers are listening.
func Start(options Options) (*Cluster, error) {
	c := &Cluster{options: options, links: newLinks(), layout: layout{Version: layoutVersion, Founders: options.Size}}
	c.life, c.end = context.WithCancel(context.Background())
	err := c.open()
	for id := 1; err == nil && id <= c.Size(); id++ {
		err = c.Restart(id)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// open claims the servers' addresses.
func (c *Cluster) open() error {
	path := filepath.Join(c.options.Dir, layoutFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c.grow(c.options.Size)
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &c.layout); err != nil || c.layout.Version != layoutVersion ||
		c.layout.Founders < 1 || c.layout.Founders > c.Size() || c.Size() > roster.MaxID {
		return fmt.Errorf("%s does not describe a cluster in format %d", path, layoutVersion)
	}
	for _, server := range c.layout.Servers {
		if _, err := c.addRelay(server.Address); err != nil {
			return err
		}
	}
	return nil
}

// grow gives n more servers an address.
func (c *Cluster) grow(n int) error {
	if c.Size()+n > roster.MaxID {
		return fmt.Errorf("a cluster has at most %d servers in its life", roster.MaxID)
	}
	for range n {
		port := c.options.FirstPort
		if port != 0 {
			port += c.Size()
		}
		server, err := c.addRelay("127.0.0.1:" + strconv.Itoa(port))
		if err != nil {
			return err
		}
		c.layout.Servers = append(c.layout.Servers, server)
	}
	text, err := json.MarshalIndent(c.layout, "", "  ")
	return errors.Join(err, os.MkdirAll(c.options.Dir, 0o700), os.WriteFile(filepath.Join(c.options.Dir, layoutFile), text, 0o600))
}

func (c *Cluster) addRelay(address string) (roster.Member, error) {
	if err := roster.CheckLoopback(address); err != nil {
		return roster.Member{}, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return roster.Member{}, err
	}
	id := len(c.relays) + 1
	r := &relay{id: id, listener: listener, links: c.links, target: func() string {
		if p := c.processes[id].Load(); p.running() {
			return p.address
		}
		return ""
	}}
	c.relays = append(c.relays, r)
	go r.run(c.life)
	return roster.Member{ID: id, Address: listener.Addr().String()}, nil
}

// Size returns the highest id.
func (c *Cluster) Size() int { return len(c.layout.Servers) }

// Addresses returns the servers', in order of id.
func (c *Cluster) Addresses() []string {
	addresses := make([]string, c.Size())
	for i, server := range c.layout.Servers {
		addresses[i] = server.Address
	}
	return addresses
}

// Dir returns a server's data folder.
func (c *Cluster) Dir(id int) string { return filepath.Join(c.options.Dir, "server-"+strconv.Itoa(id)) }

// PID returns the id of a server's process, or 0 if it has none.
func (c *Cluster) PID(id int) int {
	if p := c.processes[id].Load(); p.running() {
		return p.cmd.Process.Pid
	}
	return 0
}

// StartNew starts a server that waits to be added to the cluster.
func (c *Cluster) StartNew() (roster.Member, error) {
	if err := c.grow(1); err != nil {
		return roster.Member{}, err
	}
	return c.layout.Servers[c.Size()-1], c.Restart(c.Size())
}

// Restart starts a server on its data folder, unless it is running.
func (c *Cluster) Restart(id int) error {
	if c.PID(id) != 0 {
		return nil
	}
	args := []string{"serve", "--id", strconv.Itoa(id), "--data", c.Dir(id), "--listen", "127.0.0.1:0"}
	if id <= c.layout.Founders {
		args = append(args, "--peers", roster.FormatMembers(c.layout.Servers[:c.layout.Founders]))
	} else {
		args = append(args, "--peers", roster.FormatMembers(c.layout.Servers[:id]), "--join")
	}
	p, err := startProcess(c.options.Program, append(args, c.options.Flags...), func(line string) { c.options.Log(id, line) })
	if err != nil {
		return fmt.Errorf("server %d: %w", id, err)
	}
	c.processes[id].Store(p)
	return nil
}

// Kill ends a server's process as kill -9 does, if it has one.
func (c *Cluster) Kill(id int) {
	if p := c.processes[id].Load(); p.running() {
		p.kill()
	}
}

// Pause freezes a server's process, or with false lets it run again.
func (c *Cluster) Pause(id int, paused bool) error {
	p := c.processes[id].Load()
	if !p.running() {
		return fmt.Errorf("server %d is not running", id)
	}
	return suspend(p.cmd.Process, paused)
}

// Cut stops the bytes that flow from one server to another.
func (c *Cluster) Cut(from, to int) {
	if from != to {
		c.links.sever(from, to)
	}
}

// Isolate cuts every link between the given servers and the others.
func (c *Cluster) Isolate(ids ...int) {
	for other := 1; other <= roster.MaxID; other++ {
		if slices.Contains(ids, other) {
			continue
		}
		for _, id := range ids {
			c.Cut(id, other)
			c.Cut(other, id)
		}
	}
}

// Heal restores all links.
func (c *Cluster) Heal() { c.links.heal() }

// Close kills the servers. Their data stays.
func (c *Cluster) Close() {
	c.end()
	for _, r := range c.relays {
		_ = r.listener.Close()
		c.Kill(r.id)
	}
}
