package raft

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/labgob"
	"github.com/raftlab/raftlab/raftapi"
)

// Membership changes by joint consensus (§6), in the steps that
// raftapi.Configuration lists. Every step is a log entry that also names the
// goal, so whoever leads can take the next one. A server goes by the last
// configuration in its log, committed or not. It never uses that to turn a
// request away, as it may be the one who is out of date.

// learnerTimeout is how long a learner may be silent, or come no closer to catching
// up, before the change is given up. The time to send it a snapshot is added.
const learnerTimeout = 5 * time.Second

func init() {
	labgob.Register(raftapi.Configuration{})
	labgob.Register(raftapi.NoOp{})
}

// mustNotBeInternal stops a service from changing the membership by the back door.
func mustNotBeInternal(command any) {
	switch command.(type) {
	case raftapi.Configuration, raftapi.NoOp:
		panic(fmt.Sprintf("raft: Start with a %T, which only Raft itself may add to the log", command))
	}
}

// firstConfig returns the configuration in force before the first entry.
func (rf *Raft) firstConfig() raftapi.Configuration {
	if len(rf.peers) > raftapi.MaxServers {
		panic(fmt.Sprintf("raft: %d peers, but the limit is %d", len(rf.peers), raftapi.MaxServers))
	}
	founders := rf.options.Founders
	if founders == 0 {
		founders = raftapi.FirstN(len(rf.peers))
	}
	if err := rf.checkServers(founders.IDs()...); err != nil {
		panic(fmt.Sprintf("raft: among the founders: %v", err))
	}
	return raftapi.Configuration{Voters: founders}
}

func (rf *Raft) checkServers(ids ...int) error {
	for _, id := range ids {
		if id < 0 || id >= len(rf.peers) {
			return fmt.Errorf("server %d: %w, which are 0 to %d", id, raftapi.ErrUnknownServer, len(rf.peers)-1)
		}
	}
	return nil
}

// config returns the configuration in force.
func (rf *Raft) config() raftapi.Configuration {
	config, _ := rf.log.configAt(rf.log.lastIndex())
	return config
}

// configIndex returns the index of the entry that holds it.
func (rf *Raft) configIndex() int {
	_, index := rf.log.configAt(rf.log.lastIndex())
	return index
}

func (rf *Raft) configCommitted() bool { return rf.configIndex() <= rf.commitIndex }

// Configuration returns the last configuration in the log, and whether it is
// known to be committed. See raftapi.Membership.
//
//raftlab:later TestMembership Derive it from the log and the snapshot, so that cutting the log takes back a change.
func (rf *Raft) Configuration() (config raftapi.Configuration, committed bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	return rf.config(), rf.configCommitted()
}

// ChangeMembership begins a change after which exactly the given servers vote.
// See raftapi.Membership.
//
//raftlab:later TestMembership Optional; see EXTENSIONS.md. Check the request and append the change's
//raftlab:later TestMembership first step. Whoever leads takes the later ones.
func (rf *Raft) ChangeMembership(voters []int) error {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if len(voters) == 0 {
		return raftapi.ErrNoVoters
	}
	if err := rf.checkServers(voters...); err != nil {
		return err
	}
	if err := rf.checkInCharge(); err != nil {
		return err
	}
	current, next := rf.config(), raftapi.SetOf(voters...)
	switch {
	case current.Changing() || !rf.configCommitted():
		return fmt.Errorf("%w: %v", raftapi.ErrChangeInProgress, current)
	case next == current.Voters:
		return fmt.Errorf("the voters are already %v: %w", next, raftapi.ErrNoChange)
	}

	learners := next &^ current.Voters
	for learner := range learners.All() {
		// If it was a member before, it may have lost its disk since.
		rf.progress[learner] = &progress{nextIndex: rf.log.lastIndex() + 1, heardAt: time.Now(), addedAt: time.Now()}
	}
	rf.followers |= learners
	rf.propose(raftapi.Configuration{Voters: current.Voters, Next: next, Joint: learners == 0})
	return nil
}

// advanceMembership has the leader take the next step of a change, if it is due.
func (rf *Raft) advanceMembership() {
	config := rf.config()
	switch {
	case !rf.configCommitted():
		rf.proposeNoOpIfNeeded() // it may be a former leader's entry
	case config.Joint:
		rf.propose(raftapi.Configuration{Voters: config.Next})
	case config.Changing():
		rf.superviseLearners(config)
	default:
		rf.dismissRemoved(config)
	}
}

// superviseLearners goes on to the joint step once no learner would hold up
// commits, and gives up the change if one gets nowhere (thesis §4.2.1).
func (rf *Raft) superviseLearners(config raftapi.Configuration) {
	// Under load the log keeps growing, so nearly caught up has to do.
	goal := max(rf.configIndex(), rf.commitIndex-maxInFlight*maxBatchEntries)
	patience := learnerTimeout + snapshotTravelTime(rf.snapshot)
	caughtUp := true
	for learner := range config.Learners().All() {
		p := rf.progress[learner]
		p.noteLag(goal)
		if max(time.Since(p.heardAt), time.Since(p.gainedAt)) > patience {
			rf.propose(raftapi.Configuration{Voters: config.Voters})
			return
		}
		caughtUp = caughtUp && p.matchIndex >= goal
	}
	if caughtUp {
		config.Joint = true
		rf.propose(config)
	}
}

// dismissRemoved ends a change whose last entry is committed. A last heartbeat
// lets the removed servers know, if it arrives. The leader may be one of them.
func (rf *Raft) dismissRemoved(config raftapi.Configuration) {
	staying := rf.others(config.Voters)
	removedItself := !config.Voters.Has(rf.me)
	if rf.followers != staying || removedItself {
		rf.broadcastHeartbeat()
		rf.followers = staying
	}
	if removedItself {
		rf.becomeFollower()
	}
}

// removedSince reports whether peer has been removed since a request was sent to it.
// Its reply must then neither depose the leader nor count, should it be added again.
func (rf *Raft) removedSince(peer int, request stamp) bool {
	return !rf.followers.Has(peer) || request.at.Before(rf.progress[peer].addedAt)
}

// mayCampaign is true of a voter. It is also true of a server whose removal may
// not be committed yet, since only it may have the entry (thesis §4.2.2).
func (rf *Raft) mayCampaign() bool {
	if rf.config().Voting().Has(rf.me) {
		return true
	}
	if rf.configCommitted() {
		return false
	}
	previous, _ := rf.log.configAt(rf.configIndex() - 1)
	return previous.Voting().Has(rf.me)
}

// proposeNoOpIfNeeded makes sure that the log ends with an entry of this term,
// without which the leader can commit nothing (§8). Doing so only on demand,
// rather than at each election, leaves the log to a classic service's commands.
func (rf *Raft) proposeNoOpIfNeeded() {
	if rf.log.lastTerm() != rf.currentTerm {
		rf.propose(raftapi.NoOp{})
	}
}
