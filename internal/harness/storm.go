package harness

import (
	"time"

	"github.com/raftlab/raftlab/labrpc/simnet"
	"github.com/raftlab/raftlab/sim"
)

// Faults is a set of kinds of fault.
type Faults uint

const (
	Partitions Faults = 1 << iota // splits, overlapping groups and one-way cuts
	BadNetwork                    // loss, delay, reordering, duplication, slow failures
	Holds                         // messages kept for up to seconds
	Pauses                        // a whole server stops for a while
	Stalls                        // one goroutine stops for a while
	Drift                         // clocks run at Cluster.ClockRates
	Crashes

	// AllButCrashes is for solutions that do not persist yet.
	AllButCrashes = Crashes - 1
	AllFaults     = AllButCrashes | Crashes
)

// A storm is a spell of random faults.
type storm struct {
	*Cluster
	pace time.Duration // the longest gap between faults
}

// A move is one step of a storm: a fault, and often its end a while later.
type move struct {
	*storm
	random sim.Rand
}

// StartStorm makes random faults happen until Calm. The seed picks the pace and
// switches some of the allowed kinds off, since one kind can mask another; those
// in always stay on.
func (c *Cluster) StartStorm(allowed, always Faults) {
	steps := sim.NewSeries(sim.Faults)
	random := steps.Random
	s := &storm{Cluster: c, pace: sim.Pick(random, 300*time.Millisecond, 700*time.Millisecond, 1500*time.Millisecond)}
	c.storm = s
	var plays []func(move)
	for _, kind := range []struct {
		Faults
		play func(move)
	}{
		{Partitions, move.rewire}, {BadNetwork, move.changeWeather}, {Holds, move.holdAWhile}, {Pauses, move.pauseAWhile},
		{Stalls, move.changeStalls}, {Drift, move.changeClock}, {Crashes, move.crashAWhile},
	} {
		if on := random.Chance(0.6); always&kind.Faults != 0 || on && allowed&kind.Faults != 0 {
			plays = append(plays, kind.play)
		}
	}
	sim.Go(func() {
		for ; s.raging() && len(plays) > 0; sim.Sleep(random.Between(0, s.pace)) {
			own, kept := steps.Next()
			sim.Go(func() {
				if kept && s.raging() { // Calm may have come first, at the same instant
					sim.Pick(own, plays...)(move{s, own})
				}
			})
		}
	})
}

// Calm ends all faults, a storm's and a script's: every server runs, on a true
// clock and a reliable network, and held messages arrive.
func (c *Cluster) Calm() {
	sim.Logf("all faults end")
	c.storm = nil
	sim.SetStalls(0, 0)
	c.Net.Conditions = simnet.Reliable
	c.Net.Heal()
	c.ReleaseAll()
	for _, m := range c.Servers {
		c.Resume(m)
		if m.Process != nil {
			m.Process.doomed, m.Process.slowed = false, false
			m.Process.SetClockRate(1)
			m.Process.SetTimersHeld(false)
		}
	}
	c.Start(c.Servers...)
}

func (s *storm) raging() bool { return s.storm == s }

// target returns a server, the favourite more often than the others.
func (s move) target() *Machine {
	if s.Favourite != nil && s.random.Chance(0.4) {
		if m := s.Favourite(); m != nil {
			return m
		}
	}
	return sim.Pick(s.random, s.Servers...)
}

// after calls undo in a while, unless Calm has done its work by then.
func (s move) after(undo func()) {
	sim.Sleep(s.random.Between(0, sim.Pick(s.random, 50*time.Millisecond, s.pace, 3*s.pace)))
	if s.raging() {
		undo()
	}
}

func (s move) rewire() {
	target := s.target()
	others := sim.Shuffled(s.random, s.Except(target))
	split := s.random.IntN(len(others)/2 + 1)
	near, far := others[:split:split], others[split:]
	switch s.random.IntN(6) {
	case 0:
		s.Partition(others)
	case 1:
		s.Partition(append(near, target), far)
	case 2: // near hears both sides
		s.Partition(append(near, target), others)
	case 3:
		deaf := s.random.Chance(0.5)
		for _, other := range far {
			if deaf {
				s.Cut(other, target)
			} else {
				s.Cut(target, other)
			}
		}
	default:
		s.Heal()
	}
}

func (s move) changeWeather() {
	weather := simnet.Conditions{
		MinLatency:  simnet.Reliable.MinLatency,
		MaxLatency:  sim.Pick(s.random, time.Millisecond, 10*time.Millisecond, 40*time.Millisecond),
		MaxFailure:  sim.Pick(s.random, 30*time.Millisecond, 300*time.Millisecond, 2*time.Second),
		RequestLoss: sim.Pick(s.random, 0, 0.05, 0.2),
		ReplyLoss:   sim.Pick(s.random, 0, 0.05, 0.2),
		Duplication: sim.Pick(s.random, 0, 0.1),
		Straggling:  sim.Pick(s.random, 0, 0.05, 0.3),
		MaxStraggle: sim.Pick(s.random, 100*time.Millisecond, 2*time.Second),
	}
	s.Fault("the network loses %.0f%% of requests and %.0f%% of replies, duplicates %.0f%%, delays %.0f%% by up to %v",
		100*weather.RequestLoss, 100*weather.ReplyLoss, 100*weather.Duplication, 100*weather.Straggling, weather.MaxStraggle)
	s.Net.Conditions = weather
}

func (s move) holdAWhile() {
	from, to := s.target(), s.target()
	if from == to {
		return
	}
	rule := s.HoldMessages(from, to)
	s.after(rule.Stop)
	s.after(func() { s.Release(rule) })
}

func (s move) pauseAWhile() {
	m := s.target()
	s.Pause(m)
	s.after(func() { s.Resume(m) })
}

func (s move) changeStalls() {
	if s.random.Chance(0.4) {
		s.StallSome(s.random.Between(0, 100*time.Millisecond), 2*time.Second)
		return
	}
	oneIn, longest := sim.Pick(s.random, 10, 100), 2*time.Millisecond
	if s.random.Chance(0.5) {
		oneIn, longest = sim.Pick(s.random, 100, 1000), time.Second
	}
	s.Fault("one in %d synchronizing operations stalls for up to %v", oneIn, longest)
	sim.SetStalls(oneIn, longest)
}

func (s move) changeClock() {
	if m, rate := s.target(), sim.Pick(s.random, s.ClockRates...); m.Process != nil {
		s.Fault("%v's clock runs at %v times the true speed", m, rate)
		m.Process.SetClockRate(rate)
	}
}

func (s move) crashAWhile() {
	victims := Group{s.target()}
	switch s.random.IntN(8) {
	case 0:
		victims = sim.Shuffled(s.random, s.Servers)[s.random.IntN(len(s.Servers)):]
		s.Crash(victims...)
	case 1, 2:
		s.Crash(victims...)
	default:
		s.CrashAt(victims[0], sim.Pick(s.random, BeforeSave, AfterSave, AfterSend), s.pace)
	}
	s.after(func() { s.Start(victims...) })
}
