package kvsrv

import (
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/raftlab/raftlab/labrpc"
)

// lockPause is the time between two attempts at a lock that is held.
const lockPause = 10 * time.Millisecond

// A Clerk is a client of the store. It runs one operation at a time.
//
//raftlab:todo TestLoss Add what makes each write's arguments unique.
type Clerk struct {
	//raftlab:keep
	server *labrpc.ClientEnd
	id     uint64
	writes uint64
}

// MakeClerk returns a client of server.
//
//raftlab:todo TestLoss Give the clerk a name of its own: rand.Uint64 will do.
//raftlab:stub return &Clerk{server: server}
func MakeClerk(server *labrpc.ClientEnd) *Clerk {
	return &Clerk{server: server, id: rand.Uint64()}
}

// Get returns the value of key, or "" if it is absent.
//
//raftlab:keep
func (ck *Clerk) Get(key string) string {
	for {
		var reply GetReply // a fresh one for each call
		if ck.server.Call("KVServer.Get", &GetArgs{Key: key}, &reply) {
			return reply.Value
		}
	}
}

// Put sets the value of key.
//
//raftlab:todo TestReliable Call KVServer.Write until it answers.
func (ck *Clerk) Put(key, value string) {
	ck.write(WriteArgs{Kind: Put, Key: key, Value: value})
}

// Append adds value to the end of the value of key, and returns what that was before.
//
//raftlab:todo TestReliable As Put.
func (ck *Clerk) Append(key, value string) string {
	return ck.write(WriteArgs{Kind: Append, Key: key, Value: value}).Before
}

// CompareAndSwap sets key to value if Get would return old, and reports whether it did.
//
//raftlab:later TestLock The server compares and swaps under one hold of its lock.
func (ck *Clerk) CompareAndSwap(key, old, value string) bool {
	return ck.write(WriteArgs{Kind: CompareAndSwap, Key: key, Old: old, Value: value}).Swapped
}

func (ck *Clerk) write(args WriteArgs) WriteReply {
	ck.writes++
	args.Client, args.Seq = ck.id, ck.writes
	for {
		var reply WriteReply
		if ck.server.Call("KVServer.Write", &args, &reply) {
			return reply
		}
	}
}

// Lock waits until no other clerk holds the lock called name, and takes it. Nothing
// but locks uses that name as a key.
//
//raftlab:later TestLock Keep the holder under the key name, with CompareAndSwap. Sleep between attempts.
func (ck *Clerk) Lock(name string) {
	for !ck.CompareAndSwap(name, "", ck.holderName()) {
		time.Sleep(lockPause)
	}
}

// Unlock gives up the lock called name. It does nothing unless this clerk holds it.
//
//raftlab:later TestLock One call of CompareAndSwap is enough.
func (ck *Clerk) Unlock(name string) {
	ck.CompareAndSwap(name, ck.holderName(), "")
}

func (ck *Clerk) holderName() string { return strconv.FormatUint(ck.id, 16) }
