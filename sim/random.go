package sim

import (
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// A Rand is one of the run's random streams.
type Rand struct{ *rand.Rand }

// NewRand returns the stream that the seed and the given names fix. Drawing from
// one stream leaves all others, and the scheduler's choices, as they were.
func NewRand(names ...string) Rand {
	seed := deriveSeed(run.seed, names...)
	return Rand{rand.New(rand.NewPCG(seed, run.seed))}
}

// Chance reports true with probability p.
func (r Rand) Chance(p float64) bool { return p > 0 && r.Float64() < p }

// Between returns a duration from least to most.
func (r Rand) Between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)+1))
}

// Pick returns one of choices.
func Pick[T any](r Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Shuffled returns items in a random order.
func Shuffled[T any](r Rand, items []T) []T {
	shuffled := make([]T, len(items))
	for i, j := range r.Perm(len(items)) {
		shuffled[i] = items[j]
	}
	return shuffled
}

func deriveSeed(seed uint64, names ...string) uint64 {
	key := binary.LittleEndian.AppendUint64(nil, seed)
	for _, name := range names {
		key = append(append(key, name...), 0)
	}
	hash := fnv.New64a()
	_, _ = hash.Write(key) // a hash never fails
	return hash.Sum64()
}
