package labgob

import (
	"maps"
	"sync/atomic"
)

// A cache is a map that is read all the time and written seldom. A write
// replaces the whole map, so that a read needs no lock.
type cache[K comparable, V any] struct {
	current atomic.Pointer[map[K]V]
}

// all returns the entries. The map must not be changed.
func (c *cache[K, V]) all() map[K]V {
	if m := c.current.Load(); m != nil {
		return *m
	}
	return nil
}

// add reports whether key is new. If it is not, its value stays.
func (c *cache[K, V]) add(key K, value V) bool {
	for {
		old := c.current.Load() // If a write comes between this and the swap, the swap fails.
		if _, ok := c.all()[key]; ok {
			return false
		}
		next := make(map[K]V, len(c.all())+1)
		maps.Copy(next, c.all())
		next[key] = value
		if c.current.CompareAndSwap(old, &next) {
			return true
		}
	}
}

func (c *cache[K, V]) clear() { c.current.Store(nil) }
