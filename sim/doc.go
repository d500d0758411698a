// Package sim runs ordinary Go code so that the code and a seed fix every step.
//
// A run is one scenario under one seed, in a process of its own whose runtime
// has been patched (see sim/patch). One goroutine runs at a time, the seed picks
// the next, and the clock jumps to the next timer whenever none can run.
// Computing takes no virtual time.
//
// Every goroutine belongs to a [Node], a simulated process with its own clock
// and random numbers, which can crash or pause.
//
// A scenario and the goroutines that it starts are quiet: they are never
// preempted and the race detector ignores them, so they share data without
// locks. They call a solution inside [Student].
//
// Apart from [Job] and [Result], this package works only inside a run. Package
// simtest starts runs from go test.
package sim
