package stage

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
)

// farewell is how long a removed server runs on, so that its last messages are seen.
const farewell = 200 * time.Millisecond

// inCharge returns the leader, if it has the method that a verb needs.
func (st *stage) inCharge(verb scene.Verb, method string) (*server, error) {
	if slices.Contains(st.lacks, verb) {
		return nil, fmt.Errorf("this Raft has no %s yet", method)
	}
	if leader := st.leader(); leader != nil {
		return leader, nil
	}
	return nil, errors.New("only a leader can do that, and there is none")
}

func (st *stage) changeMembers(voters []int) error {
	leader, err := st.inCharge(scene.Members, "ChangeMembership")
	if err != nil {
		return err
	}
	ids := make([]int, len(voters))
	for i, id := range voters {
		ids[i] = id - 1
	}
	l := leader.life
	l.call(func() { err = l.raft.(raftapi.Membership).ChangeMembership(ids) }, func() {
		if err != nil {
			st.announce("%v refuses the change: %v.", leader, cause(err))
			return
		}
		for _, id := range voters {
			if s := st.server(id); !s.shown {
				st.join(s, leader)
			}
		}
	})
	return nil
}

// join starts a new server on the leader's side of any partition.
func (st *stage) join(s, leader *server) {
	for _, other := range st.servers {
		up := other == leader || other == s || leader.Host.Reaches(other.Host)
		s.Host.SetLink(other.Host, up)
		other.Host.SetLink(s.Host, up)
	}
	s.start()
}

func (st *stage) transfer(target *server) error {
	leader, err := st.inCharge(scene.Transfer, "TransferLeadership")
	if err != nil {
		return err
	}
	if leader == target {
		return fmt.Errorf("%v leads already", target)
	}
	l := leader.life
	l.call(func() { err = l.raft.(raftapi.Transferrer).TransferLeadership(target.ID) }, func() {
		if err != nil {
			st.announce("%v refuses to hand over: %v.", leader, cause(err))
		} else {
			st.announce("%v begins to hand over to %v.", leader, target)
		}
	})
	return nil
}

// cause leaves out an error's details, which number the servers from 0.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// sawConfig is told of the newest leader's configuration.
func (st *stage) sawConfig(leader *server, config raftapi.Configuration) {
	if st.configTerm = leader.term; config == st.config {
		return
	}
	st.config, st.stirred = config, true
	voters, next := st.Names(numbers(config.Voters)...), st.Names(numbers(config.Next)...)
	switch {
	case config.Joint:
		st.tell(major, "%v enters joint consensus: decisions need a majority of %s, and one of %s.", leader, voters, next)
	case config.Changing():
		st.tell(major, "%v lets %s catch up, without a vote.", leader, st.Names(numbers(config.Learners())...))
	default:
		st.tell(major, "%v now counts %s as the voters.", leader, voters)
	}
}

// retireSoon switches off the servers that a finished change has left out.
func (st *stage) retireSoon() {
	finished := st.config
	sim.After(farewell, func() {
		for _, s := range st.servers {
			if s.shown && !finished.Members().Has(s.ID) && !st.config.Members().Has(s.ID) {
				s.crash()
				s.shown = false
				st.tellOf(normal, s, "is", "are", " switched off, being no longer needed.")
			}
		}
	})
}
