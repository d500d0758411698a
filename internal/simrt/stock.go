//go:build !raftlab_sim

package simrt

import "unsafe"

// Runtime is the kernel, or nil outside a run.
var Runtime Kernel

// Enter makes the caller quiet until the matching Leave. Calls nest.
func Enter() {}

// Leave ends the stretch that Enter began.
func Leave() {}

// NoteRead shows the race detector, from within Enter, a read of student memory.
func NoteRead(p unsafe.Pointer, size uintptr) {}

// NoteWrite is NoteRead for a write.
func NoteWrite(p unsafe.Pointer, size uintptr) {}

// Yield lets the scheduler preempt a caller that is not quiet.
func Yield() {}

// BranchCounts has a byte for each branch of the packages built with -d=libfuzzer,
// which is zero until the branch has been taken.
func BranchCounts() []byte { return nil }
