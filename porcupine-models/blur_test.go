package models_test

import (
	"math/rand/v2"
	"testing"

	"github.com/anishathalye/porcupine"

	. "github.com/raftlab/raftlab/porcupine-models"
)

// randomHistory has so few keys and values that many of its kind are linearizable.
func randomHistory(random *rand.Rand) (history []StoreOperation) {
	calls := []StoreCall{Get, Lookup, Put, Append, Append, Append, GetAndAppend, Delete, CompareAndSwap, GetAll}
	value := func() string { return []string{"", "", "a", "?", "a?", "??"}[random.IntN(6)] }
	for range 2 + random.IntN(5) {
		in := StoreInput{Call: calls[random.IntN(len(calls))], Key: []string{"x", "x", "y"}[random.IntN(3)], Value: value()}
		var out StoreOutput
		switch in.Call {
		case Get, GetAndAppend:
			out.Value = value()
		case Lookup:
			out.Value, out.OK = value(), true
		case Delete, CompareAndSwap:
			in.Old, out.OK = value(), random.IntN(2) == 0
		case GetAll:
			out.All = map[string]string{"x": value()}
		default:
		}
		from := random.Int64N(10)
		op := during(from, from+random.Int64N(10), in, out)
		if random.IntN(8) == 0 {
			op.Output = nil
		}
		history = append(history, op)
	}
	return history
}

func TestBlurringChangesNoVerdict(t *testing.T) {
	exact := Store
	exact.Blur = nil
	random, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for range 5000 {
		history := randomHistory(random)
		want := porcupine.CheckOperations(exact.Porcupine(history))
		if got := porcupine.CheckOperations(Store.Porcupine(history)); got != want {
			t.Fatalf("linearizable = %t, but without blurring %t: %+v", got, want, history)
		}
		verdicts[want]++
	}
	if verdicts[true] < 500 || verdicts[false] < 500 {
		t.Errorf("the histories are too one-sided to show anything: %v", verdicts)
	}
}
