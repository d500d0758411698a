package raftapi

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// MaxServers is the most peers that a cluster can have.
const MaxServers = 64

// A Set holds server ids, one bit each. Being a plain value, it can be compared
// with == and sent or stored without a copy; a|b is the union, and a&^b is a
// without b. The zero value is empty.
type Set uint64

// SetOf returns the set of the given ids. It panics on an id that is negative or
// not below MaxServers.
func SetOf(ids ...int) Set {
	var s Set
	for _, id := range ids {
		if id < 0 || id >= MaxServers {
			panic(fmt.Sprintf("raftapi: server id %d is outside 0 to %d", id, MaxServers-1))
		}
		s |= 1 << id
	}
	return s
}

// FirstN returns the set of the ids 0 to n-1. It panics if n exceeds MaxServers.
func FirstN(n int) Set {
	var s Set
	for id := range n {
		s |= SetOf(id)
	}
	return s
}

// Has reports whether id, which may be any number, is in the set.
func (s Set) Has(id int) bool { return id >= 0 && s>>id&1 == 1 }

// Len returns the number of ids.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// All yields the ids in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(s); rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros64(rest)) {
				return
			}
		}
	}
}

// IDs returns the ids in rising order.
func (s Set) IDs() []int { return slices.Collect(s.All()) }

func (s Set) String() string { return fmt.Sprint(s.IDs()) }
