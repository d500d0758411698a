package rsm_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestClients(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "FindsTheLeader", Seeds: 1, Run: findsTheLeader},
		{Name: "NoLeader", Seeds: 1, Run: noLeader},
	}...)
}

// A Puppet is a server with no Raft, which replies as the test says.
type Puppet struct {
	reply rsm.Reply[int]
	show  *puppetShow
}

// Ask is its only handler.
func (p *Puppet) Ask(_ string, reply *rsm.Reply[int]) {
	quietly(func() {
		p.show.asked++
		*reply = p.reply
	})
}

type puppetShow struct {
	*harness.Cluster
	puppets []*Puppet
	asked   int
	client  *harness.Process
	group   *rsm.Group
}

// withPuppets runs a scenario on a client of five puppets.
func withPuppets(scenario func(*puppetShow)) {
	s := &puppetShow{Cluster: harness.NewCluster()}
	for id := range 5 {
		puppet := &Puppet{show: s}
		s.puppets = append(s.puppets, puppet)
		s.Start(s.AddServer(fmt.Sprint("S", id), func(p *harness.Process) { p.Serve(nil, puppet) }))
	}
	s.client = s.AddClient("C0").Process
	s.group = rsm.NewGroup(s.client.Dial(s.Servers...))
	scenario(s)
}

// lead makes one puppet answer with its id, or none for -1. The others hint as told.
func (s *puppetShow) lead(leader int, hint func(id int) int) {
	for id, puppet := range s.puppets {
		if puppet.reply = (rsm.Reply[int]{Status: rsm.NotLeader, Leader: hint(id)}); id == leader {
			puppet.reply = rsm.Reply[int]{Status: rsm.OK, Result: id}
		}
	}
}

type search func(context.Context, *rsm.Group, string, any) (int, error)

// expect runs Try or Call for at most two seconds, and checks what comes of it.
func (s *puppetShow) expect(what string, search search, callBudget int, good func(result int, err error) bool, want string) {
	sim.Logf("%s", what)
	s.asked = 0
	var err error
	result, _ := harness.Call(s.client, what, func() (result int) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		result, err = search(ctx, s.group, "Puppet.Ask", "question")
		s.client.Publish() // this call comes before the next
		return result
	})
	if !good(result, err) {
		sim.Fail("Honest Errors", "%s returned %d and the error %v; want %s.", what, result, err, want)
	}
	if s.asked > callBudget {
		sim.Fail("Finding the Leader", "%s made %d calls; the budget is %d.", what, s.asked, callBudget)
	}
}

func (s *puppetShow) expectAnswer(what string, leader, callBudget int) {
	s.expect(what, rsm.Try[int], callBudget, func(result int, err error) bool { return result == leader && err == nil },
		fmt.Sprintf("%d, the leader's result", leader))
}

// One round finds the leader, whatever the hints are worth.
func findsTheLeader() {
	withPuppets(func(s *puppetShow) {
		for _, leader := range []int{3, 0, 4, 2, 0} {
			s.lead(leader, func(int) int { return leader })
			s.expectAnswer("Try, with good hints,", leader, 2)
			s.expectAnswer("Try, with the same leader as before,", leader, 1)
		}
		s.lead(3, func(int) int { return 3 })
		s.expectAnswer("Try, with good hints,", 3, 2)
		s.lead(0, func(id int) int { return map[int]int{3: 1, 1: 0}[id] })
		s.expectAnswer("Try, with a hint at a server that has a good hint,", 0, 3)
		for leader, hint := range []func(id int) int{
			func(int) int { return -1 }, func(id int) int { return id }, func(id int) int { return id ^ 1 }, func(int) int { return 99 },
		} {
			s.lead(4-leader, hint)
			s.expectAnswer("Try, with useless hints,", 4-leader, 5)
		}
		s.lead(4, func(int) int { return 1 })
		s.Crash(s.Servers[1])
		s.expectAnswer("Try, with hints at a server that is down,", 4, 4)
	})
}

// When no server says OK, the error tells whether one may have taken the request.
func noLeader() {
	withPuppets(func(s *puppetShow) {
		const roundsBudget = 200
		is := func(want, not error) func(int, error) bool {
			return func(_ int, err error) bool { return errors.Is(err, want) && !errors.Is(err, not) }
		}
		s.lead(-1, func(id int) int { return (id + 2) % 5 })
		s.expect("Try, refused by all,", rsm.Try[int], 5, is(rsm.ErrNotLeader, rsm.ErrUnknownOutcome), "ErrNotLeader")
		s.expect("Call, refused by all for 2 s,", rsm.Call[int], 5*roundsBudget, is(context.DeadlineExceeded, context.Canceled), "the context's")

		s.puppets[2].reply.Status = rsm.UnknownOutcome
		s.expect("Try, with one UnknownOutcome,", rsm.Try[int], 5, is(rsm.ErrUnknownOutcome, rsm.ErrNotLeader), "ErrUnknownOutcome")
		sim.After(time.Second, func() { s.puppets[2].reply.Status = rsm.NotLeader })
		s.expect("Call, with UnknownOutcome in its first rounds,", rsm.Call[int], 5*roundsBudget, func(_ int, err error) bool {
			return errors.Is(err, rsm.ErrUnknownOutcome) && errors.Is(err, context.DeadlineExceeded)
		}, "one that wraps both ErrUnknownOutcome and the context's")

		sim.After(time.Second, func() { s.lead(1, func(int) int { return -1 }) })
		s.expect("Call, with a leader after 1 s,", rsm.Call[int], 5*roundsBudget, func(result int, err error) bool {
			return result == 1 && err == nil
		}, "1, the leader's result")

		s.Cut(s.Servers[1], s.client.Machine)
		s.expect("Try, with the leader's reply lost,", rsm.Try[int], 5, is(rsm.ErrUnknownOutcome, rsm.ErrNotLeader), "ErrUnknownOutcome")
	})
}
