package kvraft

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/rsm"
)

// An administrator surveys the leader, gives it an order, and surveys again until
// it sees the outcome. An order names the survey that it rests on, and counts only
// if nothing has happened since. So a copy that arrives late undoes nothing.

const (
	surveyInterval = 20 * time.Millisecond
	// transferTime is how long a leader can take to hand over, or to give that up.
	transferTime = 3 * time.Second
)

// An Epoch is a stretch of one leader's term in which it took no order.
type Epoch struct{ Term, Orders int }

// A Survey is the state of affairs on a leader that a quorum has just confirmed.
type Survey struct {
	Epoch
	Leader  int
	Voters  raftapi.Set
	Settled bool // no change of the voters is under way
}

// An Order asks a leader for other voters or, if Voters is nil, to hand over.
type Order struct {
	Epoch
	Voters []int
	Heir   int
}

type orders struct {
	mu    sync.Mutex
	taken int
}

var errOutOfDate = errors.New("the order rests on an old survey")

// refusals lets an error travel as its place here. Any other counts as the last.
var refusals = []error{
	nil, errors.ErrUnsupported, raftapi.ErrNoVoters, raftapi.ErrUnknownServer, raftapi.ErrNotVoter, errOutOfDate,
}

// Survey handles an administrator's question.
func (kv *KVServer) Survey(_ bool, reply *rsm.Reply[Survey]) {
	term, _ := kv.rf.GetState()
	err := kv.rsm.Read(func() {})

	kv.orders.mu.Lock()
	defer kv.orders.mu.Unlock()
	survey := Survey{Epoch: Epoch{term, kv.orders.taken}, Leader: kv.me, Settled: true}
	if membership, ok := any(kv.rf).(raftapi.Membership); ok {
		config, committed := membership.Configuration()
		survey.Voters, survey.Settled = config.Voters, committed && !config.Changing()
	}
	if now, leads := kv.rf.GetState(); now != term || !leads {
		err = rsm.ErrNotLeader
	}
	reply.Set(kv.rf, survey, err)
}

// Obey handles an order. Its result is an index into refusals.
func (kv *KVServer) Obey(order *Order, reply *rsm.Reply[int]) {
	refusal := kv.obey(order)
	code := slices.IndexFunc(refusals, func(known error) bool { return errors.Is(refusal, known) })
	if code < 0 {
		code = len(refusals) - 1
	}
	reply.Set(kv.rf, code, nil)
}

func (kv *KVServer) obey(order *Order) error {
	kv.orders.mu.Lock()
	defer kv.orders.mu.Unlock()
	if term, leads := kv.rf.GetState(); !leads || order.Epoch != (Epoch{term, kv.orders.taken}) {
		return errOutOfDate
	}
	kv.orders.taken++
	if membership, ok := any(kv.rf).(raftapi.Membership); ok && order.Voters != nil {
		return membership.ChangeMembership(order.Voters)
	}
	if transferrer, ok := any(kv.rf).(raftapi.Transferrer); ok && order.Voters == nil {
		return transferrer.TransferLeadership(order.Heir)
	}
	return errors.ErrUnsupported
}

// ChangeMembers makes the servers in add voters, and retires those in remove. See
// kvapi.Admin.
//
//raftlab:later TestAdmin Ask the leader for its voters, order the change, and ask until it is over.
//raftlab:later TestAdmin An order that arrives late must do nothing.
func (ck *Clerk) ChangeMembers(ctx context.Context, add, remove []int) error {
	if slices.ContainsFunc(slices.Concat(add, remove), func(id int) bool { return id < 0 || id >= raftapi.MaxServers }) {
		return raftapi.ErrUnknownServer
	}
	return ck.administer(ctx, func(s Survey) (*Order, error) {
		switch voters := (s.Voters | raftapi.SetOf(add...)) &^ raftapi.SetOf(remove...); {
		case s.Voters == 0:
			return nil, errors.ErrUnsupported
		case voters == 0:
			return nil, raftapi.ErrNoVoters
		case voters == s.Voters:
			return nil, nil
		default:
			return &Order{Voters: voters.IDs()}, nil
		}
	})
}

// TransferLeadership makes target the leader. See kvapi.Admin.
//
//raftlab:later TestAdmin Likewise.
func (ck *Clerk) TransferLeadership(ctx context.Context, target int) error {
	return ck.administer(ctx, func(s Survey) (*Order, error) {
		if s.Leader == target {
			return nil, nil
		}
		return &Order{Heir: target}, nil
	})
}

// administer gives the orders that plan asks for, until it asks for none.
func (ck *Clerk) administer(ctx context.Context, plan func(Survey) (*Order, error)) error {
	if err := ck.takeTurn(ctx); err != nil {
		return err
	}
	defer ck.endTurn()
	acceptedIn, acceptedAt := 0, time.Time{} // the term and time of the last order that was taken
	for ; ; time.Sleep(surveyInterval) {
		survey, err := ask[Survey](ctx, ck, "KVServer.Survey", true)
		if err != nil {
			return err
		}
		if !survey.Settled {
			continue
		}
		order, err := plan(survey)
		if order == nil {
			return err
		}
		if survey.Term == acceptedIn {
			if order.Voters == nil && time.Since(acceptedAt) < transferTime {
				continue
			}
			return kvapi.ErrGaveUp
		}
		order.Epoch = survey.Epoch
		code, err := ask[int](ctx, ck, "KVServer.Obey", order)
		switch refusal := refusals[code]; {
		case err != nil:
			return err
		case refusal == nil:
			acceptedIn, acceptedAt = survey.Term, time.Now()
		case !errors.Is(refusal, errOutOfDate):
			return refusal
		}
	}
}
