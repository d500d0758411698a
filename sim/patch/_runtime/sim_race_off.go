//go:build !race

package runtime

func simRaceSetRange(arena, data uintptr) (oldArena, oldData uintptr) { return 0, 0 }
