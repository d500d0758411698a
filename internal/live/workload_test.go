//go:build slow && unix

package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
	models "github.com/raftlab/raftlab/porcupine-models"
)

const (
	clientCount = 6
	// operationsPerKey keeps each key's history short enough to decide. All clients
	// work on one key, and then move on together.
	operationsPerKey = 60
)

var modelCalls = map[kvapi.Kind]models.StoreCall{
	kvapi.Get: models.Lookup, kvapi.Put: models.Put, kvapi.Append: models.Append,
	kvapi.Delete: models.Delete, kvapi.CompareAndSwap: models.CompareAndSwap,
}

// A workload is concurrent clients, and all that they were told.
type workload struct {
	recorder *history.Recorder[models.StoreInput, models.StoreOutput]
	begun    atomic.Int64
	stop     func()

	mu     sync.Mutex
	acked  []string        // keys of their own, each written once
	undone map[string]bool // the values of writes that were said to have no effect
	maybes int
}

func startWorkload(t *testing.T, cluster *local.Cluster, seed uint64) *workload {
	start := time.Now()
	w := &workload{
		recorder: history.NewRecorder[models.StoreInput, models.StoreOutput](func() time.Duration { return time.Since(start) }),
		undone:   map[string]bool{},
	}
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	w.stop = func() { cancel(); clients.Wait() }
	t.Cleanup(w.stop)
	for id := range clientCount {
		client, random := dial(t, cluster), rand.New(rand.NewPCG(seed, uint64(id)))
		clients.Go(func() {
			for seen := ""; ctx.Err() == nil; time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond) {
				if err := w.step(ctx, id, client, random, &seen); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	return w
}

// step does one operation. Seen is the last value that the client read.
func (w *workload) step(ctx context.Context, id int, client *kvclient.Client, random *rand.Rand, seen *string) error {
	n := w.begun.Add(1)
	kinds := []kvapi.Kind{kvapi.Get, kvapi.Get, kvapi.Get, kvapi.Put, kvapi.Append, kvapi.Append, kvapi.CompareAndSwap, kvapi.Delete}
	op := kvapi.Op{Kind: kinds[random.IntN(len(kinds))], Key: fmt.Sprint("shared/", n/operationsPerKey), Old: *seen, Value: fmt.Sprint(n, ";")}
	own := random.IntN(10) == 0
	if own {
		op.Kind, op.Key = kvapi.Put, "own/"+op.Value
	}
	if random.IntN(50) == 0 { // what an impatient client is told must be true as well
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(random.IntN(5000))*time.Microsecond)
		defer cancel()
	}

	result, err := w.record(ctx, id, client, op)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err == nil && own:
		w.acked = append(w.acked, op.Key)
	case err == nil && op.Kind == kvapi.Get:
		*seen = result.Value
	case err == nil:
	case ctx.Err() == nil:
		return fmt.Errorf("%v %s: %w", op.Kind, op.Key, err)
	case errors.Is(err, kvapi.ErrMaybe):
		w.maybes++
	default:
		w.undone[op.Value] = true
	}
	return nil
}

func (w *workload) record(ctx context.Context, id int, client *kvclient.Client, op kvapi.Op) (kvapi.Result, error) {
	returned := w.recorder.Begin(id, models.StoreInput{Call: modelCalls[op.Kind], Key: op.Key, Old: op.Old, Value: op.Value})
	result, err := client.Do(ctx, op)
	if err == nil {
		returned(models.StoreOutput{Value: result.Value, OK: result.OK})
	}
	return result, err
}

// A judgement says how the store has kept its promises.
type judgement struct {
	history.Result
	operations int
	lost       []string // acknowledged keys that are absent
}

// judge adds a last read of every key to the history, and checks it.
func (w *workload) judge(t *testing.T, client *kvclient.Client) (j judgement) {
	final := map[string]string{}
	for pair, err := range client.List(patiently(t), "") {
		check(t, err)
		final[pair.Key] = pair.Value
	}
	read := map[string]bool{}
	for _, op := range w.recorder.Operations() {
		if key := op.Input.Key; !read[key] {
			read[key] = true
			value, present := final[key]
			w.recorder.Begin(clientCount, models.StoreInput{Call: models.Lookup, Key: key})(models.StoreOutput{Value: value, OK: present})
		}
	}
	for _, key := range w.acked {
		if "own/"+final[key] != key {
			j.lost = append(j.lost, key)
		}
	}
	// Left out of the history, such a write makes it illegal if it did have an effect.
	operations := slices.DeleteFunc(w.recorder.Operations(), func(op models.StoreOperation) bool { return w.undone[op.Input.Value] })
	j.Result, j.operations = history.Check(models.Store, operations, 20*history.DefaultSteps), len(operations)
	return j
}
