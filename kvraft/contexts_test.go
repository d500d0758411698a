package kvraft_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvraft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/simtest"
)

func TestContexts(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "EveryKind", Seeds: 1, Run: everyKind},
		{Name: "HonestTimeouts", Seeds: 3, Run: honestTimeouts},
	}...)
}

func TestAdmin(t *testing.T) {
	simtest.Run(t, []simtest.Scenario{
		{Name: "Orders", Seeds: 1, Run: orders},
		{Name: "OldOrderReturns", Seeds: 1, Run: oldOrderReturns},
	}...)
}

// A program is a client that calls its clerk under contexts, outside the history.
type program struct {
	*harness.Machine
	clerk any
}

func (c *cluster) newProgram() *program {
	p := &program{Machine: c.AddClient("P0")}
	p.clerk, _ = harness.Call(p.Process, "MakeClerk", func() any {
		defer p.Process.Publish()
		return c.makeClerk(p.Process)
	})
	return p
}

// within calls f with a context that ends after limit. f must return by then.
func (p *program) within(limit time.Duration, what string, f func(context.Context) error) error {
	const grace = 200 * time.Millisecond
	began := sim.Now()
	err, _ := harness.Call(p.Process, what, func() error {
		defer p.Process.Publish() // this call comes before the next
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		return f(ctx)
	})
	sim.Logf("%s returns the error %v", what, err)
	if took := sim.Now() - began; took > limit+grace {
		sim.Fail("Responsiveness", "%s took %v under a context that ended after %v.", what, took, limit)
	}
	return err
}

func (p *program) do(limit time.Duration, op kvapi.Op) (result kvapi.Result, err error) {
	err = p.within(limit, fmt.Sprintf("Do of %v %.20q", op.Kind, op.Key), func(ctx context.Context) (err error) {
		result, err = p.clerk.(kvapi.Doer).Do(ctx, op)
		return err
	})
	return result, err
}

// ample is a limit for what must succeed.
const ample = harness.Budget - time.Second

func needContexts() {
	servicesim.Need[kvapi.Doer](new(kvraft.Clerk), "the Clerk needs Do, as in kvapi.Doer")
}

// Each kind of operation has its result, and each limit its error.
func everyKind() {
	needContexts()
	p := newCluster(3, smallLog).newProgram()
	largest := strings.Repeat("v", kvapi.MaxValueSize)
	a1, a2 := kvapi.Pair{Key: "a1", Value: "xy"}, kvapi.Pair{Key: "a2", Value: "z"}
	for _, step := range []struct {
		op   kvapi.Op
		want kvapi.Result
		err  error
	}{
		{op: kvapi.Op{Kind: kvapi.Get, Key: "a1"}},
		{op: kvapi.Op{Kind: kvapi.Put, Key: "a1", Value: "x"}},
		{op: kvapi.Op{Kind: kvapi.Append, Key: "a1", Value: "y"}},
		{op: kvapi.Op{Kind: kvapi.CompareAndSwap, Key: "a2", Value: "z"}, want: kvapi.Result{OK: true}},
		{op: kvapi.Op{Kind: kvapi.Put, Key: "b"}},
		{op: kvapi.Op{Kind: kvapi.Get, Key: "b"}, want: kvapi.Result{OK: true}},
		{op: kvapi.Op{Kind: kvapi.List, Key: "a"}, want: kvapi.Result{Pairs: []kvapi.Pair{a1, a2}}},
		{op: kvapi.Op{Kind: kvapi.List, Key: "a", PageSize: 1}, want: kvapi.Result{Pairs: []kvapi.Pair{a1}, Next: "a2"}},
		{op: kvapi.Op{Kind: kvapi.List, Key: "a", Start: "a2", PageSize: 1}, want: kvapi.Result{Pairs: []kvapi.Pair{a2}}},
		{op: kvapi.Op{Kind: kvapi.Delete, Key: "b"}, want: kvapi.Result{OK: true}},
		{op: kvapi.Op{Key: "a1"}, err: kvapi.ErrBadOp},
		{op: kvapi.Op{Kind: kvapi.Put, Key: largest[:kvapi.MaxKeySize+1]}, err: kvapi.ErrTooLarge},
		{op: kvapi.Op{Kind: kvapi.Append, Key: "a1", Value: largest}, err: kvapi.ErrTooLarge},
		{op: kvapi.Op{Kind: kvapi.Get, Key: "a1"}, want: kvapi.Result{Value: "xy", OK: true}},
	} {
		if got, err := p.do(ample, step.op); !errors.Is(err, step.err) || !reflect.DeepEqual(got, step.want) {
			sim.Fail("Own Result", "Do of %v %.20q returned %+.20v and the error %v; want %+v and %v.",
				step.op.Kind, step.op.Key, got, err, step.want, step.err)
		}
	}
}

