// Package models holds the sequential specifications of the labs' services.
//
// A history of concurrent calls is linearizable if each call can be given one
// instant between its start and its return, such that a model that runs the calls
// in that order returns the same results. The library porcupine searches for such
// an order. This package gives its models types.
package models

import (
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// An Operation is one call of a client.
type Operation[In, Out any] struct {
	Client int
	Input  In
	// Output is nil if the call never returned. Such a call may have taken effect
	// at any time after it began, or not at all.
	Output *Out
	// Call and Return come from a counter that all clients share. Times would not
	// do: calls that follow each other within one instant would look concurrent.
	Call, Return int64
	// CalledAt and ReturnedAt are only for display.
	CalledAt, ReturnedAt time.Duration
}

// A Model says what a service does when it gets one call at a time.
type Model[State, In, Out any] struct {
	Init func() State
	// Step returns the state after a call, and whether the call could have had
	// that output. A nil output stands for any. Step must not modify its arguments.
	Step  func(state State, input In, output *Out) (next State, legal bool)
	Equal func(a, b State) bool
	// Hash, if set, speeds up the search. Equal states have equal hashes.
	Hash func(State) uint64
	// Blur, if set, speeds up the search of one history. Its result takes the state
	// after a call, and may return another that nothing in the history can tell from it.
	Blur func([]Operation[In, Out]) func(State, In) State
	// ReadOnly reports whether a call leaves every state as it is.
	ReadOnly func(In) bool
	// Partition, if set, splits a history into parts that cannot affect each other.
	Partition func([]Operation[In, Out]) [][]Operation[In, Out]

	DescribeOperation func(input In, output *Out) string
	DescribeState     func(State) string
}

// Porcupine returns the model and one part of a history as porcupine takes them.
func (m Model[State, In, Out]) Porcupine(history []Operation[In, Out]) (porcupine.Model, []porcupine.Operation) {
	blur := func(state State, _ In) State { return state }
	if m.Blur != nil {
		blur = m.Blur(history)
	}
	model := porcupine.Model{
		Init: func() any { return m.Init() },
		Step: func(state, input, output any) (bool, any) {
			next, legal := m.Step(state.(State), input.(In), output.(*Out))
			if !legal {
				return false, nil
			}
			return true, blur(next, input.(In))
		},
		Equal:             func(a, b any) bool { return m.Equal(a.(State), b.(State)) },
		DescribeOperation: func(input, output any) string { return m.DescribeOperation(input.(In), output.(*Out)) },
		DescribeState:     func(state any) string { return m.DescribeState(state.(State)) },
	}
	if m.Hash != nil {
		model.Hash = func(state any) uint64 { return m.Hash(state.(State)) }
	}
	operations := make([]porcupine.Operation, len(history))
	for i, op := range history {
		if op.Output == nil {
			op.Return = math.MaxInt64 // to come after all others is not to have happened
		}
		operations[i] = porcupine.Operation{ClientId: op.Client, Input: op.Input, Output: op.Output, Call: op.Call, Return: op.Return}
	}
	return model, operations
}
