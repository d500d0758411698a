// Bench measures Raftlab's store beside etcd and a store on hashicorp/raft, each as
// three processes on loopback with fsync on and linearizable reads.
//
//	cd conformance && go run ./bench
//
// It needs etcd on PATH. Its ratios are to the better peer, and above 1 favour Raftlab.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"time"
)

const serversEach = 3

// A store is a running cluster with a client that is safe for concurrent use.
type store interface {
	put(ctx context.Context, key, value string) error
	get(ctx context.Context, key string) (string, error)
	close()
}

type contender struct {
	name  string
	start func(context.Context, *servers) (store, error)
}

// Raftlab comes first, and the rest are its peers.
var contenders = []contender{{"raftlab", startRaftlab}, {"etcd", startEtcd}, {"hashicorp", startHashicorp}}

type options struct {
	turn       time.Duration
	rounds     int
	cells      *regexp.Regexp
	contenders []contender
	dir        string
}

func main() {
	serveIfAsked()
	o := options{cells: regexp.MustCompile(""), contenders: contenders}
	flag.DurationVar(&o.turn, "turn", 1200*time.Millisecond, "measure a store for this long at a time")
	flag.IntVar(&o.rounds, "rounds", 3, "the turns that each store gets in each cell")
	flag.TextVar(o.cells, "run", o.cells, "measure only the cells that match, such as 'put/100B/64$'")
	flag.StringVar(&o.dir, "dir", "", "keep the data below this folder (default: the temporary one)")
	alone := flag.Bool("alone", false, "leave the peers out")
	flag.Parse()
	if *alone {
		o.contenders = contenders[:1]
	}
	// With its tiny heap the load would spend its time collecting, whichever the store.
	debug.SetGCPercent(1000)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	if o.turn <= 0 || o.rounds < 1 {
		return errors.New("-turn and -rounds must be positive")
	}
	fmt.Fprintf(out, "%d cores, %d servers a store, %d keys, %d turns of %v a cell\n", runtime.NumCPU(), serversEach, keyCount, o.rounds, o.turn)
	if len(o.contenders) > 1 {
		versions, err := peerVersions()
		if err != nil {
			return err
		}
		fmt.Fprintln(out, versions)
	}
	printHeading(out, o.contenders)
	for _, size := range []int{100, 10_000} {
		if err := compare(ctx, o, size, out); err != nil {
			return err
		}
	}
	return nil
}

// compare measures the cells of one value size, on new clusters. The stores take
// turns, so that a slow spell of the machine falls on all of them.
func compare(ctx context.Context, o options, size int, out io.Writer) error {
	cells := cellsOf(size, o.cells)
	if len(cells) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(o.dir, "raftlab-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var benches []*bench
	for _, c := range o.contenders {
		processes := &servers{dir: filepath.Join(dir, c.name)}
		defer processes.kill()
		b, err := newBench(ctx, c, processes, size)
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", c.name, err, processes.lastWords())
		}
		defer b.store.close()
		benches = append(benches, b)
	}
	for _, cell := range cells {
		tallies := make([]tally, len(benches))
		for range o.rounds {
			for i, b := range benches {
				if err := b.measure(ctx, cell, o.turn, &tallies[i]); err != nil {
					return fmt.Errorf("%s, %v: %w\n%s", o.contenders[i].name, cell, err, b.servers.lastWords())
				}
			}
		}
		printRow(out, cell, tallies)
	}
	return nil
}

func printHeading(out io.Writer, contenders []contender) {
	fmt.Fprintf(out, "\n%-13s", "op/value/")
	for _, c := range contenders {
		fmt.Fprintf(out, " | %-23s", c.name)
	}
	if len(contenders) > 1 {
		fmt.Fprint(out, " | to the better")
	}
	fmt.Fprintf(out, "\n%-13s", "clients")
	for range contenders {
		fmt.Fprintf(out, " | %7s %7s %7s", "ops/s", "p99 ms", "CPU µs")
	}
	if len(contenders) > 1 {
		fmt.Fprintf(out, " | %6s %6s", "ops/s", "p99")
	}
	fmt.Fprintln(out)
}

func printRow(out io.Writer, c cell, tallies []tally) {
	fmt.Fprintf(out, "%-13s", c)
	for _, t := range tallies {
		fmt.Fprintf(out, " | %7.0f %7.2f %7.1f", t.rate(), t.p99().Seconds()*1e3, t.cpuEach().Seconds()*1e6)
	}
	if ours, peers := tallies[0], tallies[1:]; len(peers) > 0 {
		rate, p99 := peers[0].rate(), peers[0].p99()
		for _, peer := range peers[1:] {
			rate, p99 = max(rate, peer.rate()), min(p99, peer.p99())
		}
		fmt.Fprintf(out, " | %5.2fx %5.2fx", ours.rate()/rate, float64(p99)/float64(ours.p99()))
	}
	fmt.Fprintln(out)
}
