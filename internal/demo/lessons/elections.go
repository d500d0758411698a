package lessons

import (
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

func firstElection(s *script) {
	s.say("Five servers start as followers in term 0. Each has an election timer, set at random, which is running down.")

	candidates := func() []int { return s.which(func(server scene.Server) bool { return server.Term > 0 }) }
	s.until("a timer to run out", func() bool { return len(candidates()) > 0 })
	first := append(candidates(), 1)[0]
	s.say("%s's timer runs out first. It starts term %d, votes for itself and asks the others for their votes.", s.Name(first), s.server(first).Term)

	s.until("the votes", func() bool { return s.inFlight(scene.VoteKind, true) })
	s.say("A server has one vote a term, and gives it to the first who asks. Voting also resets its timer.")

	s.until("a leader", func() bool { return s.frame.Leader().ID != 0 })
	leader := s.frame.Leader().ID
	s.say("Three votes of five are a majority, so %s leads term %d. No rival can collect three as well.", s.Name(leader), s.server(leader).Term)

	s.wait(250)
	s.calm()
	s.until("a heartbeat", func() bool { return s.inFlight(scene.HeartbeatKind, false) })
	s.say("The leader sends heartbeats. Each one resets a follower's timer, so nobody else stands.")

	s.each(scene.Crash, leader)
	next := s.newLeader(s.running()...)
	s.say("%s crashes and the heartbeats stop. The timers run down, and %s wins term %d.", s.Name(leader), s.Name(next), s.server(next).Term)
}

func splitVote(s *script) {
	s.say("Four servers, so a majority is three. What if two timers run out at about the same time?")

	s.freeze(2, 4)
	s.stand(1, 3)
	if s.hop() > 2*scene.Tick { // let the requests set out, if that delivers none
		s.wait(scene.Tick)
	}
	var slow []int
	for _, m := range s.frame.Messages {
		if m.From == 1 && m.To == 4 || m.From == 3 && m.To == 2 {
			slow = append(slow, m.ID)
			s.do(scene.Action{Do: scene.Hold, Message: m.ID})
		}
	}
	s.say("S1 and S3 stand in the same term. Each votes for itself and asks the others.")

	if s.within(2*s.hop(), s.unsafe) {
		s.partition([]int{1, 2}, []int{3, 4})
		s.thaw()
		s.say("Each gets one more vote, and takes two of four for a majority. Two leaders in one term! Now the network splits.")
		s.commit(1, "x", "1")
		s.commit(3, "x", "2")
		s.say("Each commits its own entry at index 1. Both clients were told yes, and the stores disagree for good.")
		return
	}
	if s.server(2).VotedFor != 1 || s.server(4).VotedFor != 3 {
		s.giveUp("one candidate was too quick for the other, so the vote did not split")
	}
	s.say("Two of the requests are slow. So S2 hears S1 first and votes for it, and S4 votes for S3.")

	for _, id := range slow {
		s.do(scene.Action{Do: scene.Release, Message: id})
	}
	s.wait(s.hop())
	s.say("The slow requests arrive, and are refused: one vote a term. With two votes each, term %d will never have a leader.", s.server(1).Term)

	s.thaw()
	leader := s.newLeader(1, 2, 3, 4)
	s.say("Timers are set at random, so the tie is soon broken: %s wins term %d.", s.Name(leader), s.server(leader).Term)
}

func oneVote(s *script) {
	s.do(scene.Action{Do: scene.Cut, Server: 1, To: 3})
	s.do(scene.Action{Do: scene.Cut, Server: 2, To: 3})
	s.say("Three servers. S3 is cut off, and will hear nothing of the first election.")

	s.win(1)
	s.do(scene.Action{Do: scene.Cut, Server: 1, To: 2})
	s.say("S1 wins term %d with the vote of S2, and then is cut off itself.", s.server(1).Term)

	s.each(scene.Crash, 2)
	s.wait(s.hop())
	s.say("S2 crashes. All that it will know when it comes back is what it saved to its disk.")

	s.each(scene.Restart, 2)
	s.do(scene.Action{Do: scene.Mend, Server: 2, To: 3})
	s.stand(3)
	s.say("S2 restarts. Now S3 stands in the same term, and asks S2 for its vote.")

	s.until("the answer of S2", func() bool { return s.inFlight(scene.VoteKind, true) })
	if s.refusing() {
		s.say("S2 refuses: it saved its vote before it answered S1. A term has at most one leader, crash or no crash.")
		return
	}
	s.newLeader(3)
	s.say("S2 has forgotten its vote, and votes again. Two leaders in one term!")
}

func upToDate(s *script) {
	s.elect(1)
	s.partition([]int{1}, []int{2, 3})
	s.write(1, "x", "1")
	s.write(1, "x", "2")
	s.wait(s.hop())
	s.say("S1 is cut off, and takes two writes that it cannot commit.")

	s.elect(2)
	s.commit(2, "y", "7")
	s.settle(2, 3)
	s.say("S2 wins term %d and commits y=7. S1 has the longer log, but S2 and S3 have the newer.", s.server(2).Term)

	s.each(scene.Crash, 2, 1)
	s.each(scene.Restart, 1)
	s.freeze(3)
	s.heal()
	for s.err == nil && !s.leads(1) && s.server(1).Term <= s.server(3).Term {
		s.wait(3 * s.hop())
		s.stand(1)
	}
	s.say("S2 crashes, and S1 comes back and stands for election. If it won, it would overwrite a committed entry.")

	if s.within(3*s.hop(), func() bool { return s.leads(1) || s.refusing() }); s.leads(1) {
		s.thaw()
		s.write(1, "x", "3")
		s.within(patience/10, s.unsafe)
		s.calm()
		s.say("S3 votes for the longer log. S1 leads, and overwrites y=7, although a client was told that it was safe.")
		return
	}
	s.say("S3 refuses. Logs are compared by the term of their last entry first, and only then by length.")

	s.elect(3)
	s.commit(3, "y", "8")
	s.settle(1, 3)
	s.say("Only S3 can win, and it has y=7. Every leader holds all that was ever committed.")
}

// disruption is told with and without pre-vote.
func disruption(s *script) {
	leader := s.newLeader(1, 2, 3, 4, 5)
	s.commit(leader, "x", "1")
	s.settle(1, 2, 3, 4, 5)
	outsider := leader%5 + 1
	term, head, stray, rest := s.server(leader).Term, s.Name(leader), s.Name(outsider), s.running(outsider)
	s.say("%s leads term %d, and all is well.", head, term)

	s.partition(rest, []int{outsider})
	s.commit(leader, "x", "2")
	for range 3 {
		s.until("the requests of "+stray+" to be lost", func() bool { return !s.asksForVotes(outsider) })
		s.until(stray+" to time out", func() bool { return s.asksForVotes(outsider) })
	}
	s.calm()
	if s.server(outsider).Term == term {
		s.say("%s is cut off and times out again and again. But first it asks whether it could win. Nobody answers, so its term stays %d.", stray, term)
		s.heal()
		s.each(scene.Timeout, outsider)
		s.within(3*s.hop(), s.refusing)
		s.say("The network heals, and %s asks again. But servers that still hear their leader help no rival.", stray)

		s.settle(1, 2, 3, 4, 5)
		s.say("So %s still leads term %d, and %s just catches up. No client noticed a thing.", s.frame.Leader().Name, s.frame.Leader().Term, stray)
		return
	}
	if s.PreVote {
		s.giveUp("it has no pre-vote, so the term of %s rose as before", stray)
	}
	s.say("%s is cut off and times out again and again. It cannot win, but each try raises its term, now %d.", stray, s.server(outsider).Term)

	s.heal()
	s.until(head+" to step down", func() bool { return !s.leads(leader) })
	s.say("The network heals. %s meets the higher term and must step down, though nothing was wrong with it.", head)

	s.write(leader, "x", "3")
	leader = s.newLeader(1, 2, 3, 4, 5)
	s.say("Clients are turned away until %s wins term %d. That pause was for nothing, and pre-vote spares us it.",
		s.Name(leader), s.server(leader).Term)
}

func (s *script) asksForVotes(id int) bool {
	return slices.ContainsFunc(s.frame.Messages, func(m scene.Message) bool {
		return m.From == id && !m.Reply && (m.Kind == scene.VoteKind || m.Kind == scene.PreVoteKind)
	})
}
