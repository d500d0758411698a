//go:build slow && unix

package live

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
)

var (
	keyCount  = flag.Int64("keys", 50_000, "the number of keys in TestLargeStore")
	crowdSize = flag.Int("crowd", 100, "the number of clients in TestCrowdWithLargestValues")
)

const (
	writerCount = 256
	valueSize   = 100
	// bytesPerKey is about what a key takes in a snapshot, and in a log.
	bytesPerKey = valueSize + 16
	megabyte    = 1e6
)

func largeKey(n int64) string   { return fmt.Sprintf("key-%09d", n%*keyCount) }
func largeValue(n int64) string { return strings.Repeat("v", valueSize-13) + largeKey(n) }

// Writers fill a store and then write all of it three times more, while a server joins.
func TestLargeStore(t *testing.T) {
	logLimit := 64 * *keyCount // about the default, for a million
	cluster := startCluster(t, "--log-limit", fmt.Sprint(logLimit))
	client := dial(t, cluster)
	check(t, client.Put(patiently(t), largeKey(0), largeValue(0)))
	w := &watch{t: t, cluster: cluster, client: client, term: leader(t.Context(), client).Term, snapshots: map[int]map[string]bool{}}
	w.startWriters()

	start := time.Now()
	w.until(func() bool { return w.written.Load() >= *keyCount })
	t.Logf("%d keys written in %.1f s", *keyCount, time.Since(start).Seconds())
	w.until(func() bool { return w.written.Load() >= 2**keyCount })

	newcomer, err := cluster.StartNew()
	check(t, err)
	start, before := time.Now(), w.written.Load()
	added := make(chan error, 1)
	ctx := patiently(t)
	go func() { added <- client.AddMember(ctx, newcomer.ID, newcomer.Address) }()
	w.until(func() bool { return len(added) > 0 })
	check(t, <-added)
	t.Logf("a new member caught up in %.1f s, during %d writes", time.Since(start).Seconds(), w.written.Load()-before)

	w.until(func() bool { return w.written.Load() >= 4**keyCount })
	check(t, w.stopWriters())
	w.report(logLimit)

	check(t, client.TransferLeadership(patiently(t), newcomer.ID))
	n := int64(0)
	for pair, err := range client.List(patiently(t), "") {
		if check(t, err); pair.Key != largeKey(n) || pair.Value != largeValue(n) {
			t.Fatalf("the new member has %v in place of %s", pair, largeKey(n))
		}
		n++
	}
	if n != *keyCount {
		t.Errorf("the new member has %d keys", n)
	}
}

// Far more is asked at once than a connection or a leader holds. All of it gets its turn.
func TestCrowdWithLargestValues(t *testing.T) {
	client, ctx := dial(t, startCluster(t)), patiently(t)
	value := strings.Repeat("v", kvapi.MaxValueSize)
	var crowd errgroup.Group
	for i := range *crowdSize {
		crowd.Go(func() error {
			key := strconv.Itoa(i % 10)
			if err := client.Put(ctx, key, value); err != nil {
				return err
			}
			got, _, err := client.Get(ctx, key)
			if err == nil && got != value {
				err = fmt.Errorf("%s holds %d bytes that were never written", key, len(got))
			}
			return err
		})
	}
	check(t, crowd.Wait())
}

// A watch keeps a cluster under load, and notes the most that any server uses.
type watch struct {
	t           *testing.T
	cluster     *local.Cluster
	client      *kvclient.Client
	term        int
	written     atomic.Int64
	writing     context.Context
	stopWriters func() error

	longest      [writerCount]time.Duration
	memory, disk int64
	snapshots    map[int]map[string]bool // the files that each server was seen to have
}

func (w *watch) startWriters() {
	writers, ctx := errgroup.WithContext(w.t.Context())
	var stopped atomic.Bool
	w.writing, w.stopWriters = ctx, func() error { stopped.Store(true); return writers.Wait() }
	for i := range writerCount {
		writers.Go(func() error {
			for !stopped.Load() {
				n, start := w.written.Add(1), time.Now()
				if err := w.client.Put(ctx, largeKey(n), largeValue(n)); err != nil {
					return err
				}
				w.longest[i] = max(w.longest[i], time.Since(start))
			}
			return nil
		})
	}
}

func (w *watch) until(done func() bool) {
	for ; !done(); time.Sleep(200 * time.Millisecond) {
		check(w.t, context.Cause(w.writing))
		var pids []string
		for id := 1; id <= w.cluster.Size(); id++ {
			if w.cluster.PID(id) == 0 {
				w.t.Fatalf("server %d has stopped", id)
			}
			pids = append(pids, strconv.Itoa(w.cluster.PID(id)))
			w.sampleDisk(id)
		}
		w.sampleMemory(pids)
	}
}

func (w *watch) sampleMemory(pids []string) {
	sizes, err := exec.Command("ps", "-o", "rss=", "-p", strings.Join(pids, ",")).Output()
	check(w.t, err)
	for size := range strings.FieldsSeq(string(sizes)) {
		kibibytes, err := strconv.ParseInt(size, 10, 64)
		check(w.t, err)
		w.memory = max(w.memory, kibibytes<<10)
	}
}

func (w *watch) sampleDisk(id int) {
	files, err := os.ReadDir(w.cluster.Dir(id))
	check(w.t, err)
	if w.snapshots[id] == nil {
		w.snapshots[id] = map[string]bool{}
	}
	var size int64
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
		if strings.HasPrefix(file.Name(), "snapshot-") {
			w.snapshots[id][file.Name()] = true
		}
	}
	w.disk = max(w.disk, size)
}

// report holds the servers to the bounds in docs/real-cluster.md.
func (w *watch) report(logLimit int64) {
	data, now := *keyCount*bytesPerKey, leader(w.t.Context(), w.client)
	w.t.Logf("%d writes, the slowest in %.2f s; the leader took %d snapshots, and is in term %d as it was in term %d",
		w.written.Load(), slices.Max(w.longest[:]).Seconds(), len(w.snapshots[now.ID]), now.Term, w.term)
	w.t.Logf("for %.0f MB of data, a server used at most %.0f MB of disk and %.0f MB of memory",
		float64(data)/megabyte, float64(w.disk)/megabyte, float64(w.memory)/megabyte)
	if now.Term != w.term || len(w.snapshots[now.ID]) < 2 {
		w.t.Error("want the same term, after several snapshots")
	}
	if disk, memory := 4*data+2*logLimit, 10*(data+logLimit)+100*megabyte; w.disk > disk || w.memory > memory {
		w.t.Errorf("want at most %d bytes of disk and %d of memory", disk, memory)
	}
}
