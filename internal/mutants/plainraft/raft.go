// Package raft is a second solution to the four classic parts, written the way
// most students write theirs: loops that poll, Figure 2 line by line, no no-op,
// appends of limited size, and the whole log saved on each change. The mutant
// suite puts it in the reference's place.
package raft

import (
	"bytes"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/labrpc"
)

// An ApplyMsg is a committed command or a snapshot.
type ApplyMsg struct {
	CommandValid bool
	Command      any
	CommandIndex int

	SnapshotValid bool
	Snapshot      []byte
	SnapshotTerm  int
	SnapshotIndex int
}

// State is a server's role.
type State int

const (
	Follower State = iota
	Candidate
	Leader
)

const (
	pollPeriod      = 10 * time.Millisecond
	heartbeatPeriod = 100 * time.Millisecond
	electionBase    = 350 * time.Millisecond
	electionSpread  = 300 * time.Millisecond
	maxEntries      = 16 // in one request
)

// A LogEntry is one command of the log.
type LogEntry struct {
	Term    int
	Command any
}

// A Raft is one server.
type Raft struct {
	mu        sync.Mutex
	peers     []*labrpc.ClientEnd
	persister *Persister
	me        int
	dead      atomic.Bool
	applyCh   chan ApplyMsg
	applyCond *sync.Cond

	currentTerm int
	votedFor    int
	log         []LogEntry // log[0] has index base, and only its term counts
	base        int        // the last index in the snapshot
	snapshot    []byte

	state       State
	commitIndex int
	lastApplied int
	electionAt  time.Time
	heartbeatAt time.Time

	nextIndex  []int
	matchIndex []int
}

// Make starts a server.
func Make(peers []*labrpc.ClientEnd, me int, persister *Persister, applyCh chan ApplyMsg) *Raft {
	rf := &Raft{peers: peers, persister: persister, me: me, applyCh: applyCh}
	rf.applyCond = sync.NewCond(&rf.mu)
	rf.votedFor = -1
	rf.log = []LogEntry{{}}
	rf.nextIndex = make([]int, len(peers))
	rf.matchIndex = make([]int, len(peers))
	rf.readPersist(persister.ReadRaftState())
	rf.snapshot = persister.ReadSnapshot()
	rf.commitIndex = rf.base
	rf.lastApplied = rf.base
	rf.resetTimer()

	go rf.ticker()
	go rf.applier()
	return rf
}

// GetState returns the term, and whether this server thinks that it leads.
func (rf *Raft) GetState() (int, bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	return rf.currentTerm, rf.state == Leader
}

// Start appends a command to the leader's log.
func (rf *Raft) Start(command any) (int, int, bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if rf.state != Leader {
		return -1, rf.currentTerm, false
	}
	rf.log = append(rf.log, LogEntry{Term: rf.currentTerm, Command: command})
	rf.persist()
	rf.advanceCommit()
	rf.heartbeatAt = time.Now() // the next poll sends it
	return rf.lastIndex(), rf.currentTerm, true
}

// Kill ends the server's loops.
func (rf *Raft) Kill() {
	rf.dead.Store(true)
	rf.mu.Lock()
	defer rf.mu.Unlock()
	rf.applyCond.Broadcast()
}

func (rf *Raft) killed() bool { return rf.dead.Load() }

func (rf *Raft) lastIndex() int { return rf.base + len(rf.log) - 1 }

func (rf *Raft) termAt(index int) int { return rf.log[index-rf.base].Term }

// stepDown adopts a newer term.
func (rf *Raft) stepDown(term int) {
	if rf.state == Leader {
		rf.resetTimer()
	}
	rf.state = Follower
	rf.currentTerm = term
	rf.votedFor = -1
	rf.persist()
}

func (rf *Raft) ticker() {
	for !rf.killed() {
		rf.mu.Lock()
		if rf.state != Leader && time.Now().After(rf.electionAt) {
			rf.campaign()
		}
		if rf.state == Leader && time.Now().After(rf.heartbeatAt) {
			rf.broadcast()
		}
		rf.mu.Unlock()
		time.Sleep(pollPeriod)
	}
}

func (rf *Raft) applier() {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	for !rf.killed() {
		var msg ApplyMsg
		switch {
		case rf.lastApplied < rf.base:
			rf.lastApplied = rf.base
			msg = ApplyMsg{SnapshotValid: true, Snapshot: rf.snapshot, SnapshotTerm: rf.log[0].Term, SnapshotIndex: rf.base}
		case rf.lastApplied < rf.commitIndex:
			rf.lastApplied++
			msg = ApplyMsg{CommandValid: true, Command: rf.log[rf.lastApplied-rf.base].Command, CommandIndex: rf.lastApplied}
		default:
			rf.applyCond.Wait()
			continue
		}
		rf.mu.Unlock()
		rf.applyCh <- msg
		rf.mu.Lock()
	}
}

type savedState struct {
	Term     int
	VotedFor int
	Base     int
	Log      []LogEntry
}

func (rf *Raft) persist() {
	saved := savedState{Term: rf.currentTerm, VotedFor: rf.votedFor, Base: rf.base, Log: rf.log}
	var data bytes.Buffer
	if err := labgob.NewEncoder(&data).Encode(saved); err != nil {
		log.Fatalf("server %d cannot encode its state: %v", rf.me, err)
	}
	rf.persister.Save(data.Bytes(), rf.snapshot)
}

func (rf *Raft) readPersist(data []byte) {
	if len(data) == 0 {
		return
	}
	var saved savedState
	if err := labgob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		log.Fatalf("server %d cannot decode its state: %v", rf.me, err)
	}
	rf.currentTerm = saved.Term
	rf.votedFor = saved.VotedFor
	rf.base = saved.Base
	rf.log = saved.Log
}
