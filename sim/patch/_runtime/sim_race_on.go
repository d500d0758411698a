//go:build race

package runtime

//go:nosplit
func simRaceSetRange(arena, data uintptr) (oldArena, oldData uintptr) {
	oldArena, oldData = racearenastart, racedatastart
	racearenastart, racedatastart = arena, data
	return oldArena, oldData
}
