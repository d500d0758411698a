package stage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/sim"
)

// loyalty is the longest that a leader's last message is taken to explain a refusal.
const loyalty = time.Second

// A voter is a server's part in elections, as its messages have shown it.
type voter struct {
	standsIn int // the term in which it is a candidate or has won; 0 once it follows
	votes    []int
	askedAt  time.Duration
	offered  logEnd // where its log ended when it last asked

	votedIn  int
	votedFor *server
	refusal  string

	leader  *server // that it heard last
	heardAt time.Duration
}

// A logEnd is what two logs are compared by (§5.4.1).
type logEnd struct{ term, index int }

func (e logEnd) String() string {
	if e.index == 0 {
		return "is empty"
	}
	return fmt.Sprintf("ends at index %d in term %d", e.index, e.term)
}

// logEnd returns a term of 0 where no entry shows one.
func (s *server) logEnd() logEnd {
	log := s.log()
	if len(log.Entries) == 0 {
		return logEnd{0, lastIndex(log)}
	}
	return logEnd{log.Entries[len(log.Entries)-1].Term, lastIndex(log)}
}

func (e logEnd) behind(other logEnd) bool {
	if e.term == 0 || other.term == 0 {
		return e.index < other.index
	}
	return cmp.Or(e.term-other.term, e.index-other.index) < 0
}

// asks is told of each request for a vote or a pre-vote that s sends.
func (s *server) asks(request *flight) {
	st := s.stage
	request.term = cmp.Or(request.term, s.term)
	isNew := request.term > s.life.stoodIn
	if request.kind == scene.PreVoteKind {
		isNew = sim.Now()-s.askedAt > time.Millisecond
	}
	if s.askedAt = sim.Now(); !isNew {
		return
	}
	s.offered = s.logEnd()
	s.life.timedOut()
	if request.kind == scene.PreVoteKind {
		st.tellOf(normal, s, "times out, and asks whether it", "time out, and ask whether they", " could win term %d.", request.term)
		return
	}
	s.life.stoodIn = request.term
	s.standsIn, s.votes, s.votedIn, s.votedFor = request.term, []int{s.id}, request.term, s
	st.tellOf(normal, s, "stands", "stand", " for election in term %d.", request.term)
}

// answers is told of the reply that s gives to a candidate.
func (s *server) answers(request, reply *flight) {
	st, candidate := s.stage, request.from
	granted, known := agreement(reply.fields())
	switch {
	case !known:
		return
	case granted && request.kind == scene.PreVoteKind:
		reply.why = fmt.Sprintf("%v would vote for %v in term %d.", s, candidate, request.term)
		st.tellOf(minor, s, "would vote", "would vote", " for %v.", candidate)
	case granted:
		reply.why = fmt.Sprintf("%v votes for %v in term %d: it knows of no earlier vote in that term, and the log passed its check.", s, candidate, request.term)
		s.votedIn, s.votedFor = request.term, candidate
		s.life.guessReset()
		st.tellOf(minor, s, "votes", "vote", " for %v in term %d.", candidate, request.term)
	default:
		reply.why = fmt.Sprintf("%v refuses %v: %s.", s, candidate, s.reasonToRefuse(request, termOf(reply.fields())))
		st.tell(normal, "%s", reply.why)
	}
	if s.refusal = ""; !granted {
		s.refusal = reply.why
	}
}

// reasonToRefuse goes through the rules in the order of Figure 2.
func (s *server) reasonToRefuse(request *flight, ownTerm int) string {
	candidate, sameTerm := request.from, s.votedIn == request.term
	switch own := s.logEnd(); {
	case ownTerm > request.term:
		return fmt.Sprintf("term %d is over, as it is in term %d already", request.term, ownTerm)
	case sameTerm && s.votedFor == s:
		return fmt.Sprintf("it has voted for itself in term %d", request.term)
	case sameTerm && s.votedFor != candidate:
		return fmt.Sprintf("it has voted for %v in term %d", s.votedFor, request.term)
	case candidate.offered.behind(own):
		return fmt.Sprintf("its own log %v, while that of %v %v", own, candidate, candidate.offered)
	case s.leads && ownTerm < request.term:
		return "it is the leader, and in touch with a majority"
	case s.leader != nil && sim.Now()-s.heardAt < loyalty && ownTerm < request.term:
		return fmt.Sprintf("it has just heard from its leader, %v", s.leader)
	case ownTerm == request.term && request.kind == scene.PreVoteKind:
		return fmt.Sprintf("term %d has begun already", ownTerm)
	}
	return "no rule of the paper explains why"
}

// counts is told of each answer to a vote that reaches s.
func (s *server) counts(reply *flight) {
	if granted, _ := agreement(reply.fields()); granted && reply.term == s.standsIn && !slices.Contains(s.votes, reply.from.id) {
		s.votes = append(s.votes, reply.from.id)
	}
}

func (s *server) hearsLeader(leader *server) {
	s.standsIn, s.leader, s.heardAt = 0, leader, sim.Now()
	s.life.ledIn = leader.term
	s.life.guessReset()
}

func (s *server) won() {
	st := s.stage
	if s.standsIn == s.term && len(s.votes) > 1 {
		st.tell(major, "%v wins term %d, with the votes of %s.", s, s.term, st.Names(slices.Sorted(slices.Values(s.votes))...))
	} else {
		st.tell(major, "%v becomes the leader of term %d.", s, s.term)
	}
	st.judgeLeader(s)
}

var voteName = regexp.MustCompile(`(?i)(^|\.)voted?_?for$`)

// vote returns whom s has voted for in its term. Its own field is better than its
// messages, as it may have forgotten them.
func (s *server) vote() int {
	fields, _ := s.watcher.Seen()
	for _, field := range fields {
		if id, err := strconv.Atoi(field.Value); err == nil && s.term > 0 && voteName.MatchString(field.Path) {
			if id < 0 || id >= len(s.stage.servers) {
				return 0
			}
			return id + 1
		}
	}
	if s.votedFor == nil || s.votedIn != s.term {
		return 0
	}
	return s.votedFor.id
}
