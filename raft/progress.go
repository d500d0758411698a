package raft

import (
	"slices"
	"time"
)

// A progress is what a leader knows of one server's log. It lasts one term.
//
// The leader is either streaming or probing. Streaming, it sends each entry once
// and moves nextIndex on without waiting for the reply. A request that is lost
// leaves a gap, so the next one is refused, if only a heartbeat. The leader then
// probes: it sends empty requests until it has found where the logs agree.
type progress struct {
	matchIndex int // the server has saved the leader's log up to here; falls only if its disk fails
	nextIndex  int // the next entry to send; > matchIndex
	probing    bool
	inFlight   []int // the last index of each batch that is not acknowledged yet

	// rewinds counts how often nextIndex was set back. A refusal of a request
	// that was sent before the latest rewind says nothing new.
	rewinds int

	snapshotSentAt time.Time

	// For the extensions.
	heardAt  time.Time // when its last reply arrived
	answered stamp     // of the latest request that it replied to
	addedAt  time.Time // if this leader added it
	leastLag int       // of a learner: the closest that it has been to catching up
	gainedAt time.Time // and when
}

// A stamp says when a leader sent a request. A reply, however late it arrives,
// proves only that the server still accepted the leader at some moment after that.
type stamp struct {
	round int // reads.round at the time
	at    time.Time
}

// heard notes a reply to a request with the given stamp.
func (p *progress) heard(request stamp) {
	p.heardAt = time.Now()
	p.answered.round = max(p.answered.round, request.round)
	if request.at.After(p.answered.at) {
		p.answered.at = request.at
	}
}

// noteLag notes how far a learner is from the index that it has to reach.
func (p *progress) noteLag(goal int) {
	if lag := goal - p.matchIndex; lag <= 0 || lag < p.leastLag || p.gainedAt.IsZero() {
		p.leastLag, p.gainedAt = lag, time.Now()
	}
}

// sent notes that a batch ending at index is on its way.
func (p *progress) sent(index int) {
	p.nextIndex = index + 1
	p.inFlight = append(p.inFlight, index)
}

// acknowledge notes that the server's log matches up to index.
func (p *progress) acknowledge(index int) {
	p.matchIndex = max(p.matchIndex, index)
	p.inFlight = slices.DeleteFunc(p.inFlight, func(last int) bool { return last <= p.matchIndex })
	if p.matchIndex+1 >= p.nextIndex {
		p.nextIndex = p.matchIndex + 1
		p.probing = false
	}
}

// rewind gives up on what is in flight and continues from index.
func (p *progress) rewind(index int) {
	p.nextIndex = max(index, p.matchIndex+1)
	p.probing = p.nextIndex > p.matchIndex+1
	p.inFlight = nil
	p.rewinds++
}
