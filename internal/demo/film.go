package demo

import (
	"cmp"
	"slices"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

// A film that reaches maxFrames keeps its last recentFrames, and about as many of
// the rest, evenly spread.
const (
	maxFrames    = 3000
	recentFrames = 1000
)

// A film holds frames that have been seen, in order of time, so that scrubbing
// needs no replay.
type film struct{ frames []*scene.Frame }

func (f *film) search(t scene.Millis) (i int, exact bool) {
	return slices.BinarySearchFunc(f.frames, t, func(frame *scene.Frame, t scene.Millis) int { return cmp.Compare(frame.Time, t) })
}

func (f *film) add(frame *scene.Frame) {
	i, exact := f.search(frame.Time)
	if exact {
		f.frames[i] = frame
		return
	}
	if f.frames = slices.Insert(f.frames, i, frame); len(f.frames) >= maxFrames {
		f.thin()
	}
}

func (f *film) thin() {
	recent := f.frames[len(f.frames)-recentFrames].Time
	var next scene.Millis
	f.frames = slices.DeleteFunc(f.frames, func(frame *scene.Frame) bool {
		if frame.Time < next && frame.Time < recent {
			return true
		}
		next = frame.Time + recent/recentFrames + 1
		return false
	})
}

// near returns the last frame from t-tolerance to t, or nil.
func (f *film) near(t, tolerance scene.Millis) *scene.Frame {
	i, exact := f.search(t)
	if !exact {
		i--
	}
	if i < 0 || f.frames[i].Time < t-tolerance {
		return nil
	}
	return f.frames[i]
}

func (f *film) dropAfter(t scene.Millis) {
	i, _ := f.search(t + 1)
	f.frames = slices.Delete(f.frames, i, len(f.frames))
}
