package raft

import (
	"fmt"
	"time"

	"github.com/raftlab/raftlab/raftapi"
)

// transferTimeout is how long a leader refuses commands for a handover's sake.
const transferTimeout = time.Second

// A transfer is a leader's attempt to hand over (thesis §3.10). It stops taking
// commands, brings the target's log up to date, and tells it to stand for election.
type transfer struct {
	target   int
	deadline time.Time // the attempt is on until then

	// ordered says that some TimeoutNow was sent in this term. It may arrive at
	// any time, even after the deadline, and overrides the voters' loyalty.
	ordered bool
}

// TimeoutNowArgs tells a follower to stand for election at once.
type TimeoutNowArgs struct {
	Term int
}

// TimeoutNowReply acknowledges the order.
type TimeoutNowReply struct {
	Term int
}

// Leader returns the leader of the current term, if this server knows one.
// See raftapi.LeaderHinter.
//
//raftlab:later TestLeadership Remember who sent this term's AppendEntries, and forget it when the term rises.
func (rf *Raft) Leader() (id int, ok bool) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	return rf.leaderID, rf.leaderID != nobody
}

// TransferLeadership begins a handover to target. See raftapi.Transferrer.
//
//raftlab:later TestLeadership Optional; see EXTENSIONS.md. Declaring this method starts the part. Add pre-vote
//raftlab:later TestLeadership and check-quorum first. Then stop taking commands, bring the target up to date,
//raftlab:later TestLeadership and tell it to stand for election.
func (rf *Raft) TransferLeadership(target int) error {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	if err := rf.checkServers(target); err != nil {
		return err
	}
	if err := rf.checkInCharge(); err != nil {
		return err
	}
	switch {
	case target == rf.me:
		return fmt.Errorf("server %d already leads: %w", target, raftapi.ErrNoChange)
	case !rf.config().Voting().Has(target):
		return fmt.Errorf("server %d: %w", target, raftapi.ErrNotVoter)
	}
	rf.transfer.target = target
	rf.transfer.deadline = time.Now().Add(transferTimeout)
	rf.sendHeartbeat(target) // its reply will continue the transfer
	return nil
}

// checkInCharge returns an error unless this server leads and means to go on.
func (rf *Raft) checkInCharge() error {
	switch {
	case rf.role != leader || rf.killed():
		return raftapi.ErrNotLeader
	case rf.transferring():
		return fmt.Errorf("%w, to server %d", raftapi.ErrTransferInProgress, rf.transfer.target)
	}
	return nil
}

func (rf *Raft) transferring() bool { return time.Now().Before(rf.transfer.deadline) }

// continueTransfer gives the order if server is the target and has caught up.
// Each heartbeat's reply comes through here, which repeats an order that was lost.
func (rf *Raft) continueTransfer(server int) {
	if server != rf.transfer.target || !rf.transferring() || rf.progress[server].matchIndex < rf.log.lastIndex() {
		return
	}
	rf.transfer.ordered = true
	reply := new(TimeoutNowReply)
	rf.call(server, "Raft.TimeoutNow", &TimeoutNowArgs{Term: rf.currentTerm}, reply, func() {
		rf.observeTerm(reply.Term)
	})
}

// TimeoutNow handles the order. It skips the pre-vote, which loyal voters would
// refuse.
func (rf *Raft) TimeoutNow(args *TimeoutNowArgs, reply *TimeoutNowReply) {
	rf.mu.Lock()
	defer rf.mu.Unlock()
	rf.observeTerm(args.Term)
	if args.Term == rf.currentTerm && rf.mayCampaign() {
		rf.startElection(true)
	}
	reply.Term = rf.currentTerm
}
