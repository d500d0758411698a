// Package etcd puts go.etcd.io/raft behind the lab's classic interface. That
// library counts ticks, sends each answer as a message of its own, and adds a
// no-op when elected.
package etcd

import (
	"io"
	"log"
	"sync"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
	"github.com/raftlab/raftlab/labrpc"
)

const tick = 50 * time.Millisecond

// Raft is one server. The library's ids are the lab's plus one.
type Raft struct {
	peers   []*labrpc.ClientEnd
	applier *lab.Applier

	mu     sync.Mutex
	node   *raft.RawNode
	store  *store
	killed bool
}

// Make starts a server.
func Make(peers []*labrpc.ClientEnd, me int, persister lab.Persister, applyCh chan lab.ApplyMsg) *Raft {
	rf := &Raft{peers: peers, applier: lab.NewApplier(applyCh), store: openStore(persister, len(peers))}
	stable := !persister.Options().PlainElections
	rf.node = lab.Must(raft.NewRawNode(&raft.Config{
		ID: uint64(me + 1), Storage: rf.store, HeartbeatTick: 2, ElectionTick: 10,
		PreVote: stable, CheckQuorum: stable, DisableProposalForwarding: true,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 256,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	}))
	go func() {
		for running := true; running; {
			time.Sleep(tick)
			rf.drive(func() {
				rf.node.Tick()
				running = !rf.killed
			})
		}
	}()
	return rf
}

// drive runs step under the lock, and then does all that the library asks for.
func (rf *Raft) drive(step func()) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	step()
	for rf.node.HasReady() {
		ready := rf.node.Ready()
		rf.store.record(ready)
		for _, message := range ready.Messages {
			go rf.send(message.GetTo(), message.GetType(), lab.Must(proto.Marshal(message)))
		}
		if meta := ready.Snapshot.GetMetadata(); meta.GetIndex() > 0 {
			rf.applier.Snapshot(meta.GetIndex(), meta.GetTerm(), ready.Snapshot.GetData())
		}
		for _, entry := range ready.CommittedEntries {
			if len(entry.GetData()) > 0 {
				rf.applier.Command(entry.GetIndex(), entry.GetData())
			}
		}
		rf.node.Advance(ready)
	}
}

func (rf *Raft) send(to uint64, kind raftpb.MessageType, message []byte) {
	delivered := rf.peers[to-1].Call("Raft.Step", message, new(bool))
	switch {
	case kind == raftpb.MsgSnap && delivered:
		rf.drive(func() { rf.node.ReportSnapshot(to, raft.SnapshotFinish) })
	case kind == raftpb.MsgSnap:
		rf.drive(func() { rf.node.ReportSnapshot(to, raft.SnapshotFailure) })
	case !delivered:
		rf.drive(func() { rf.node.ReportUnreachable(to) })
	}
}

// Step is the one handler. Its reply says nothing.
func (rf *Raft) Step(encoded []byte, _ *bool) {
	message := &raftpb.Message{}
	lab.Check(proto.Unmarshal(encoded, message))
	rf.drive(func() { lab.Check(rf.node.Step(message)) })
}

// Start proposes a command.
func (rf *Raft) Start(command any) (index, term int, isLeader bool) {
	rf.drive(func() {
		term = int(rf.node.BasicStatus().GetTerm())
		if isLeader = rf.node.Propose(lab.EncodeCommand(command)) == nil; isLeader {
			index = int(lab.Must(rf.store.LastIndex())) + 1 // drive has stored all earlier entries
		}
	})
	return index, term, isLeader
}

// GetState returns the term, and whether this server leads in it.
func (rf *Raft) GetState() (term int, isLeader bool) {
	rf.drive(func() {
		status := rf.node.BasicStatus()
		term, isLeader = int(status.GetTerm()), status.RaftState == raft.StateLeader
	})
	return term, isLeader
}

// Snapshot drops the log up to index.
func (rf *Raft) Snapshot(index int, snapshot []byte) {
	rf.drive(func() { rf.store.compact(uint64(index), snapshot) })
}

// Kill stops the ticks.
func (rf *Raft) Kill() { rf.drive(func() { rf.killed = true }) }
