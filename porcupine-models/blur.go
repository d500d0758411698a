package models

import (
	"slices"
	"strings"
)

// blurUnseenValues treats all values alike that no call in the history can tell
// apart: those that are not the start of any value that was read or compared with.
// Appending keeps them so. Without this, n appends that overlap make n! states, and
// all but one are ruled out only by the next read.
func blurUnseenValues(history []StoreOperation) func(StoreState, StoreInput) StoreState {
	seen := valuesSeen(history)
	startsOne := func(value string) bool {
		i, _ := slices.BinarySearch(seen, value)
		return i < len(seen) && strings.HasPrefix(seen[i], value)
	}
	unseen := "?"
	for startsOne(unseen) {
		unseen += "?"
	}
	return func(state StoreState, in StoreInput) StoreState {
		if i, present := state.find(in.Key); present && state[i].value != unseen && !startsOne(state[i].value) {
			state = slices.Clone(state)
			state[i].value = unseen
		}
		return state
	}
}

// valuesSeen returns them in order.
func valuesSeen(history []StoreOperation) (seen []string) {
	for _, op := range history {
		seen = append(seen, op.Input.Old)
		if op.Output != nil {
			seen = append(seen, op.Output.Value)
			for _, value := range op.Output.All {
				seen = append(seen, value)
			}
		}
	}
	slices.Sort(seen)
	return slices.Compact(seen)
}
