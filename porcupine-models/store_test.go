package models_test

import (
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	. "github.com/raftlab/raftlab/porcupine-models"
)

// during returns an operation that lasts from one stamp to another.
func during(from, to int64, in StoreInput, out StoreOutput) StoreOperation {
	return StoreOperation{Input: in, Output: &out, Call: from, Return: to}
}

func lost(from int64, in StoreInput) StoreOperation { return StoreOperation{Input: in, Call: from} }

func write(call StoreCall, key, value string) StoreInput {
	return StoreInput{Call: call, Key: key, Value: value}
}

func get(from, to int64, key, value string) StoreOperation {
	return during(from, to, StoreInput{Call: Get, Key: key}, StoreOutput{Value: value})
}

func getAll(from, to int64, all map[string]string) StoreOperation {
	return during(from, to, StoreInput{Call: GetAll}, StoreOutput{All: all})
}

func TestStoreTellsLegalHistoriesFromIllegal(t *testing.T) {
	type history = []StoreOperation
	var (
		none, yes    = StoreOutput{}, StoreOutput{OK: true}
		putA, addB   = write(Put, "x", "a"), write(Append, "x", "b")
		claim        = write(CompareAndSwap, "x", "mine")
		drop, lookup = StoreInput{Call: Delete, Key: "x"}, StoreInput{Call: Lookup, Key: "x"}
	)
	for name, test := range map[string]struct {
		history history
		legal   bool
	}{
		"an absent key is empty":          {history{get(1, 2, "x", "")}, true},
		"a value from nowhere":            {history{get(1, 2, "x", "a")}, false},
		"a read during a write, old":      {history{during(1, 4, putA, none), get(2, 3, "x", "")}, true},
		"a read during a write, new":      {history{during(1, 4, putA, none), get(2, 3, "x", "a")}, true},
		"a stale read":                    {history{during(1, 2, putA, none), get(3, 4, "x", "")}, false},
		"new and then old":                {history{during(1, 9, putA, none), get(2, 3, "x", "a"), get(4, 5, "x", "")}, false},
		"keys are apart":                  {history{during(1, 2, putA, none), get(3, 4, "y", "")}, true},
		"an append":                       {history{during(1, 2, putA, none), during(3, 4, addB, none), get(5, 6, "x", "ab")}, true},
		"an append twice":                 {history{during(1, 2, addB, none), get(3, 4, "x", "bb")}, false},
		"an append returns the old value": {history{during(1, 2, putA, none), during(3, 4, write(GetAndAppend, "x", "b"), StoreOutput{Value: "a"})}, true},
		"an append returns the new value": {history{during(1, 2, write(GetAndAppend, "x", "b"), StoreOutput{Value: "b"})}, false},
		"a lost write never happens":      {history{lost(1, putA), get(2, 3, "x", "")}, true},
		"a lost write happens late":       {history{lost(1, putA), get(2, 3, "x", ""), get(4, 5, "x", "a")}, true},
		"a lost write is undone":          {history{lost(1, putA), get(2, 3, "x", "a"), get(4, 5, "x", "")}, false},
		"a lost write before its call":    {history{get(1, 2, "x", "a"), lost(3, putA)}, false},
		"one swap wins":                   {history{during(1, 4, claim, none), during(2, 3, claim, yes)}, true},
		"two swaps win":                   {history{during(1, 4, claim, yes), during(2, 3, claim, yes)}, false},
		"a swap denies its effect":        {history{during(1, 2, claim, none), get(3, 4, "x", "mine")}, false},
		"a delete":                        {history{during(1, 2, putA, none), during(3, 4, drop, yes), during(5, 6, lookup, none)}, true},
		"a key is deleted twice":          {history{during(1, 2, putA, none), during(3, 4, drop, yes), during(5, 6, drop, yes)}, false},
		"an empty value is present":       {history{during(1, 2, write(Put, "x", ""), none), during(3, 4, lookup, yes)}, true},
		"a view between two writes": {history{
			getAll(1, 6, map[string]string{"x": "a"}), during(2, 3, putA, none), during(4, 5, write(Put, "y", "b"), none),
		}, true},
		"a view of the second write alone": {history{
			getAll(1, 6, map[string]string{"y": "b"}), during(2, 3, putA, none), during(4, 5, write(Put, "y", "b"), none),
		}, false},
	} {
		legal := true
		for _, part := range Store.Partition(test.history) {
			legal = legal && porcupine.CheckOperations(Store.Porcupine(part))
		}
		if legal != test.legal {
			t.Errorf("%s: linearizable = %t, want %t", name, legal, test.legal)
		}
	}
}

func TestStoreSplitsByKeyUnlessAllAreRead(t *testing.T) {
	history := []StoreOperation{get(1, 2, "x", ""), get(3, 4, "y", ""), get(5, 6, "x", "")}
	if got := len(Store.Partition(history)); got != 2 {
		t.Errorf("two keys make %d parts", got)
	}
	if got := len(Store.Partition(append(history, getAll(7, 8, nil)))); got != 1 {
		t.Errorf("a history with a GetAll makes %d parts", got)
	}
}

func TestLongValuesAreShownByTheirEnds(t *testing.T) {
	op := get(1, 2, "x", "first"+strings.Repeat("-", 1<<20)+"last")
	text := Store.DescribeOperation(op.Input, op.Output)
	if len(text) > 120 || !strings.HasPrefix(text, `Get("x") -> "first`) || !strings.HasSuffix(text, `last"`) {
		t.Errorf("got %.200s", text)
	}
}
