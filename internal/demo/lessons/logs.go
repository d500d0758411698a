package lessons

import (
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

func replication(s *script) {
	s.elect(1)
	s.say("S1 is elected. Every log is empty, and so is every server's copy of the store.")

	s.write(1, "x", "1")
	s.until("the entry to be sent", func() bool { return s.inFlight(scene.EntriesKind, false) })
	s.say("A client writes x=1. The leader adds an entry to its log and sends it on. The client has to wait.")

	s.copied(1, 2, 3, 4, 5)
	s.say("The followers save the entry and reply. It is not committed yet: the leader does not know that they have it.")

	s.answer()
	s.say("A majority has replied, so the entry is committed. The leader applies it to its store and answers the client.")

	s.settle(2, 3, 4, 5)
	s.say("The leader's next message says how far the log is committed, and the followers apply the entry too.")

	s.each(scene.Crash, 4)
	s.commit(1, "y", "2")
	s.commit(1, "x", "3")
	s.settle(1, 2, 3, 5)
	s.say("S4 crashes and misses two writes. The leader does not wait for it: a majority is enough.")

	s.each(scene.Restart, 4)
	s.settle(4)
	s.say("S4 restarts. The leader finds where their logs agree and sends the rest. Same log, same order, same store.")
}

func minority(s *script) {
	s.elect(1)
	s.commit(1, "x", "1")
	s.settle(1, 2, 3, 4, 5)
	s.say("S1 leads, and all five servers have committed x=1.")

	s.partition([]int{1, 2}, []int{3, 4, 5})
	s.write(1, "x", "2")
	s.copied(1, 2)
	s.wait(2 * s.hop())
	s.say("The network splits. S1 takes x=2 and copies it to S2, but two of five cannot commit. The client waits.")

	leader := s.newLeader(3, 4, 5)
	s.say("The other three hear no leader, and elect %s. Now there are two leaders, but in different terms.", s.Name(leader))

	s.commit(leader, "x", "3")
	s.settle(3, 4, 5)
	s.say("%s has a majority, so it commits x=3 at the very index where S1 holds x=2.", s.Name(leader))

	s.heal()
	s.until("S1 to step down", func() bool { return !s.leads(1) })
	s.say("The network heals. S1 meets the higher term and steps down.")

	s.settle(1, 2)
	s.say("The new leader overwrites x=2. No promise is broken: that entry was never committed, and its client never heard yes.")
}

func failures(s *script) {
	s.elect(1)
	s.commit(1, "x", "1")
	s.settle(1, 2, 3, 4, 5)
	s.say("Five servers. Every decision needs three of them.")

	s.each(scene.Crash, 1, 2)
	leader := s.newLeader(3, 4, 5)
	s.say("Two crash, the leader among them. The three that are left are a majority, and elect %s.", s.Name(leader))

	s.commit(leader, "x", "2")
	s.settle(3, 4, 5)
	s.say("They commit x=2, so the service is still there.")

	third := append(s.running(leader), 1)[0]
	s.each(scene.Crash, third)
	s.write(leader, "x", "3")
	s.wait(350)
	s.say("A third crashes. x=3 reaches only two servers, so its client waits. Raft would rather stop than risk a wrong answer.")

	s.each(scene.Restart, 1)
	s.answer()
	s.settle(s.running()...)
	s.say("S1 restarts and catches up. That makes three copies: x=3 is committed, and nothing was lost.")
}

// figure8 follows the paper's figure, terms and all.
func figure8(s *script) {
	s.elect(2)
	s.commit(2, "x", "1")
	s.settle(1, 2, 3, 4, 5)
	s.elect(1)
	s.say("Is an entry safe once a majority has it? Not always. We begin with S1 as the leader of term %d.", s.server(1).Term)

	s.freeze(2, 3, 4, 5)
	s.partition([]int{1, 2}, []int{3, 4, 5})
	s.write(1, "x", "2")
	s.copied(1, 2)
	index := s.server(1).LastIndex()
	s.say("(a) S1 puts x=2 at index %d, and copies it only to S2.", index)

	s.each(scene.Crash, 1)
	s.win(5)
	s.partition([]int{1, 2, 3, 4}, []int{5})
	s.write(5, "x", "3")
	s.wait(s.hop())
	s.say("(b) S1 crashes. S5 wins term %d with the votes of S3 and S4, and takes x=3, which it copies to nobody.", s.server(5).Term)

	s.each(scene.Crash, 5)
	s.each(scene.Restart, 1)
	s.partition([]int{1, 2, 3}, []int{4, 5})
	s.win(1)
	s.thaw(2, 3)
	s.copied(1, 3)
	s.wait(2 * s.hop())
	if s.server(1).LastIndex() > index {
		s.giveUp("its leaders begin a term with an entry of their own, which is case (e): S5 can no longer win")
	}
	s.say("(c) S5 crashes. S1 returns, wins term %d and copies x=2 to S3. Now a majority has it.", s.server(1).Term)

	s.freeze(2, 3)
	s.partition([]int{1}, []int{2, 3, 4, 5})
	s.write(1, "z", "4")
	s.wait(s.hop())
	early := s.server(1).Log.Commit >= index
	if early {
		s.say("S1 is cut off, so its own entry goes nowhere. But it counts three copies of x=2, commits it and applies it.")
	} else {
		s.say("S1 is cut off, so its own entry goes nowhere. It knows of three copies of x=2, and yet it does not commit it.")
	}

	s.each(scene.Crash, 1)
	s.each(scene.Restart, 5)
	s.heal()
	s.elect(5)
	if !s.within(patience/10, s.haveLast(5, 2, 3, 4)) { // some leaders repair logs only when they have news
		s.write(5, "y", "0")
		s.copied(5, 2, 3, 4)
	}
	if early {
		s.write(5, "y", "1")
		s.within(patience/10, s.unsafe)
		s.calm()
		s.say("(d) S1 crashes, S5 wins, and x=3 replaces x=2. A committed entry is gone, and the servers have applied different ones.")
		return
	}
	s.calm()
	s.say("(d) Here is why. S1 crashes, and S5 can still win, as its last entry is newer. It overwrites x=2 on that majority.")

	s.commit(5, "y", "1")
	s.settle(2, 3, 4, 5)
	s.say("So a leader counts copies only for entries of its own term. Once y=1 is committed, so is all that comes before it.")
}

func catchUp(s *script) {
	s.elect(1)
	s.commit(1, "x", "1")
	s.settle(1, 2, 3)
	s.each(scene.Crash, 3)
	s.say("S1 leads, and S3 crashes after the first write.")

	for _, write := range [][2]string{{"y", "2"}, {"x", "3"}, {"y", "4"}, {"x", "5"}} {
		s.commit(1, write[0], write[1])
	}
	s.settle(1, 2)
	s.say("The others go on. The log grows with every write, but the store is still just two values.")

	s.each(scene.Snapshot, 1, 2)
	s.until("a log to be compacted", func() bool { return s.server(1).Compacted > 0 })
	s.commit(1, "z", "6")
	s.settle(1, 2)
	s.say("S1 and S2 save their stores as snapshots, and throw away the entries up to index %d.", s.server(1).Compacted)

	s.each(scene.Restart, 3)
	s.until("a snapshot to be sent", func() bool { return s.inFlight(scene.SnapshotKind, false) })
	s.say("S3 restarts, and needs entries that no longer exist. So the leader sends its snapshot.")

	s.until("S3 to install it", func() bool { return s.server(3).Log.Applied >= s.server(1).Compacted })
	s.say("S3 replaces its log and its store with the snapshot, in one step.")

	s.settle(3)
	s.say("What came after the snapshot follows as ordinary entries.")
}

func jointConsensus(s *script) {
	if slices.Contains(s.frame.Lacks, scene.Members) {
		s.giveUp("it has no ChangeMembership yet")
	}
	s.elect(1)
	s.commit(1, "x", "1")
	s.settle(1, 2, 3)
	s.say("We want to replace S2 and S3 with S4 and S5. If each server switched when it liked, old and new could both find a majority.")

	s.do(scene.Action{Do: scene.Members, Voters: []int{1, 4, 5}})
	s.until("the joint configuration", func() bool { return s.frame.Config.Joint })
	s.partition([]int{1, 2, 3}, []int{4, 5})
	s.freeze(4, 5)
	s.wait(2 * s.hop())
	s.calm()
	s.say("S4 and S5 first catch up without a vote. Then S1 adds a joint configuration, and just then we cut them off.")

	s.write(1, "x", "2")
	s.copied(1, 2, 3)
	s.wait(3 * s.hop())
	s.calm()
	s.say("Every decision now needs a majority of the old set and one of the new. All three old servers have x=2, and that is not enough.")

	s.heal()
	s.thaw()
	s.answer()
	s.say("The network heals, and both majorities commit the joint entry. Only now does S1 add the new configuration on its own.")

	s.until("the old servers to leave", func() bool { return len(s.frame.Servers) == 3 })
	s.commit(1, "x", "3")
	s.settle(1, 4, 5)
	s.say("Once that is committed, S2 and S3 can be switched off. At no moment could two leaders have been elected.")
}

func staleRead(s *script) {
	s.elect(1)
	s.commit(1, "x", "1")
	s.settle(1, 2, 3, 4, 5)
	s.say("S1 leads, and x is 1. A read changes nothing, so why not let the leader answer from its own store?")

	s.partition([]int{1, 2}, []int{3, 4, 5})
	leader := s.newLeader(3, 4, 5)
	s.commit(leader, "x", "2")
	s.settle(3, 4, 5)
	s.say("The network splits, and %s commits x=2. S1 knows nothing of it, and still believes that it leads.", s.Name(leader))

	s.do(scene.Action{Do: scene.Read, Server: 1, Key: "x"})
	s.wait(200)
	s.say("A safe read at S1 first asks a majority whether S1 still leads. It gets no answer, which is better than a wrong one.")

	s.do(scene.Action{Do: scene.Peek, Server: 1, Key: "x"})
	s.say("Now we skip that check. S1 answers x=%s, after the write of x=2 has finished. The history is no longer linearizable.", s.answer())

	s.do(scene.Action{Do: scene.Read, Server: leader, Key: "x"})
	s.say("A safe read at %s costs one round of messages, and returns x=%s.", s.Name(leader), s.answer())
}
