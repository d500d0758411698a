package demo

import (
	"context"
	"encoding/json"
	"iter"
	"sync"
)

// An audience is those who watch a session. A slow one skips states, and holds up nobody.
type audience struct {
	mu       sync.Mutex
	watchers int
	latest   *showing
}

// A showing is one state, encoded at most once for all who watch.
type showing struct {
	json     func() ([]byte, error)
	replaced chan struct{}
}

func (a *audience) show(state *State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.latest != nil {
		close(a.latest.replaced)
	}
	a.latest = &showing{sync.OnceValues(func() ([]byte, error) { return json.Marshal(state) }), make(chan struct{})}
}

func (a *audience) current() *showing {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest
}

func (a *audience) admit(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchers += n
}

func (a *audience) empty() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.watchers == 0
}

// Watch yields the present State as JSON, and then the latest after each change,
// until ctx ends.
func (s *Session) Watch(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		s.audience.admit(1)
		defer s.audience.admit(-1)
		s.wakeClock()
		for {
			shown := s.audience.current()
			if !yield(shown.json()) {
				return
			}
			select {
			case <-shown.replaced:
			case <-ctx.Done():
				return
			}
		}
	}
}
