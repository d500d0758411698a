package inspect_test

import (
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/inspect"
)

func TestFindDeadline(t *testing.T) {
	now := time.Now()
	due := now.Add(time.Second)
	type timers struct{ electAt time.Time }
	for name, server := range map[string]any{
		"a deadline": &struct{ heartbeatAt, electionDeadline time.Time }{now, due},
		"nested":     &struct{ timers *timers }{&timers{due}},
		"a start and a length": &struct {
			lastHeard time.Time
			timeout   time.Duration
		}{now, time.Second},
	} {
		if read := inspect.FindDeadline(server, now); read == nil || !read().Equal(due) {
			t.Errorf("%s: the deadline was not found", name)
		}
	}
	for name, server := range map[string]any{
		"only a start": &struct{ lastElection time.Time }{now},
		"a Timer":      &struct{ electionTimer *time.Timer }{},
		"not made yet": &struct{ timers *timers }{},
	} {
		if inspect.FindDeadline(server, now) != nil {
			t.Errorf("%s: a deadline was found", name)
		}
	}
}
