package raftsim

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/safety"
	"github.com/raftlab/raftlab/sim"
)

const (
	// firstCommand keeps commands apart from indexes and terms in print-outs, and
	// from the small numbers that solutions use as no-ops.
	firstCommand = 100_001
	// retryAfter is how long a read or a change may take before another is tried.
	retryAfter = 2 * time.Second
)

// A Command is one call of Start, with a value that no other call gets.
type Command struct {
	Server   Server
	Accepted bool // Start returned, and as the leader
	safety.Slot

	id        safety.Command
	value     any
	startedAt time.Duration
	appliedAt int // index; 0 until some server applies it
}

// Committed reports whether any server has applied the command.
func (command *Command) Committed() bool { return command.appliedAt != 0 }

func (command *Command) String() string { return command.id.String() }

func (c *Cluster) newCommand(s Server) *Command {
	number := firstCommand + len(c.commands)
	command := &Command{Server: s, id: safety.Command(number), value: number, startedAt: sim.Now()}
	if size := c.options.CommandSize; size > 0 {
		command.value = string(c.pad([]byte(strconv.Itoa(number)+" "), size))
	}
	c.commands = append(c.commands, command)
	return command
}

// pad lengthens text to size with random letters, which compression cannot undo.
func (c *Cluster) pad(text []byte, size int) []byte {
	for len(text) < size {
		text = append(text, byte('a'+c.Random.IntN(26)))
	}
	return text
}

// recognize returns the command with this value, or nil if it is not the test's.
func (c *Cluster) recognize(value any) *Command {
	number, _ := value.(int)
	if text, isText := value.(string); isText {
		digits, _, _ := strings.Cut(text, " ")
		number, _ = strconv.Atoi(digits)
	}
	if i := number - firstCommand; i >= 0 && i < len(c.commands) && c.commands[i].value == value {
		return c.commands[i]
	}
	return nil
}

// Submit calls Start on s with a new command.
func (c *Cluster) Submit(s Server) *Command {
	command := c.submit(s)
	if command.Accepted {
		sim.Logf("%v takes %v at index %d in term %d", s, command, command.Index, command.Term)
	}
	return command
}

// SubmitMany calls Start on s from n goroutines at once.
func (c *Cluster) SubmitMany(s Server, n int) []*Command {
	sim.Logf("%d calls of Start on %v", n, s)
	commands := make([]*Command, 0, n)
	for range n {
		sim.Go(func() {
			command := c.submit(s)
			if commands = append(commands, command); len(commands) == n {
				c.Changed()
			}
		})
	}
	c.Wait(sim.Forever, func() bool { return len(commands) == n }) // each call has its own budget
	return commands
}

type startResult struct {
	safety.Slot
	leads bool
}

func (c *Cluster) submit(s Server) *Command {
	command := c.newCommand(s)
	if !s.Running() {
		return command
	}
	r := c.replicas[s.ID]
	result, returned := harness.Call(r.Process, "Start", func() (result startResult) {
		result.Index, result.Term, result.leads = r.raft.Start(command.value)
		return result
	})
	if !returned {
		return command
	}
	if result.leads {
		command.Accepted, command.Slot = true, result.Slot
		c.sawLeader(s, result.Term)
		c.check(c.appendOnly.Accepted(s.Name, command.id, command.Slot))
		c.check(c.completeness.Accepted(s.Name, command.Slot, command.startedAt))
	}
	c.check(c.matching.Started(s.Name, command.id, command.Index))
	return command
}

// AppliedBy reports whether all the servers, or all there are, have the command's effect.
func (c *Cluster) AppliedBy(command *Command, servers ...Server) bool {
	return command.Committed() && !slices.ContainsFunc(c.orAll(servers), func(s Server) bool {
		return s.Process == nil || c.Applied(s) < command.appliedAt
	})
}

// Commit gets a new command applied by the servers, or by all if none is named,
// within the budget. It offers another only to a new leader or in a new term, so
// a command that needs the next one to push it along fails. The servers' clocks run
// true from now on.
func (c *Cluster) Commit(servers ...Server) *Command {
	servers = c.orAll(servers)
	what := "a new command to be applied by " + harness.Names(servers)
	return c.commit(servers, what, func(command *Command) bool { return c.AppliedBy(command, servers...) })
}

// commit offers commands to the leader among servers until one has gone far enough.
func (c *Cluster) commit(servers []Server, what string, farEnough func(*Command) bool) *Command {
	c.TrueClocks(servers...)
	var tried []*Command
	var done *Command
	succeeded := func() bool {
		if i := slices.IndexFunc(tried, farEnough); i >= 0 {
			done = tried[i]
		}
		return done != nil
	}
	for deadline := sim.Now() + harness.Budget; sim.Now() < deadline; {
		leader, term, wait := c.newestLeader(servers), 0, harness.Budget
		if leader != nil {
			term = c.Term(leader)
			if tried = append(tried, c.Submit(leader)); !tried[len(tried)-1].Accepted {
				wait = watchInterval
			}
		}
		c.Wait(min(wait, deadline-sim.Now()), func() bool {
			return succeeded() || c.newestLeader(servers) != leader || leader != nil && c.Term(leader) != term
		})
		if done != nil {
			return done
		}
	}
	c.FailProgress(what)
	return nil
}

// AwaitApplied waits, within the budget and with no further command, until all servers
// have applied one. It reports false if the leader that took it loses its term first.
func (c *Cluster) AwaitApplied(command *Command) bool {
	leader := command.Server
	c.Await("all servers to apply "+command.String()+", with no further command to push it along", func() bool {
		return c.AppliedBy(command) || !command.Accepted || !c.Leads(leader) || c.Term(leader) > command.Term
	})
	return c.AppliedBy(command)
}

// CommitMany commits about n commands on the servers, in bursts.
func (c *Cluster) CommitMany(n int, servers ...Server) {
	for n > 0 {
		burst := min(n, 1+c.Random.IntN(12))
		if leader := c.newestLeader(c.orAll(servers)); leader == nil {
			burst = 1
		} else if burst > 1 {
			c.SubmitMany(leader, burst-1)
		}
		c.Commit(servers...)
		n -= burst
	}
}

// Load offers about n commands over a span of time, singly and in bursts, to
// whichever servers claim to lead. It waits for none of them.
func (c *Cluster) Load(n int, span time.Duration) {
	const meanBurst = 3
	steps, bursts := sim.NewSeries(sim.Operations), max(n/meanBurst, 1)
	for range bursts {
		sim.Sleep(steps.Random.Between(0, 2*span/time.Duration(bursts)))
		random, kept := steps.Next()
		if !kept {
			continue
		}
		leader := c.anyLeader(random)
		if leader == nil {
			continue
		}
		for range 1 + random.IntN(2*meanBurst-1) {
			sim.Go(func() { c.submit(leader) })
		}
	}
}

// anyLeader returns one of the servers that claim to lead, or nil.
func (c *Cluster) anyLeader(random sim.Rand) Server {
	leaders := slices.DeleteFunc(slices.Clone(c.Servers), func(s Server) bool { return !c.Leads(s) })
	if len(leaders) == 0 {
		return nil
	}
	return sim.Pick(random, leaders...)
}
