package servicesim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/kvapi"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

// The types of a key/value store's clients.
type (
	StoreClerk     = Clerk[models.StoreInput, models.StoreOutput]
	StoreOperation = Operation[models.StoreInput, models.StoreOutput]
)

// ClerkOf runs operations through the methods of a solution's clerk. Those beyond
// the classic ones must be there: see [Need].
func ClerkOf(clerk kvapi.Classic) StoreClerk {
	return func(in models.StoreInput) (out models.StoreOutput, known bool) {
		switch in.Call {
		case models.Get:
			out.Value = clerk.Get(in.Key)
		case models.Put:
			clerk.Put(in.Key, in.Value)
		case models.Append:
			clerk.Append(in.Key, in.Value)
		case models.Delete:
			out.OK = clerk.(kvapi.Extended).Delete(in.Key)
		case models.CompareAndSwap:
			out.OK = clerk.(kvapi.Extended).CompareAndSwap(in.Key, in.Old, in.Value)
		case models.GetAll:
			out.All = clerk.(kvapi.Extended).GetAll()
		default:
			panic("servicesim: a classic clerk has no " + in.Call)
		}
		return out, true
	}
}

// Need returns value as a T. If it is none, the run ends as not started.
func Need[T any](value any, what string) T {
	feature, ok := value.(T)
	if !ok {
		sim.SkipNotStarted("%s", what)
	}
	return feature
}

// A Store is the clients of a key/value store.
type Store struct {
	*Clients[models.StoreInput, models.StoreOutput]
	// Keys are those that workloads use and that Finish reads.
	Keys []string
	// Calls are what workloads pick from.
	Calls []models.StoreCall

	tokens   int
	observer *StoreClient
}

// NewStore returns a store with no client yet, three keys and the classic calls.
func NewStore(c *harness.Cluster, connect func(*harness.Process) StoreClerk) *Store {
	s := &Store{
		Clients: NewClients(c, "C", models.Store, connect),
		Keys:    []string{"a", "b", "c"},
		Calls:   []models.StoreCall{models.Get, models.Get, models.Get, models.Put, models.Append, models.Append, models.Append},
	}
	s.Diagnose = s.nameDoubleAppend
	return s
}

// Token returns a value that no other write has.
func (s *Store) Token() string {
	s.tokens++
	return fmt.Sprintf("[%d]", s.tokens)
}

// nameDoubleAppend gives the commonest way to break linearizability its own name.
func (s *Store) nameDoubleAppend(report string) {
	for _, op := range s.recorder.Operations() {
		if op.Output == nil {
			continue
		}
		for _, value := range append(slices.Sorted(maps.Values(op.Output.All)), op.Output.Value) {
			if token, twice := repeatedToken(value); twice {
				sim.Fail("Exactly Once", "One Append of %q took effect twice.\n%s", token, report)
			}
		}
	}
}

func repeatedToken(value string) (token string, found bool) {
	seen := map[string]bool{}
	for token := range strings.SplitAfterSeq(value, "]") {
		if seen[token] {
			return token, true
		}
		seen[token] = true
	}
	return "", false
}

// A StoreClient is a client with the store's calls as methods.
type StoreClient struct {
	*Client[models.StoreInput, models.StoreOutput]
	store *Store
}

// NewClient starts one, which can reach every server.
func (s *Store) NewClient() *StoreClient { return &StoreClient{s.Add(), s} }

// Observer returns a client for the scenario's own reads and writes.
func (s *Store) Observer() *StoreClient {
	if s.observer == nil {
		s.observer = s.NewClient()
	}
	return s.observer
}

// Write returns a call that takes a key, with a new token as its value.
func (s *Store) Write(call models.StoreCall, key string) models.StoreInput {
	return models.StoreInput{Call: call, Key: key, Value: s.Token()}
}

// Get reads a key, within the budget. The history's check judges the value.
func (client *StoreClient) Get(key string) string {
	return client.Do(models.StoreInput{Call: models.Get, Key: key}).Value
}

// Put sets a key to a new token, within the budget, and returns the token.
func (client *StoreClient) Put(key string) string {
	in := client.store.Write(models.Put, key)
	client.Do(in)
	return in.Value
}

// Append adds a new token to a key, within the budget.
func (client *StoreClient) Append(key string) { client.Do(client.store.Write(models.Append, key)) }

// Warm lets a clerk find its server and do whatever it does before a write to key,
// so that the next request that it sends is likely to be that write.
func (client *StoreClient) Warm(key string) { client.Put(key + "-warm") }

// StartWork starts new clients, which each run so many random operations over a
// span of time. Each client doubles the work of checking the history, at worst.
func (s *Store) StartWork(clients, operations int, span time.Duration) {
	for range sim.Size(1, clients) {
		client := s.NewClient()
		client.Work(operations, span, client.randomInputs())
	}
}

func (client *StoreClient) randomInputs() func(sim.Rand) models.StoreInput {
	s, written := client.store, map[string]string{}
	return func(random sim.Rand) models.StoreInput {
		in := models.StoreInput{Call: sim.Pick(random, s.Calls...), Key: sim.Pick(random, s.Keys...)}
		switch in.Call {
		case models.GetAll:
			in.Key = ""
		case models.Append, models.GetAndAppend:
			in.Value = s.Token()
		case models.CompareAndSwap:
			in.Old = sim.Pick(random, "", written[in.Key]) // so that some succeed
			fallthrough
		case models.Put:
			in.Value = s.Token()
			written[in.Key] = in.Value
		default:
		}
		return in
	}
}

// LoseReply has the client begin a write that changes its key, and returns once that
// has taken effect. The client has heard nothing, and reaches nobody until Reach or
// Heal lets it try again.
func (client *StoreClient) LoseReply(write models.StoreInput) *StoreOperation {
	observer := client.store.Observer()
	before := observer.Get(write.Key)
	client.Warm(write.Key)
	return client.BeginUnheard(write, func() bool { return observer.Get(write.Key) != before })
}

// ReadKeys reads each of the Keys.
func (s *Store) ReadKeys() {
	for _, key := range s.Keys {
		s.Observer().Get(key)
	}
}

// Finish ends all faults and work, reads every key, and checks the history.
func (s *Store) Finish() {
	s.cluster.Calm()
	s.Settle()
	s.ReadKeys()
	s.Check()
}
