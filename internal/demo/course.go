// Package demo is the classroom demo: a page, or a terminal, on which a lecturer
// breaks a running cluster.
//
// It links no lab. The cluster is this tree's Raft in a stepped run (see package
// stage), and a [Session] decides how far that goes. A run cannot go backwards, so
// to rewind is to replay the recording in another one.
package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/raftlab/raftlab/internal/demo/lessons"
	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/sim/runner"
)

// A Switch turns one of Raft's safety rules off. Only the staff's command has any.
type Switch struct {
	Name   string `json:"name"`
	Title  string `json:"title"`  // what the changed Raft does
	Lesson string `json:"lesson"` // in which that goes wrong

	// Replace returns the changed source files.
	Replace func() (runner.Replacements, error) `json:"-"`
}

// shortDelay suits a Raft that waits only 20 ms for a reply, and still shows each
// message in some frame.
const shortDelay = 8

// A Course builds one tree's Raft for the demo. It is safe for concurrent use.
type Course struct {
	Switches []Switch

	runner *runner.Runner
	builds map[string]func() (*runner.Package, error) // by the rule that is off
}

// OpenCourse prepares the raft package in the absolute directory dir. ctx bounds
// its builds, and announce is told if one is slow.
func OpenCourse(ctx context.Context, dir string, switches []Switch, announce func(string)) (*Course, error) {
	r, err := runner.New(ctx, dir)
	if err != nil {
		return nil, err
	}
	r.Announce = announce
	c := &Course{Switches: switches, runner: r, builds: map[string]func() (*runner.Package, error){}}
	for _, s := range append([]Switch{{}}, switches...) {
		c.builds[s.Name] = sync.OnceValues(func() (*runner.Package, error) { return c.build(ctx, dir, s) })
	}
	return c, nil
}

// Close deletes the course's files.
func (c *Course) Close() { c.runner.Close() }

func (c *Course) build(ctx context.Context, dir string, s Switch) (pkg *runner.Package, err error) {
	options := runner.BuildOptions{Tags: "raftlab_demo"}
	if s.Replace != nil {
		if options.Replace, err = s.Replace(); err != nil {
			return nil, err
		}
	}
	pkg = c.runner.Package(ctx, dir, options)
	err = pkg.Build()
	if broken, ok := errors.AsType[*runner.BuildError](err); ok {
		err = &runner.BuildError{Output: "the raft package does not compile:\n" + pkg.Shorten(broken.Output)}
	}
	return pkg, err
}

// Build builds the Raft that a setup asks for, unless that has been done.
func (c *Course) Build(setup scene.Setup) (*runner.Package, error) {
	if build, known := c.builds[setup.RuleOff]; known {
		return build()
	}
	return nil, c.noSuchRule(setup.RuleOff)
}

func (c *Course) noSuchRule(name string) error {
	if len(c.Switches) == 0 {
		return fmt.Errorf("only the staff's tree can switch off a rule such as %.40q", name)
	}
	return fmt.Errorf("there is no rule %.40q to switch off; 'raftlab demo --list' names them", name)
}

// Perform returns the recording of a lesson. Without a lesson's name it picks the
// one that shows why the rule is needed. A Raft that cannot follow the script is
// no error: the last caption says so.
func (c *Course) Perform(ctx context.Context, name, ruleOff string) (recording scene.Recording, err error) {
	if name == "" {
		i := slices.IndexFunc(c.Switches, func(s Switch) bool { return s.Name == ruleOff })
		if i < 0 {
			return recording, c.noSuchRule(ruleOff)
		}
		name = c.Switches[i].Lesson
	}
	lesson, err := lessons.Find(name)
	if err != nil {
		return recording, err
	}
	// Natural timeouts can spoil a scene, and some Rafts do not wait long for replies.
	attempts := []struct {
		seed  uint32
		delay int
	}{{1, scene.DefaultDelay}, {2, scene.DefaultDelay}, {3, shortDelay}}
	for i, attempt := range attempts {
		setup := lesson.Setup
		setup.Seed, setup.Delay, setup.RuleOff = attempt.seed, attempt.delay, ruleOff
		run, err := c.start(ctx, setup)
		if err != nil {
			return recording, err
		}
		performed, err := lesson.Perform(run.exchange, setup)
		run.close()
		if i == 0 || err == nil || len(performed.Captions) > len(recording.Captions) {
			recording = performed
		}
		if _, unreached := errors.AsType[*lessons.Unreached](err); !unreached {
			break
		}
	}
	return recording, ctx.Err()
}
