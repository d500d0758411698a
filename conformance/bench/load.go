package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	keyCount = 2000
	// patience bounds an election, and what a turn may overrun by.
	patience = time.Minute
)

// A cell is one workload. Each client has one request open, for a random key.
type cell struct {
	op            string // put or get
	size, clients int
}

func (c cell) String() string {
	if c.size >= 1000 {
		return fmt.Sprintf("%s/%dkB/%d", c.op, c.size/1000, c.clients)
	}
	return fmt.Sprintf("%s/%dB/%d", c.op, c.size, c.clients)
}

func cellsOf(size int, wanted *regexp.Regexp) (cells []cell) {
	for _, op := range []string{"put", "get"} {
		for _, clients := range []int{1, 64, 512} {
			if c := (cell{op, size, clients}); wanted.MatchString(c.String()) {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// A tally sums a store's turns in one cell, so that none of its pauses is left out.
type tally struct {
	latencies    []time.Duration
	elapsed, cpu time.Duration
}

func (t tally) rate() float64          { return float64(len(t.latencies)) / t.elapsed.Seconds() }
func (t tally) cpuEach() time.Duration { return t.cpu / time.Duration(len(t.latencies)) }

func (t tally) p99() time.Duration {
	slices.Sort(t.latencies)
	return t.latencies[len(t.latencies)*99/100]
}

// A bench is one store that holds every key.
type bench struct {
	store   store
	servers *servers
	keys    []string
	value   string
}

func newBench(ctx context.Context, c contender, processes *servers, size int) (*bench, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	s, err := c.start(ctx, processes)
	if err != nil {
		return nil, err
	}
	value := make([]byte, size)
	for i := range value {
		value[i] = byte(rand.Uint32())
	}
	b := &bench{store: s, servers: processes, value: string(value)}

	var writers errgroup.Group
	writers.SetLimit(128)
	for i := range keyCount {
		key := fmt.Sprintf("key-%012d", i)
		b.keys = append(b.keys, key)
		writers.Go(func() error { return s.put(ctx, key, b.value) })
	}
	return b, writers.Wait()
}

// measure adds one turn to total, after a short one that does not count.
func (b *bench) measure(ctx context.Context, c cell, turn time.Duration, total *tally) error {
	if _, err := b.drive(ctx, c, turn/8); err != nil {
		return err
	}
	start, cpu := time.Now(), b.servers.cpuTime()
	latencies, err := b.drive(ctx, c, turn)
	total.elapsed += time.Since(start)
	total.cpu += b.servers.cpuTime() - cpu
	total.latencies = append(total.latencies, latencies...)
	return err
}

// drive returns the latency of every request. The last ones end after the turn does.
func (b *bench) drive(ctx context.Context, c cell, turn time.Duration) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, turn+patience)
	defer cancel()
	end := time.Now().Add(turn)
	latencies := make([][]time.Duration, c.clients)
	var clients errgroup.Group
	for client := range c.clients {
		clients.Go(func() error {
			ctx, cancel := context.WithCancel(ctx) // as separate callers would have
			defer cancel()
			for start, more := time.Now(), true; more; more = start.Before(end) {
				if err := b.request(ctx, c.op); err != nil {
					return err
				}
				now := time.Now()
				latencies[client] = append(latencies[client], now.Sub(start))
				start = now
			}
			return nil
		})
	}
	err := clients.Wait()
	return slices.Concat(latencies...), err
}

func (b *bench) request(ctx context.Context, op string) error {
	key := b.keys[rand.IntN(len(b.keys))]
	if op == "put" {
		return b.store.put(ctx, key, b.value)
	}
	value, err := b.store.get(ctx, key)
	if err == nil && value != b.value {
		err = fmt.Errorf("%s reads as %d bytes that were never written", key, len(value))
	}
	return err
}

// retry calls try until it succeeds or ctx ends.
func retry(ctx context.Context, try func() error) error {
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
