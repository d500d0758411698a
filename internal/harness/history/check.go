package history

import (
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	models "github.com/raftlab/raftlab/porcupine-models"
)

// A Verdict is what a check found. Only Linearizable is a pass.
type Verdict string

// Undecided means that the search ran out of steps.
const (
	Linearizable    Verdict = "linearizable"
	NotLinearizable Verdict = "not linearizable"
	Undecided       Verdict = "undecided"
)

// DefaultSteps is ample for a few clients and some hundreds of operations, and
// takes about a second to use up.
const DefaultSteps = 1_000_000

// A Result is a verdict and, unless that is a pass, the reason.
type Result struct {
	Verdict Verdict
	// Steps is how many the hardest part of the history took.
	Steps int
	// Report names the few operations that conflict, in at most 15 lines.
	Report string
	// View is the part of the history that is not linearizable, up to the return
	// that made it so.
	View *View
}

// Check searches each part of a history for a legal order, for at most so many
// steps of the model. It reads no clock, so every machine reaches the same verdict.
func Check[State, In, Out any](model models.Model[State, In, Out], history []models.Operation[In, Out], steps int) Result {
	c := checker[State, In, Out]{model, steps}
	result := Result{Verdict: Linearizable}
	for _, part := range c.parts(history) {
		verdict, taken := c.search(part)
		result.Steps = max(result.Steps, taken)
		switch verdict {
		case NotLinearizable:
			result.Verdict = verdict
			result.Report, result.View = c.explain(part)
			return result
		case Undecided: // another part may yet be shown wrong
			result.Verdict = verdict
			result.Report = fmt.Sprintf("%d steps were too few to decide whether %d operations are linearizable. The first is %s.",
				steps, len(part), model.DescribeOperation(part[0].Input, part[0].Output))
		case Linearizable:
		}
	}
	return result
}

type checker[State, In, Out any] struct {
	model models.Model[State, In, Out]
	steps int
}

func (c checker[State, In, Out]) parts(history []models.Operation[In, Out]) [][]models.Operation[In, Out] {
	if history = c.withoutLostReads(history); c.model.Partition != nil {
		return c.model.Partition(history)
	}
	return [][]models.Operation[In, Out]{history}
}

// withoutLostReads drops the reads that never returned. They say nothing, and each
// would double the search.
func (c checker[State, In, Out]) withoutLostReads(history []models.Operation[In, Out]) []models.Operation[In, Out] {
	return slices.DeleteFunc(slices.Clone(history), func(op models.Operation[In, Out]) bool {
		return op.Output == nil && c.model.ReadOnly(op.Input)
	})
}

// bounded returns a model that refuses every step past the limit, which makes
// porcupine give up at once. An order that it finds is still a legal one.
func (c checker[State, In, Out]) bounded(taken *int) models.Model[State, In, Out] {
	model := c.model
	model.Step = func(state State, input In, output *Out) (State, bool) {
		if *taken++; *taken > c.steps {
			return state, false
		}
		return c.model.Step(state, input, output)
	}
	return model
}

func (c checker[State, In, Out]) search(part []models.Operation[In, Out]) (verdict Verdict, taken int) {
	switch found := porcupine.CheckOperations(c.bounded(&taken).Porcupine(part)); {
	case found:
		return Linearizable, taken
	case taken > c.steps:
		return Undecided, c.steps
	default:
		return NotLinearizable, taken
	}
}

// longestOrder returns indexes into part: all of them if it is linearizable.
func (c checker[State, In, Out]) longestOrder(part []models.Operation[In, Out]) []int {
	model, operations := c.bounded(new(int)).Porcupine(part)
	_, info := porcupine.CheckOperationsVerbose(model, operations, 0)
	orders := slices.Concat(info.PartialLinearizations()[0], [][]int{nil})
	return slices.MaxFunc(orders, func(a, b []int) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return slices.Compare(b, a) // porcupine lists them in no fixed order
	})
}
