package runtime

import (
	"internal/runtime/atomic"
	_ "unsafe" // for go:linkname
)

// simMapSeed seeds every map: caches make maps at times that depend on the
// collector, so a drawn seed would not repeat.
const simMapSeed = 0x7f4a7c15

// simChannels numbers channels, which select would otherwise order by address.
var simChannels atomic.Uintptr

// A simStream is a SplitMix64 generator.
type simStream uint64

func (s *simStream) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// simRand draws from the stream of the caller's node.
//
//go:linkname simRand
func simRand() uint64 {
	if node := getg().sim.node; node != nil {
		return node.random.next()
	}
	return rand()
}

// SimReadRandom stands in for the operating system's random bytes.
func SimReadRandom(b []byte) {
	for i := range b {
		b[i] = byte(simRand())
	}
}

// simRangeOverMap gives the next range loop an order of its own.
func simRangeOverMap() {
	if s := &getg().sim; s.node == nil || s.quiet > 0 {
		return
	}
	if sim.mapStep != sim.steps {
		sim.mapStep, sim.mapRanges = sim.steps, 0
	}
	sim.mapRanges++
}

// simMapOffset says where an iteration starts. It consumes no stream, so that
// printing a map leaves the rest of the run as it was.
//
//go:linkname simMapOffset internal/runtime/maps.simMapOffset
func simMapOffset() uint64 {
	stream := simStream(sim.seed ^ sim.fingerprint + sim.steps<<20)
	if sim.mapStep == sim.steps {
		stream += simStream(sim.mapRanges)
	}
	return stream.next()
}
