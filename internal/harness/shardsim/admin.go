package shardsim

import (
	"slices"
	"time"

	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/labgob"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

// The types of the controller's clients.
type (
	AdminClerk     = servicesim.Clerk[models.ControllerInput, models.Config]
	AdminOperation = servicesim.Operation[models.ControllerInput, models.Config]
)

// A ControllerClerk is a solution's. C is its Config, to which it may add fields.
type ControllerClerk[C any] interface {
	Join(groups map[int][]string)
	Leave(gids []int)
	Move(shard, gid int)
	Query(num int) C
}

// ClerkOf runs operations through the methods of a solution's clerk. That shares no
// memory with the history, so it may keep or modify what it is given and returns.
func ClerkOf[C any](clerk ControllerClerk[C]) AdminClerk {
	return func(in models.ControllerInput) (out models.Config, known bool) {
		switch in.Call {
		case models.Join:
			clerk.Join(copyAs[map[int][]string](in.Groups))
		case models.Leave:
			clerk.Leave(slices.Clone(in.Gids))
		case models.Move:
			clerk.Move(in.Shard, in.Gid)
		case models.Query:
			out = copyAs[models.Config](clerk.Query(in.Num))
		}
		return out, true
	}
}

// copyAs makes a deep copy, matching fields by name.
func copyAs[T any](value any) (copied T) {
	encoded, err := labgob.Append(nil, value)
	if err == nil {
		err = labgob.Unmarshal(encoded, &copied)
	}
	if err != nil {
		panic("a Config must keep the fields that the skeleton gives it: " + err.Error())
	}
	return copied
}

// An Admin is a client with the controller's calls as methods. Each waits for its
// call, within the budget.
type Admin struct {
	*servicesim.Client[models.ControllerInput, models.Config]
	controller *Controller
}

// NewAdmin starts one, which can reach every server.
func (ctl *Controller) NewAdmin() *Admin { return &Admin{ctl.Admins.Add(), ctl} }

// Observer returns a client for the scenario's own calls.
func (ctl *Controller) Observer() *Admin {
	if ctl.observer == nil {
		ctl.observer = ctl.NewAdmin()
	}
	return ctl.observer
}

// JoinCall returns a Join of groups that are not members.
func (ctl *Controller) JoinCall(gids ...int) models.ControllerInput {
	groups := map[int][]string{}
	for _, gid := range gids {
		groups[gid] = ctl.serversOf(gid)
	}
	return models.ControllerInput{Call: models.Join, Groups: groups}
}

// LeaveCall returns a Leave of groups that are members.
func LeaveCall(gids ...int) models.ControllerInput {
	return models.ControllerInput{Call: models.Leave, Gids: gids}
}

// MoveCall returns a Move to a group that is a member.
func MoveCall(shard, gid int) models.ControllerInput {
	return models.ControllerInput{Call: models.Move, Shard: shard, Gid: gid}
}

// QueryCall returns a Query.
func QueryCall(num int) models.ControllerInput {
	return models.ControllerInput{Call: models.Query, Num: num}
}

// Join adds groups in one call.
func (a *Admin) Join(gids ...int) { a.Do(a.controller.JoinCall(gids...)) }

// Leave removes groups in one call.
func (a *Admin) Leave(gids ...int) { a.Do(LeaveCall(gids...)) }

// Move gives a shard to a group.
func (a *Admin) Move(shard, gid int) { a.Do(MoveCall(shard, gid)) }

// Query returns a configuration.
func (a *Admin) Query(num int) models.Config { return a.Do(QueryCall(num)) }

// LoseReply has the admin begin a call that makes a configuration, and returns once
// it has. The admin has heard nothing, and reaches nobody until Reach or Heal.
func (a *Admin) LoseReply(change models.ControllerInput) {
	before := a.Query(-1).Num // which also lets the clerk find the leader
	a.BeginUnheard(change, func() bool { return a.controller.Observer().Query(-1).Num > before })
}

// StartWork starts new admins, which each make so many random calls over a span of
// time. Each has groups of its own, and so knows which of them are members.
func (ctl *Controller) StartWork(admins, calls int, span time.Duration) {
	const groupsEach = 4
	for range sim.Size(1, admins) {
		admin := ctl.NewAdmin()
		own := roster{controller: ctl}
		for i := range groupsEach {
			own.absent = append(own.absent, 100*(admin.Number+1)+i)
		}
		admin.Work(calls, span, func(random sim.Rand) models.ControllerInput {
			if random.Chance(0.4) {
				return QueryCall(sim.Pick(random, -1, -1, random.IntN(admins*calls)))
			}
			return own.randomChange(random)
		})
	}
}

// A roster is groups that one admin alone moves in and out.
type roster struct {
	controller      *Controller
	members, absent []int
	fewest          int // members that must stay
}

func (r *roster) randomChange(random sim.Rand) models.ControllerInput {
	// transfer moves one or two of from to another list, and returns them.
	transfer := func(from, to *[]int, most int) []int {
		shuffled, n := sim.Shuffled(random, *from), min(most, sim.Pick(random, 1, 1, 2))
		*from, *to = shuffled[n:], append(*to, shuffled[:n]...)
		return shuffled[:n:n]
	}
	switch kind := random.IntN(3); {
	case len(r.members) == 0, kind == 0 && len(r.absent) > 0:
		return r.controller.JoinCall(transfer(&r.absent, &r.members, len(r.absent))...)
	case kind == 1 && len(r.members) > r.fewest:
		return LeaveCall(transfer(&r.members, &r.absent, len(r.members)-r.fewest)...)
	default:
		return MoveCall(random.IntN(models.NShards), sim.Pick(random, r.members...))
	}
}
