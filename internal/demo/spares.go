package demo

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/raftlab/raftlab/internal/demo/scene"
)

const (
	maxSpares                 = 12
	leastSpacing scene.Millis = 150_000
)

// spares are runs that wait at even intervals along a recording. A rewind takes
// over the last one before its goal, and so replays minutes at most, not hours.
// One goroutine at a time replaces those that are missing.
type spares struct {
	course *Course

	mu        sync.Mutex
	recording scene.Recording
	waiting   map[scene.Millis]*run
	making    scene.Millis       // where the next one is headed; 0 if none is
	cancel    context.CancelFunc // gives that one up
	failedAt  scene.Millis       // where the last one could not get
	maker     sync.WaitGroup
}

// spacing doubles as a recording grows, so half of the spares stay in place.
func spacing(end scene.Millis) scene.Millis {
	gap := leastSpacing
	for end/gap > maxSpares {
		gap *= 2
	}
	return gap
}

// keepUp has spares made for the recording, which extends the one of the last call
// or has been passed to dropAfter.
func (s *spares) keepUp(ctx context.Context, recording scene.Recording) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recording = recording
	gap := spacing(recording.End)
	s.discard(func(t scene.Millis) bool { return t%gap != 0 })
	s.makeNext(ctx)
}

func (s *spares) makeNext(ctx context.Context) {
	gap, recording := spacing(s.recording.End), s.recording
	goal := recording.End / gap * gap
	for goal > 0 && s.waiting[goal] != nil {
		goal -= gap // the latest is the likeliest to be wanted
	}
	if goal == 0 || s.making != 0 || goal == s.failedAt || ctx.Err() != nil {
		return
	}
	wanted, cancel := context.WithCancel(ctx)
	s.making, s.cancel = goal, cancel
	s.maker.Go(func() {
		defer cancel()
		r, err := s.course.start(ctx, recording.Setup)
		for err == nil && r.time < goal && wanted.Err() == nil {
			_, err = r.follow(&recording, min(goal, r.time+longestRequest))
		}
		s.deliver(ctx, wanted, r, err)
	})
}

func (s *spares) deliver(ctx, wanted context.Context, r *run, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil && wanted.Err() == nil:
		s.waiting[s.making] = r
	case r != nil:
		r.close()
	}
	if err != nil {
		s.failedAt = s.making
	}
	s.making = 0
	s.makeNext(ctx)
}

// take returns the last spare that is later than after and no later than t, or nil.
func (s *spares) take(after, t scene.Millis) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(s.waiting))) {
		if r := s.waiting[at]; after < at && at <= t {
			delete(s.waiting, at)
			return r
		}
	}
	return nil
}

// dropAfter forgets all that lies beyond t, where the recording takes another path.
func (s *spares) dropAfter(t scene.Millis) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discard(func(at scene.Millis) bool { return at > t })
	if s.making > t {
		s.cancel()
	}
	s.recording.End, s.failedAt = min(s.recording.End, t), 0
}

func (s *spares) discard(matches func(scene.Millis) bool) {
	for at, r := range s.waiting {
		if matches(at) {
			r.close()
			delete(s.waiting, at)
		}
	}
}

func (s *spares) close() {
	s.dropAfter(0)
	s.maker.Wait()
}
