package balance

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A search of every assignment is the oracle, so the cases are small. They have
// owners that left, more groups than shards, and loads as uneven as Move can make.
func TestSpreadIsEvenMinimalAndDeterministic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const ids = 5
	for range 1000 {
		before := make([]int, 1+random.IntN(6))
		for shard := range before {
			before[shard] = random.IntN(ids + 1)
		}
		groups := random.Perm(ids)[:1+random.IntN(ids)]
		for i := range groups {
			groups[i]++
		}

		after := spread(before, groups)
		if !isEven(after, groups) {
			t.Fatalf("Spread(%v, %v) gives %v, which is not even", before, groups, after)
		}
		if got, want := moves(before, after), fewestMoves(before, groups, nil); got != want {
			t.Fatalf("Spread(%v, %v) gives %v: %d moves, and %d would do", before, groups, after, got, want)
		}
		slices.Reverse(groups)
		if again := spread(before, groups); !slices.Equal(again, after) {
			t.Fatalf("Spread(%v, %v) gives %v, but %v with the groups reversed", before, groups, again, after)
		}
	}
}

func TestSpreadOverNoGroups(t *testing.T) {
	if got := spread([]int{1, 2, NoGroup}, nil); !slices.Equal(got, []int{NoGroup, NoGroup, NoGroup}) {
		t.Errorf("got %v, want no owners", got)
	}
}

func spread(owners, groups []int) []int {
	owners = slices.Clone(owners)
	Spread(owners, groups)
	return owners
}

func isEven(owners, groups []int) bool {
	loads := make([]int, len(groups))
	for _, gid := range owners {
		i := slices.Index(groups, gid)
		if i < 0 {
			return false
		}
		loads[i]++
	}
	return slices.Max(loads)-slices.Min(loads) <= 1
}

func moves(before, after []int) (n int) {
	for shard := range before {
		if before[shard] != after[shard] {
			n++
		}
	}
	return n
}

// fewestMoves tries every even assignment that starts with chosen.
func fewestMoves(before, groups, chosen []int) int {
	best := len(before) + 1
	if len(chosen) == len(before) {
		if isEven(chosen, groups) {
			return moves(before, chosen)
		}
		return best
	}
	for _, gid := range groups {
		best = min(best, fewestMoves(before, groups, append(chosen, gid)))
	}
	return best
}
