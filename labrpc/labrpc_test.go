package labrpc_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/labrpc"
)

type Entry struct {
	Term    int
	Command any
}

type AppendArgs struct {
	Term, LeaderID, PrevLogIndex, PrevLogTerm, LeaderCommit int
	Entries                                                 []Entry
}

type AppendReply struct {
	Term    int
	Success bool
	Entries []Entry
}

type Follower struct{ kept []Entry }

func (f *Follower) Append(args *AppendArgs, reply *AppendReply) {
	reply.Term, reply.Success = args.Term, len(args.Entries) == 4
}

func (f *Follower) Swap(args AppendArgs, reply *AppendReply) {
	f.kept, reply.Entries = args.Entries, args.Entries
}

func (f *Follower) HasResult(args *AppendArgs, reply *AppendReply) bool { return true }

// direct is a Transport with no network in between.
type direct struct{ server *labrpc.Server }

func (d direct) RoundTrip(method string, request []byte) ([]byte, error) {
	if d.server == nil {
		return nil, labrpc.ErrNoReply
	}
	return d.server.Dispatch(method, request)
}

func dial(receiver *Follower) *labrpc.ClientEnd {
	return labrpc.NewClientEnd(direct{labrpc.NewServer(receiver)})
}

func fourEntries() *AppendArgs {
	return &AppendArgs{Term: 7, LeaderID: 2, PrevLogIndex: 1040, PrevLogTerm: 7, LeaderCommit: 1038,
		Entries: []Entry{{7, 100101}, {7, 100102}, {7, 100103}, {7, 100104}}}
}

func TestArgumentsMayBeValuesOrPointers(t *testing.T) {
	for _, args := range []any{fourEntries(), *fourEntries()} {
		var reply AppendReply
		if !dial(&Follower{}).Call("Follower.Append", args, &reply) || reply.Term != 7 || !reply.Success {
			t.Errorf("with a %T: got %+v", args, reply)
		}
	}
}

func TestNothingIsShared(t *testing.T) {
	follower, args := &Follower{}, fourEntries()
	var reply AppendReply
	if !dial(follower).Call("Follower.Swap", args, &reply) {
		t.Fatal("the call failed")
	}
	follower.kept[0].Term = 99
	if args.Entries[0].Term != 7 || reply.Entries[0].Term != 7 {
		t.Errorf("the server changed the caller's %+v or %+v", args, reply)
	}
}

func TestALostCallReturnsFalse(t *testing.T) {
	if labrpc.NewClientEnd(direct{}).Call("Follower.Append", fourEntries(), &AppendReply{}) {
		t.Error("got true")
	}
}

func TestAMistakePanicsWithItsCause(t *testing.T) {
	type unregistered struct{ N int }
	for _, test := range []struct {
		method      string
		args, reply any
		want        string
	}{
		{"Follower.HasResult", fourEntries(), &AppendReply{}, "this server has: Follower.Append, Follower.Swap"},
		{"Follower.Append", "text", &AppendReply{}, "decoding the arguments"},
		{"Follower.Append", fourEntries(), AppendReply{}, "decoding the reply"},
		{"Follower.Append", AppendArgs{Entries: []Entry{{1, unregistered{}}}}, &AppendReply{}, "labgob.Register"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, test.want) {
					t.Errorf("got panic %q, want one that says %q", got, test.want)
				}
			}()
			dial(&Follower{}).Call(test.method, test.args, test.reply)
		}()
	}
}

// BenchmarkCall times a call with four log entries beside the same two messages
// through a fresh gob encoder and decoder each, with no dispatch at all.
func BenchmarkCall(b *testing.B) {
	follower, args := &Follower{}, fourEntries()
	b.Run("labrpc", func(b *testing.B) {
		end := dial(follower)
		for b.Loop() {
			var reply AppendReply
			if !end.Call("Follower.Append", args, &reply) || !reply.Success {
				b.Fatal("the call failed")
			}
		}
	})
	b.Run("gob", func(b *testing.B) {
		carry := func(from, to any) {
			var wire bytes.Buffer
			if err := gob.NewEncoder(&wire).Encode(from); err != nil {
				b.Fatal(err)
			}
			if err := gob.NewDecoder(&wire).Decode(to); err != nil {
				b.Fatal(err)
			}
		}
		for b.Loop() {
			var received AppendArgs
			var answer, reply AppendReply
			carry(args, &received)
			follower.Append(&received, &answer)
			carry(&answer, &reply)
		}
	})
}
