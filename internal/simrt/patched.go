//go:build raftlab_sim

package simrt

import (
	"runtime"
	"unsafe"
)

// stock.go documents these names.

var Runtime Kernel = runtime.SimKernel{}

func Enter() { runtime.SimEnter() }

func Leave() { runtime.SimLeave() }

func NoteRead(p unsafe.Pointer, size uintptr) { runtime.SimNoteAccess(p, size, false) }

func NoteWrite(p unsafe.Pointer, size uintptr) { runtime.SimNoteAccess(p, size, true) }

func Yield() { runtime.SimYieldNow() }

//go:linkname BranchCounts internal/fuzz.coverage
func BranchCounts() []byte
