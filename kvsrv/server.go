// Package kvsrv is a key/value store on one server, which never crashes. Its
// clients reach it over a network that loses, delays and duplicates messages, and
// yet each of their operations takes effect exactly once.
package kvsrv

import "sync"

// GetArgs asks for a key. Only fields that start with a capital letter travel.
//
//raftlab:keep
type GetArgs struct {
	Key string
}

// GetReply has its value.
//
//raftlab:keep
type GetReply struct {
	Value string
}

// A Kind is a kind of write.
//
//raftlab:keep
type Kind int

// Each is named after the Clerk's method.
//
//raftlab:keep
const (
	Put Kind = iota
	Append
	CompareAndSwap
)

// WriteArgs asks for a write of any kind.
//
//raftlab:todo TestLoss Add what lets the server tell a retry from a new request.
//raftlab:todo TestLock Add the value that CompareAndSwap expects.
type WriteArgs struct {
	//raftlab:keep
	Kind Kind
	//raftlab:keep
	Key, Value string
	Old        string // for CompareAndSwap

	Client uint64 // random
	Seq    uint64 // counts the client's writes, from 1; a retry has the same
}

// WriteReply has its result.
//
//raftlab:todo TestLock Add the result of CompareAndSwap.
type WriteReply struct {
	//raftlab:keep
	Before  string // for Append: the value before it
	Swapped bool   // for CompareAndSwap
}

// A KVServer is the store. Each request runs a handler on a goroutine of its own.
//
//raftlab:todo TestLoss Add what the server remembers of each client.
type KVServer struct {
	//raftlab:keep
	mu sync.Mutex // guards the fields below
	//raftlab:keep
	values map[string]string
	// A client sends a new write only once it has the reply to the one before. So
	// its last is the only one that it can still be waiting for.
	last map[uint64]lastWrite
}

type lastWrite struct {
	seq   uint64
	reply WriteReply
}

// StartKVServer returns an empty store.
//
//raftlab:todo TestLoss Make any map that you add.
//raftlab:stub return &KVServer{values: map[string]string{}}
func StartKVServer() *KVServer {
	return &KVServer{values: map[string]string{}, last: map[uint64]lastWrite{}}
}

// Get handles a read. Doing one twice does no harm.
//
//raftlab:keep
func (kv *KVServer) Get(args *GetArgs, reply *GetReply) {
	kv.mu.Lock()
	defer kv.mu.Unlock()
	reply.Value = kv.values[args.Key]
}

// Write handles a write.
//
//raftlab:todo TestReliable Do what args.Kind says.
//raftlab:todo TestLoss Give a retry the first attempt's reply, and do nothing else.
//raftlab:todo TestDuplicates Ignore a request that is older than the client's last.
func (kv *KVServer) Write(args *WriteArgs, reply *WriteReply) {
	kv.mu.Lock()
	defer kv.mu.Unlock()
	if args.Seq > kv.last[args.Client].seq {
		kv.last[args.Client] = lastWrite{args.Seq, kv.apply(args)}
	}
	*reply = kv.last[args.Client].reply // for an older request it is wrong, but nobody is listening
}

func (kv *KVServer) apply(args *WriteArgs) (reply WriteReply) {
	switch before := kv.values[args.Key]; args.Kind {
	case Put:
		kv.values[args.Key] = args.Value
	case Append:
		kv.values[args.Key], reply.Before = before+args.Value, before
	case CompareAndSwap:
		if reply.Swapped = before == args.Old; reply.Swapped {
			kv.values[args.Key] = args.Value
		}
	}
	return reply
}
