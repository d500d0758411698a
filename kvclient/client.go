// Package kvclient lets any Go program use a real cluster, which "raftlab serve" runs.
//
// It finds the servers and lends each call one of the lab's own clerks:
//
//	client, err := kvclient.Dial(ctx, kvraft.MakeClerk, kvclient.Config{Servers: []string{"127.0.0.1:7001"}})
//	...
//	defer client.Close()
//	err = client.Put(ctx, "greeting", "hello")
//
// A call keeps trying until it is done or its context ends. A write that fails has
// had no effect and never will, unless its error wraps [kvapi.ErrMaybe].
package kvclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/raftlab/raftlab/internal/live/certs"
	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/labrpc"
)

const (
	// reservedPrefix starts the keys in which the cluster keeps its own records.
	reservedPrefix = "\x00raftlab/"
	listPageSize   = 16 << 20
)

// ErrReservedKey is for a key that starts with a zero byte and "raftlab/".
var ErrReservedKey = errors.New("the key is reserved for the cluster itself")

// A Config says how to reach a cluster.
type Config struct {
	// Servers are the addresses of any of its servers, in any order. They tell of the rest.
	Servers []string
	// TLS is a folder that "raftlab certs" wrote. Only loopback addresses need none.
	TLS string
}

// A Client is safe for concurrent use. Its calls share one connection to each server.
type Client struct {
	life        context.Context
	end         context.CancelFunc
	credentials *certs.Credentials
	book        *roster.Book
	newClerk    func() kvapi.Doer

	mu   sync.Mutex
	idle []kvapi.Doer // as a clerk does one thing at a time; the last knows the leader best
}

// Dial waits until one of the servers answers. ctx bounds only that wait.
func Dial[Clerk kvapi.Classic](ctx context.Context, makeClerk func([]*labrpc.ClientEnd) Clerk, config Config) (*Client, error) {
	credentials, err := certs.Load(config.TLS)
	if err != nil {
		return nil, err
	}
	c := &Client{credentials: credentials}
	known, err := c.discover(ctx, config.Servers)
	if err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.book = roster.NewBook(c.life, known, roster.Options{TLS: credentials})
	c.newClerk = func() kvapi.Doer { return adapt(c.book, makeClerk) }
	return c, nil
}

func (c *Client) discover(ctx context.Context, servers []string) (roster.Roster, error) {
	if len(servers) == 0 {
		return roster.Roster{}, errors.New("no server's address was given")
	}
	addresses := make([]string, len(servers))
	for i, text := range servers {
		address, err := c.parseAddress(text)
		if err != nil {
			return roster.Roster{}, err
		}
		addresses[i] = address
	}
	return roster.Discover(ctx, addresses, c.credentials)
}

func (c *Client) parseAddress(text string) (string, error) {
	address, err := roster.ParseAddress(text)
	if err == nil && c.credentials == nil {
		err = roster.CheckLoopback(address)
	}
	return address, err
}

// Close ends the connections. A call that is under way lasts until its context ends.
func (c *Client) Close() { c.end() }

// Get returns the value of key, and whether it is present.
func (c *Client) Get(ctx context.Context, key string) (value string, present bool, err error) {
	result, err := c.Do(ctx, kvapi.Op{Kind: kvapi.Get, Key: key})
	return result.Value, result.OK, err
}

// Put sets the value of key.
func (c *Client) Put(ctx context.Context, key, value string) error {
	_, err := c.Do(ctx, kvapi.Op{Kind: kvapi.Put, Key: key, Value: value})
	return err
}

// Append adds value to the end of the value of key.
func (c *Client) Append(ctx context.Context, key, value string) error {
	_, err := c.Do(ctx, kvapi.Op{Kind: kvapi.Append, Key: key, Value: value})
	return err
}

// Delete removes key, and reports whether it was present.
func (c *Client) Delete(ctx context.Context, key string) (present bool, err error) {
	result, err := c.Do(ctx, kvapi.Op{Kind: kvapi.Delete, Key: key})
	return result.OK, err
}

// CompareAndSwap sets key to value if it reads as old. An absent key reads as "".
func (c *Client) CompareAndSwap(ctx context.Context, key, old, value string) (swapped bool, err error) {
	result, err := c.Do(ctx, kvapi.Op{Kind: kvapi.CompareAndSwap, Key: key, Old: old, Value: value})
	return result.OK, err
}

// List yields the keys that start with prefix, in order. Each 16 MiB of them is as
// of one instant. An error is the last thing that it yields.
func (c *Client) List(ctx context.Context, prefix string) iter.Seq2[kvapi.Pair, error] {
	return func(yield func(kvapi.Pair, error) bool) {
		for start, more := "", true; more; more = start != "" {
			page, err := c.Do(ctx, kvapi.Op{Kind: kvapi.List, Key: prefix, Start: start, PageSize: listPageSize})
			if err != nil {
				yield(kvapi.Pair{}, err)
				return
			}
			for _, pair := range page.Pairs {
				if !yield(pair, nil) {
					return
				}
			}
			start = page.Next
		}
	}
}

// Do runs any operation. See [kvapi.Doer]. It fails with errors.ErrUnsupported if
// the lab's clerk has no method for it.
func (c *Client) Do(ctx context.Context, op kvapi.Op) (kvapi.Result, error) {
	if strings.HasPrefix(op.Key, reservedPrefix) {
		return kvapi.Result{}, ErrReservedKey
	}
	result, err := c.do(ctx, op)
	result.Pairs = slices.DeleteFunc(result.Pairs, func(p kvapi.Pair) bool { return strings.HasPrefix(p.Key, reservedPrefix) })
	return result, err
}

func (c *Client) do(ctx context.Context, op kvapi.Op) (kvapi.Result, error) {
	if err := op.Validate(); err != nil {
		return kvapi.Result{}, err
	}
	if c.life.Err() != nil {
		return kvapi.Result{}, fmt.Errorf("kvclient: %w", net.ErrClosed)
	}
	clerk := c.borrowClerk()
	defer c.returnClerk(clerk)
	return clerk.Do(ctx, op)
}

func (c *Client) borrowClerk() kvapi.Doer {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		return c.newClerk()
	}
	clerk := c.idle[last]
	c.idle = c.idle[:last]
	return clerk
}

func (c *Client) returnClerk(clerk kvapi.Doer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, clerk)
}
