package stage

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/harness/raftsim"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/labgob"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// A frame shows so much of a store.
const (
	keysShown  = 6
	valueShown = 60
)

// A command is what the store gives to Start. Each is given once, so it needs no
// sessions. ID comes first, for the sake of printedID.
type command struct {
	ID         int
	Call       models.StoreCall
	Key, Value string
}

// printedID is how package inspect begins to print a command.
const printedID = "{ID:%d "

func init() { labgob.Register(command{}) }

// A store is the state machine on top of one life's Raft.
type store struct {
	applied int
	lastID  int // of the last command applied; 0 if that was none of a client's
	values  map[string]string
	// recent holds the last commands applied, for a Raft whose log cannot be found.
	recent     []inspect.Entry
	snapshotAt int // the index of the last snapshot that it made or loaded
}

type snapshot struct {
	Index  int
	Values map[string]string
}

// restore reports whether data is a snapshot that some store made.
func (s *store) restore(data []byte) bool {
	var saved snapshot
	if json.Unmarshal(data, &saved) != nil || saved.Index == 0 {
		return false
	}
	*s = store{applied: saved.Index, values: saved.Values, snapshotAt: saved.Index}
	return true
}

func (s *store) appliedLog() inspect.Log {
	shown := s.recent[max(len(s.recent)-(s.applied-s.snapshotAt), 0):]
	return inspect.Log{First: s.applied - len(shown) + 1, Entries: slices.Clone(shown), Commit: s.applied, Applied: s.applied}
}

// appliedIn returns how far the Raft's own log has been applied. That is beyond the
// index on applyCh if the Raft keeps entries of its own to itself.
func (s *store) appliedIn(log inspect.Log) int {
	last := fmt.Sprintf(printedID, s.lastID)
	for index := max(s.applied, log.First); index <= lastIndex(log); index++ {
		if strings.HasPrefix(log.Entries[index-log.First].Command, last) {
			return index
		}
	}
	return s.applied
}

func (s *store) pairs() (pairs []scene.Pair) {
	keys := slices.Sorted(maps.Keys(s.values))
	for _, key := range keys[:min(len(keys), keysShown)] {
		pairs = append(pairs, scene.Pair{Key: key, Value: inspect.Clip(s.values[key], valueShown)})
	}
	return pairs
}

func (s *store) execute(c command) {
	if s.values == nil {
		s.values = map[string]string{}
	}
	switch c.Call {
	case models.Put:
		s.values[c.Key] = c.Value
	case models.Append:
		s.values[c.Key] += c.Value
	}
}

// serve reads applyCh for as long as the server lives.
func (l *life) serve(receive func() (raftsim.ApplyMsg, bool)) {
	st := l.server.stage
	for {
		var msg raftsim.ApplyMsg
		var open bool
		if sim.Student(func() { msg, open = receive() }); !open || !l.Alive() {
			return
		}
		switch {
		case msg.SnapshotValid:
			l.install(msg)
		case msg.CommandValid && msg.CommandIndex > l.snapshotAt: // older designs deliver what a snapshot has overtaken
			l.apply(msg)
		}
		st.stirred = true
		st.Changed()
	}
}

func (l *life) apply(msg raftsim.ApplyMsg) {
	st, index := l.server.stage, msg.CommandIndex
	c, _ := msg.Command.(command)
	first := st.judgeApply(l, index, c.ID)
	l.applied, l.lastID = index, c.ID
	l.execute(c)
	label := st.label(inspect.Line(msg.Command))
	l.recent = append(l.recent[max(len(l.recent)-entriesShown, 0):], inspect.Entry{Command: label})

	config, isConfig := msg.Command.(raftapi.Configuration)
	switch answered := st.answerOperations(l, index, c); {
	case answered:
	case first && isConfig && !config.Changing():
		st.tell(major, "The change is committed: the voters are %s.", st.Names(numbers(config.Voters)...))
		st.retireSoon()
	case first:
		st.tell(major, "Entry %d (%s) is committed, and %v applies it.", index, label, l.server)
	default:
		st.tellOf(minor, l.server, "learns what is committed, and applies", "learn what is committed, and apply", " it.")
	}
}

// gate2021 is what the importer's adapter adds to solutions of 2021 and 2022.
type gate2021 interface {
	AcceptSnapshot(term, index int, snapshot []byte) bool
}

func (l *life) install(msg raftsim.ApplyMsg) {
	if gate, gated := l.raft.(gate2021); gated {
		var accepted bool
		sim.Student(func() { accepted = gate.AcceptSnapshot(msg.SnapshotTerm, msg.SnapshotIndex, msg.Snapshot) })
		if !accepted || !l.Alive() {
			return
		}
	}
	st, was := l.server.stage, l.applied
	if !l.restore(msg.Snapshot) {
		st.broke("Snapshot Integrity", fmt.Sprintf("%v delivered a snapshot that no store made.", l.server))
		return
	}
	st.judgeInstall(l, was)
	if l.applied > was {
		st.tell(major, "%v replaces its store with a snapshot that covers the log up to index %d.", l.server, l.applied)
	}
}

func (l *life) takeSnapshot() error {
	index := l.applied
	if index == l.snapshotAt {
		return fmt.Errorf("%v has applied nothing that a snapshot does not cover already", l.server)
	}
	data, err := json.Marshal(snapshot{index, l.values})
	if err != nil {
		return err
	}
	l.snapshotAt = index
	l.call(func() { l.raft.Snapshot(index, data) }, func() {
		l.server.stage.announceOf(normal, l.server, "saves its store as a snapshot", "save their stores as snapshots")
	})
	return nil
}

// label shortens a command, as package inspect prints it, to fit a log's cell.
func (st *stage) label(printed string) string {
	var id int
	var config raftapi.Configuration
	if _, err := fmt.Sscanf(printed, printedID, &id); err == nil && id >= 1 && id <= len(st.operations) {
		return st.operations[id-1].label
	}
	if _, err := fmt.Sscanf(printed, "{Voters:%d Next:%d Joint:%t}", &config.Voters, &config.Next, &config.Joint); err != nil {
		return "no-op"
	}
	switch {
	case config.Joint:
		return "joint"
	case config.Changing():
		return "learn"
	}
	return "new"
}
