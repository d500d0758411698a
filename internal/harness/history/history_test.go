package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/history"
	models "github.com/raftlab/raftlab/porcupine-models"
)

// A store records calls that all happen in one instant, as they can in virtual time.
type store struct {
	*history.Recorder[models.StoreInput, models.StoreOutput]
}

func newStore() store {
	return store{history.NewRecorder[models.StoreInput, models.StoreOutput](func() time.Duration { return time.Second })}
}

func (s store) begin(client int, call models.StoreCall, key, value string) (end func()) {
	returned := s.Begin(client, models.StoreInput{Call: call, Key: key, Value: value})
	return func() { returned(models.StoreOutput{}) }
}

func (s store) get(client int, key, value string) {
	s.Begin(client, models.StoreInput{Call: models.Get, Key: key})(models.StoreOutput{Value: value})
}

func (s store) check(steps int) history.Result {
	return history.Check(models.Store, s.Operations(), steps)
}

func TestCallsInOneInstantKeepTheirOrder(t *testing.T) {
	s := newStore()
	s.begin(0, models.Put, "x", "new")()
	s.get(1, "x", "")
	if got := s.check(history.DefaultSteps).Verdict; got != history.NotLinearizable {
		t.Errorf("a stale read in the instant of the write is %s", got)
	}
}

func TestACallThatNeverReturnedMayHaveHappened(t *testing.T) {
	for _, seen := range []string{"", "new"} {
		s := newStore()
		s.begin(0, models.Put, "x", "new")
		s.get(1, "x", seen)
		if result := s.check(history.DefaultSteps); result.Verdict != history.Linearizable {
			t.Errorf("reading %q is %s:\n%s", seen, result.Verdict, result.Report)
		}
	}
}

// tangle adds twelve appends, of which no choice and no order is right.
func (s store) tangle(key string) {
	for client := range 12 {
		s.begin(client, models.Append, key, fmt.Sprint(client))
	}
	s.get(12, key, "nonsense")
}

func TestASearchThatRunsOutOfStepsIsNoPass(t *testing.T) {
	s := newStore()
	s.tangle("x")
	s.get(0, "y", "")
	if result := s.check(1000); result.Verdict != history.Undecided || result.Steps != 1000 || result.Report == "" {
		t.Errorf("got %+v, want it undecided after 1000 steps", result)
	}
	s.get(0, "y", "from nowhere")
	if got := s.check(1000).Verdict; got != history.NotLinearizable {
		t.Errorf("with a wrong read of another key it is %s", got)
	}
}

func TestReportNamesTheFewOperationsThatConflict(t *testing.T) {
	s := newStore()
	for i := range 50 {
		s.begin(0, models.Put, "x", fmt.Sprint(i))()
		s.get(1, "other", "")
	}
	s.get(1, "x", "49")
	end := s.begin(0, models.Put, "x", "new")
	s.get(1, "x", "49")
	s.get(1, "x", "new")
	s.get(2, "x", "49")
	end()
	s.get(2, "x", "nonsense")

	const want = `No order of the operations, each taking effect between its call and its return, explains
    C2 Get("x") -> "49", from 1.000s to 1.000s
The order that gets furthest is
    46 earlier operations, which leave {"x": "45"}
    C0 Put("x", "46"), from 1.000s to 1.000s
    C0 Put("x", "47"), from 1.000s to 1.000s
    C0 Put("x", "48"), from 1.000s to 1.000s
    C0 Put("x", "49"), from 1.000s to 1.000s
    C0 Put("x", "new"), called at 1.000s and still open
    C1 Get("x") -> "new", from 1.000s to 1.000s
and leaves {"x": "new"}.`
	result := s.check(history.DefaultSteps)
	if result.Report != want {
		t.Errorf("got\n%s\nwant\n%s", result.Report, want)
	}
	bars := result.View.Bars
	if len(bars) != 55 || len(result.View.Order) != 54 || !bars[54].Conflicts || bars[52].Conflicts {
		t.Errorf("the view has %d bars, %d of them ordered, and ends with %#v", len(bars), len(result.View.Order), bars[len(bars)-3:])
	}
}

func TestDrawOrdersAllOfALegalHistory(t *testing.T) {
	s := newStore()
	end := s.begin(0, models.Put, "x", "new")
	s.get(1, "x", "")
	end()
	views := history.Draw(models.Store, s.Operations(), history.DefaultSteps)
	if got, want := fmt.Sprint(views[0].Order), `[{1 {}} {0 {"x": "new"}}]`; len(views) != 1 || got != want {
		t.Errorf("got %d views, the first in the order %s, want %s", len(views), got, want)
	}
}
