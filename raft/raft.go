// Package raft keeps a log of commands in step on several servers, as described
// in "In Search of an Understandable Consensus Algorithm (Extended Version)" by
// Ongaro and Ousterhout. Section and figure numbers refer to that paper.
//
// A service calls [Make] on each server, offers commands to the leader with
// [Raft.Start], and receives the committed ones, in order, as [ApplyMsg] values.
package raft

// The paper's algorithm is in this file, election.go, leader.go, follower.go and
// snapshot.go, on top of log.go, progress.go, persistence.go, journal.go and
// goroutines.go. The extensions from Ongaro's thesis are in stability.go,
// transfer.go, membership.go and reads.go. Where the algorithm calls one, the line
// is marked "extension", and can be passed over at a first reading.

import (
	"sync"
	"time"

	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raftapi"
)

// An ApplyMsg hands the service either the next committed command or a snapshot
// that replaces its state.
//
//raftlab:keep
type ApplyMsg struct {
	CommandValid bool
	Command      any
	CommandIndex int

	SnapshotValid bool
	Snapshot      []byte
	SnapshotTerm  int
	SnapshotIndex int
}

type role int

const (
	follower role = iota
	candidate
	leader
)

// nobody stands where a server's id is expected and there is none.
const nobody = -1

// A Raft is one server.
//
// Exported methods and goroutines take mu. Every other method expects its
// caller to hold mu, unless it says otherwise. Nobody holds mu during a call to
// a peer or a send to the service, so whatever was true before one has to be
// checked again after it.
//
//raftlab:todo TestElection Add Figure 2's state: the term, the vote, the role and an election deadline.
//raftlab:todo TestReplication Add the log, commitIndex, lastApplied, and a leader's nextIndex and matchIndex.
type Raft struct {
	//raftlab:keep
	peers []*labrpc.ClientEnd // all servers, this one included; never modified
	//raftlab:keep
	me int // this server's index in peers
	//raftlab:keep
	persister *Persister
	//raftlab:keep
	done chan struct{} // closed by Kill
	//raftlab:keep
	killOnce sync.Once

	options   raftapi.Options
	timer     *time.Timer   // wakes the ticker
	proposed  chan struct{} // wakes the syncer
	committed chan struct{} // wakes the applier
	calls     chan func()   // hands a call to an idle caller

	//raftlab:keep
	mu sync.Mutex // guards the fields below

	// Persistent state: saved before anything that depends on it leaves the server.
	currentTerm int // never falls
	votedFor    int // changes at most once in a term, from nobody
	log         raftLog
	snapshot    []byte // the service's state at log.snapshotIndex; replaced, never modified
	journal     journal

	// Volatile state. Neither index ever falls.
	role             role
	commitIndex      int // log.snapshotIndex <= commitIndex <= log.lastIndex()
	lastApplied      int // the last index that the applier took; <= commitIndex
	electionDeadline time.Time
	leaderID         int // the leader of currentTerm, or nobody

	votes     raftapi.Set // on a candidate: who voted for it in currentTerm
	followers raftapi.Set // on a leader: whom it sends to
	progress  []*progress // on a leader: by server, its own included

	// State of the extensions.
	loyalUntil time.Time // until then, the leader last heard may rely on this server
	transfer   transfer  // on a leader
	reads      reads     // on a leader
}

// Make starts server me of peers, from the state in persister if there is any.
// It returns at once. Committed commands and snapshots are sent on applyCh.
//
//raftlab:todo TestElection Set up the state, and start a goroutine that holds an election when no leader is heard.
//raftlab:todo TestReplication Start one goroutine that sends committed entries on applyCh, without holding mu.
//raftlab:todo TestPersistence Restore what was saved.
//raftlab:stub return &Raft{peers: peers, me: me, persister: persister, done: make(chan struct{})}
func Make(peers []*labrpc.ClientEnd, me int, persister *Persister, applyCh chan ApplyMsg) *Raft {
	rf := &Raft{
		peers:     peers,
		me:        me,
		persister: persister,
		options:   persister.Options(),
		timer:     time.NewTimer(minElectionTimeout),
		proposed:  make(chan struct{}, 1),
		committed: make(chan struct{}, 1),
		calls:     make(chan func()),
		done:      make(chan struct{}),
		votedFor:  nobody,
		leaderID:  nobody,
	}
	rf.log.snapshotConfig = rf.firstConfig()
	rf.restore()
	// The service loads the saved snapshot itself.
	rf.commitIndex = rf.log.snapshotIndex
	rf.lastApplied = rf.log.snapshotIndex
	rf.resetElectionTimer()
	rf.pledgeLoyalty() // extension: it may have pledged just before a crash

	go rf.ticker()
	go rf.syncer()
	go rf.applier(applyCh)
	return rf
}

// GetState returns the current term and whether this server believes it leads.
//
//raftlab:todo TestElection Read both results in one critical section.
func (rf *Raft) GetState() (term int, isLeader bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	return rf.currentTerm, rf.role == leader
}

// Start begins agreement on command and returns without waiting for it. If this
// server is the leader, the command will be at index if it is ever committed.
//
//raftlab:todo TestReplication On the leader, append the command to the log and have it sent to the followers.
func (rf *Raft) Start(command any) (index, term int, isLeader bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if rf.role != leader || rf.killed() {
		return -1, rf.currentTerm, false
	}
	if rf.transferring() { // extension
		return -1, rf.currentTerm, false
	}
	mustNotBeInternal(command) // extension
	return rf.propose(command), rf.currentTerm, true
}

// Kill stops this server's goroutines. It does not wait for them.
//
//raftlab:keep
func (rf *Raft) Kill() {
	rf.killOnce.Do(func() { close(rf.done) })
}

// killed reports whether Kill was called. It does not need mu.
//
//raftlab:keep
func (rf *Raft) killed() bool {
	select {
	case <-rf.done:
		return true
	default:
		return false
	}
}

// observeTerm applies the rule for every request and reply (Figure 2): a server
// that sees a newer term adopts it and becomes a follower.
func (rf *Raft) observeTerm(term int) {
	if term <= rf.currentTerm {
		return
	}
	rf.currentTerm = term
	rf.votedFor = nobody
	rf.becomeFollower()
	rf.persist()
}

// becomeFollower leaves the vote alone: it belongs to the term, not the role.
func (rf *Raft) becomeFollower() {
	if rf.role == leader {
		rf.resetElectionTimer() // it did not run while this server led
		rf.failReads()          // extension
	}
	rf.role = follower
	rf.leaderID = nobody
}
