// Package hashicorp puts github.com/hashicorp/raft behind the lab's classic
// interface. That library keeps one call in flight to each follower, backs up one
// entry at a time, backs off after failures, and saves in several steps.
package hashicorp

import (
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
	"github.com/raftlab/raftlab/labrpc"
)

// Raft is one server.
type Raft struct {
	node      *raft.Raft
	store     *store
	machine   *machine
	transport *transport
	unaided   bool
}

// MakeUnaided starts a server without the help of install.go.
func MakeUnaided(peers []*labrpc.ClientEnd, me int, persister lab.Persister, applyCh chan lab.ApplyMsg) *Raft {
	rf := Make(peers, me, persister, applyCh)
	rf.unaided = true
	return rf
}

// Make starts a server.
func Make(peers []*labrpc.ClientEnd, me int, persister lab.Persister, applyCh chan lab.ApplyMsg) *Raft {
	rf := &Raft{
		store:     openStore(persister),
		machine:   &machine{applier: lab.NewApplier(applyCh)},
		transport: &transport{peers: peers, me: me, requests: make(chan raft.RPC)},
	}
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(strconv.Itoa(me)), hclog.NewNullLogger()
	config.HeartbeatTimeout, config.ElectionTimeout = 500*time.Millisecond, 500*time.Millisecond
	// A follower refuses an append whose previous entry it has dropped, so it must
	// keep more entries than one request holds.
	config.TrailingLogs, config.MaxAppendEntries = 5, 4
	config.PreVoteDisabled = persister.Options().PlainElections

	// The library writes the first configuration in two steps; here they are one.
	if len(persister.ReadRaftState()) == 0 {
		var members raft.Configuration
		for id := range peers {
			name := strconv.Itoa(id)
			members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
		}
		lab.Check(rf.store.StoreLog(&raft.Log{Index: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(members)}))
	}
	rf.node = lab.Must(raft.NewRaft(config, rf.machine, rf.store, rf.store, rf.store, rf.transport))
	return rf
}

// Start learns the command's index from the store, as the library tells it only on commit.
func (rf *Raft) Start(command any) (index, term int, isLeader bool) {
	data := lab.EncodeCommand(command)
	stored, forget := rf.store.watch(data)
	defer forget()
	future := rf.node.Apply(data, 0)
	go func() {
		_ = future.Error() // by now the entry is stored, or never will be
		stored <- nil
	}()
	entry := <-stored
	if entry == nil {
		return 0, int(rf.node.CurrentTerm()), false
	}
	return int(entry.Index), int(entry.Term), true
}

// GetState returns the term, and whether this server leads in it.
func (rf *Raft) GetState() (term int, isLeader bool) {
	for {
		before, state := rf.node.CurrentTerm(), rf.node.State()
		if rf.node.CurrentTerm() == before {
			return int(before), state == raft.Leader
		}
	}
}

// Snapshot has the library take one that builds on the service's.
func (rf *Raft) Snapshot(index int, snapshot []byte) {
	rf.machine.rebase(uint64(index), snapshot)
	_ = rf.node.Snapshot().Error() // a refusal only keeps the log for longer
}

// Kill stops the server.
func (rf *Raft) Kill() { rf.node.Shutdown() }
