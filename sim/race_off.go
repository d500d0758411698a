//go:build !race

package sim

func racesFound() int { return 0 }
