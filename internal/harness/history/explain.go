package history

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	models "github.com/raftlab/raftlab/porcupine-models"
)

const (
	readsTried = 24 // the latest ones, for whether the conflict needs them
	orderShown = 6
	stuckShown = 3
)

// A View is what it takes to draw one part of a history as porcupine does: a bar
// for each operation, and a line through those that have a legal order.
type View struct {
	Bars  []Bar // in order of call
	Order []Point
}

// A Bar is an operation.
type Bar struct {
	Client               int
	Text                 string
	Returned             bool
	Call, Return         int64
	CalledAt, ReturnedAt time.Duration
	// Conflicts marks the operations that the report names.
	Conflicts bool
}

// A Point is a step of the longest legal order.
type Point struct {
	Bar   int    // an index into Bars
	State string // after it
}

// Draw returns a view of each part of a history, linearizable or not.
func Draw[State, In, Out any](model models.Model[State, In, Out], history []models.Operation[In, Out], steps int) (views []*View) {
	c := checker[State, In, Out]{model, steps}
	for _, part := range c.parts(history) {
		views = append(views, c.draw(part))
	}
	return views
}

func (c checker[State, In, Out]) draw(part []models.Operation[In, Out]) *View {
	view := &View{}
	for _, op := range part {
		view.Bars = append(view.Bars, Bar{
			Client: op.Client, Text: c.model.DescribeOperation(op.Input, op.Output), Returned: op.Output != nil,
			Call: op.Call, Return: op.Return, CalledAt: op.CalledAt, ReturnedAt: op.ReturnedAt,
		})
	}
	state := c.model.Init()
	for _, i := range c.longestOrder(part) {
		state, _ = c.model.Step(state, part[i].Input, part[i].Output)
		view.Order = append(view.Order, Point{i, c.model.DescribeState(state)})
	}
	return view
}

// explain cuts a part that is not linearizable down to what conflicts. It only
// takes facts away, so the conflict that is left is in the whole part too.
func (c checker[State, In, Out]) explain(part []models.Operation[In, Out]) (report string, view *View) {
	part = c.shortestIllegalPrefix(part)
	report, named := c.draw(c.withoutNeedlessReads(part)).describe()
	view = c.draw(part)
	for i, bar := range view.Bars {
		view.Bars[i].Conflicts = slices.Contains(named, bar)
	}
	return report, view
}

func (c checker[State, In, Out]) illegal(part []models.Operation[In, Out]) bool {
	verdict, _ := c.search(part)
	return verdict == NotLinearizable
}

func (c checker[State, In, Out]) shortestIllegalPrefix(part []models.Operation[In, Out]) []models.Operation[In, Out] {
	var returns []int64
	for _, op := range part {
		if op.Output != nil {
			returns = append(returns, op.Return)
		}
	}
	slices.Sort(returns)
	asOf := func(i int) (prefix []models.Operation[In, Out]) {
		for _, op := range part {
			if op.Return > returns[i] {
				op.Output = nil
			}
			if op.Call < returns[i] {
				prefix = append(prefix, op)
			}
		}
		return c.withoutLostReads(prefix)
	}
	return asOf(sort.Search(len(returns)-1, func(i int) bool { return c.illegal(asOf(i)) }))
}

func (c checker[State, In, Out]) withoutNeedlessReads(part []models.Operation[In, Out]) []models.Operation[In, Out] {
	for i, tried := len(part)-1, 0; i >= 0 && tried < readsTried; i-- {
		if !c.model.ReadOnly(part[i].Input) {
			continue
		}
		tried++
		if fewer := slices.Concat(part[:i], part[i+1:]); c.illegal(fewer) {
			part = fewer
		}
	}
	return part
}

// describe tells of the operations that the longest order has no place for, and of
// that order's end.
func (v *View) describe() (report string, named []Bar) {
	placed := make([]bool, len(v.Bars))
	for _, point := range v.Order {
		placed[point.Bar] = true
	}
	lines := []string{"No order of the operations, each taking effect between its call and its return, explains"}
	for i, bar := range v.Bars {
		if !placed[i] && bar.Returned && len(named) < stuckShown {
			lines, named = append(lines, "    "+bar.String()), append(named, bar)
		}
	}
	if len(v.Order) == 0 {
		return strings.Join(append(lines, "Nothing can have come before it."), "\n"), named
	}
	lines = append(lines, "The order that gets furthest is")
	skipped := max(len(v.Order)-orderShown, 0)
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("    %d earlier operations, which leave %s", skipped, v.Order[skipped-1].State))
	}
	for _, point := range v.Order[skipped:] {
		lines, named = append(lines, "    "+v.Bars[point.Bar].String()), append(named, v.Bars[point.Bar])
	}
	return strings.Join(append(lines, "and leaves "+v.Order[len(v.Order)-1].State+"."), "\n"), named
}

func (b Bar) String() string {
	if !b.Returned {
		return fmt.Sprintf("C%d %s, called at %.3fs and still open", b.Client, b.Text, b.CalledAt.Seconds())
	}
	return fmt.Sprintf("C%d %s, from %.3fs to %.3fs", b.Client, b.Text, b.CalledAt.Seconds(), b.ReturnedAt.Seconds())
}