// Writes time out in a storm, each on a key of its own. One that succeeded must be
// there in the end, and one that failed must not, unless its error said "maybe".
func honestTimeouts() {
	needContexts()
	c := newCluster(3, noSnapshots)
	p := c.newProgram()
	c.Partition()
	c.Restart(c.Servers...)
	if _, err := p.do(time.Second, kvapi.Op{Kind: kvapi.Put, Key: "refused"}); errors.Is(err, kvapi.ErrMaybe) {
		sim.Fail("Honest Errors", "Do failed with ErrMaybe, though no server led and every one answered.")
	}
	c.Heal()
	c.group.Leader()

	c.StartStorm(harness.Holds|harness.Crashes|harness.Pauses, harness.Partitions) // ErrMaybe assumes no duplicates
	var errs []error
	for random := range sim.NewSeries(sim.Operations).Take(40) {
		sim.Sleep(random.Between(0, 100*time.Millisecond))
		limit := random.Between(0, sim.Pick(random, 4*time.Millisecond, 500*time.Millisecond))
		_, err := p.do(limit, kvapi.Op{Kind: kvapi.Put, Key: fmt.Sprint(len(errs))})
		errs = append(errs, err)
	}
	c.Calm()
	sim.Sleep(3 * time.Second)
	for i, failure := range errs {
		got, err := p.do(ample, kvapi.Op{Kind: kvapi.Get, Key: fmt.Sprint(i)})
		switch {
		case err != nil:
			c.FailProgress("Do of a Get to succeed")
		case failure != nil && !errors.Is(failure, context.DeadlineExceeded):
			sim.Fail("Honest Errors", "Do of a Put failed with %q, which does not wrap the context's error.", failure)
		case got.OK != (failure == nil) && !errors.Is(failure, kvapi.ErrMaybe):
			sim.Fail("Honest Errors", "Do of a Put of %q returned the error %v, but in the end Get says OK: %t.", fmt.Sprint(i), failure, got.OK)
		}
	}
}

func newAdministeredCluster() (*cluster, *program) {
	servicesim.Need[kvapi.Admin](new(kvraft.Clerk), "the Clerk needs ChangeMembers and TransferLeadership, as in kvapi.Admin")
	c := newGrowingCluster()
	c.Observer().Put("a")
	return c, c.newProgram()
}

func (p *program) expect(want error, what string, order func(context.Context, kvapi.Admin) error) {
	if err := p.within(ample, what, func(ctx context.Context) error { return order(ctx, p.clerk.(kvapi.Admin)) }); !errors.Is(err, want) {
		sim.Fail("Own Result", "%s returned the error %v; want %v.", what, err, want)
	}
}

func (p *program) changeMembers(add, remove []int, want error) {
	p.expect(want, fmt.Sprintf("ChangeMembers(%v, %v)", add, remove), func(ctx context.Context, admin kvapi.Admin) error {
		return admin.ChangeMembers(ctx, add, remove)
	})
}

func (p *program) transfer(target int, want error) {
	p.expect(want, fmt.Sprintf("TransferLeadership(%d)", target), func(ctx context.Context, admin kvapi.Admin) error {
		return admin.TransferLeadership(ctx, target)
	})
}

func (c *cluster) expectVoters(want ...int) {
	c.Observer().Put("a")
	sim.Sleep(time.Second)
	if got := c.settledVoters(); got != raftapi.SetOf(want...) {
		sim.Fail("Own Result", "The leader's settled voters are %v; the orders that succeeded make them %v.%s", got, want, c.Describe())
	}
}

// Each order is carried out, or refused for its reason.
func orders() {
	c, p := newAdministeredCluster()
	p.changeMembers([]int{3, 4}, []int{0}, nil)
	p.changeMembers([]int{3}, []int{0}, nil)
	p.changeMembers([]int{9}, nil, raftapi.ErrUnknownServer)
	p.changeMembers(nil, []int{1, 2, 3, 4}, raftapi.ErrNoVoters)
	c.expectVoters(1, 2, 3, 4)

	p.transfer(0, raftapi.ErrNotVoter)
	p.transfer(4, nil)
	if sim.Sleep(100 * time.Millisecond); c.group.NewestLeader() != c.Servers[4] {
		sim.Fail("Own Result", "TransferLeadership(4) succeeded, but S4 does not lead.%s", c.Describe())
	}
	c.Crash(c.Servers[1])
	p.transfer(1, kvapi.ErrGaveUp)
	c.Finish()
}

// A copy of the order that added a server arrives after it has been removed again.
func oldOrderReturns() {
	c, p := newAdministeredCluster()
	copies := c.CopyRequests(p.Machine, c.group.Leader(c.Servers[:3]...))
	p.changeMembers([]int{3}, nil, nil)
	copies.Stop()
	p.changeMembers(nil, []int{3}, nil)
	c.Release(copies)
	c.expectVoters(0, 1, 2)
}
