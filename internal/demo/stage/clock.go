package stage

import (
	"cmp"
	"time"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim"
)

// No call forces a timeout or prevents one, and every design keeps its timer in its
// own way. All of them go by the server's clock, though, so the demo bends that.
const (
	racing = 100
	frozen = 0.01
	// longestRace is several of the longest timeouts, for a server that never stands.
	longestRace = 60 * time.Millisecond
	// usualTimeout stands in until a server has been seen to time out.
	usualTimeout = 500 * time.Millisecond
)

// A clock follows a server's own time, and its election timer.
type clock struct {
	rate  float64
	local time.Time // what it read at the instant since
	since time.Duration

	readDeadline func() time.Time // nil if the Raft has no such field
	deadline     time.Time        // when last noted
	setAt        time.Time        // when the timer was last set, as far as is known
}

// startClock must run on the server.
func (l *life) startClock() {
	now := time.Now()
	l.clock = clock{rate: 1, local: now, since: sim.Now(), setAt: now, readDeadline: inspect.FindDeadline(l.raft, now)}
}

func (c *clock) read() time.Time {
	return c.local.Add(time.Duration(float64(sim.Now()-c.since) * c.rate))
}

func (l *life) setRate(rate float64) {
	if rate != l.rate {
		l.local, l.since, l.rate = l.read(), sim.Now(), rate
		l.SetClockRate(rate)
	}
}

// race runs the clock fast until the server stands for election.
func (l *life) race() {
	l.setRate(racing)
	began := l.since
	sim.After(longestRace, func() {
		if l.rate == racing && l.since == began {
			l.setRate(1)
		}
	})
}

func (c *clock) noteDeadline() {
	if c.readDeadline == nil {
		return
	}
	if deadline := c.readDeadline(); deadline != c.deadline {
		c.deadline, c.setAt = deadline, c.read()
	}
}

// guessReset notes one of the events on which Figure 2 resets the timer.
func (c *clock) guessReset() {
	if c.readDeadline == nil {
		c.setAt = c.read()
	}
}

// timedOut is told that the server has stood for election.
func (l *life) timedOut() {
	if st := l.server.stage; l.readDeadline == nil {
		st.longestSilence = max(st.longestSilence, l.read().Sub(l.setAt))
	}
	l.guessReset()
	if l.rate == racing {
		l.setRate(1)
	}
}

func (l *life) timer() *scene.Timer {
	timer := &scene.Timer{Frozen: l.rate == frozen, Guessed: l.readDeadline == nil}
	deadline := l.setAt.Add(cmp.Or(l.server.stage.longestSilence, usualTimeout))
	if !timer.Guessed {
		deadline = l.readDeadline()
	}
	timer.Full = scene.Millis(max(deadline.Sub(l.setAt).Milliseconds(), 1))
	if l.rate != racing {
		timer.Left = scene.Millis(max(deadline.Sub(l.read()).Milliseconds(), 0))
	}
	return timer
}
