//go:build !raftlab_sim

package simtest

import (
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
)

const replayOutputKept = 32 << 20

var (
	seedFlag     *uint64
	seedsFlag    int
	keepFlag     string
	timelineFlag bool
)

func init() {
	flag.BoolVar(&timelineFlag, "timeline", false, "write the timeline of each scenario's first run, even if it passes")
	flag.Func("seed", "replay seed `N` and show its print-outs; with -seeds, start from N", func(value string) error {
		seed, err := strconv.ParseUint(value, 10, 64)
		if err != nil {
			return errors.New("a seed is a whole number, as in -seed 7: copy it from a failure's replay command")
		}
		seedFlag = &seed
		return nil
	})
	flag.Func("seeds", "run `N` seeds of each scenario", func(value string) (err error) {
		if seedsFlag, err = strconv.Atoi(value); err != nil || seedsFlag < 1 || seedsFlag > runner.MaxSeeds {
			return fmt.Errorf("give the number of seeds to run, from 1 to %d, as in -seeds 100", runner.MaxSeeds)
		}
		return nil
	})
	flag.Func("keep", "with -seed, take only these `STEPS`, as a failure's replay command lists them", func(value string) error {
		keepFlag = value
		_, err := sim.ParseSelection(value)
		return err
	})
}

func checkFlags() error {
	if keepFlag != "" && !replaying() {
		return errors.New("-keep lists steps of one run, so it needs -seed and no -seeds: copy a failure's whole replay command")
	}
	return nil
}

func replaying() bool { return seedFlag != nil && seedsFlag <= 1 }

func planFromFlags() runner.Plan {
	plan := runner.DefaultPlan
	plan.Seeds, plan.Keep = seedsFlag, keepFlag
	if seedFlag != nil {
		plan.FirstSeed = *seedFlag
	}
	if replaying() {
		plan.OutputKept = replayOutputKept
	}
	if plan.Seeds == 0 && (replaying() || testing.Short()) {
		plan.Seeds = 1
	}
	return plan
}

func failFast() bool { return flag.Lookup("test.failfast").Value.String() == "true" }

// ownBuildOptions returns the flags that go test built this binary with.
func ownBuildOptions() (options runner.BuildOptions) {
	options.CoverMode = testing.CoverMode()
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return options
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-race":
			options.Race = setting.Value == "true"
		case "-trimpath":
			options.TrimPath = setting.Value == "true"
		case "-tags":
			options.Tags = setting.Value
		case "-gcflags":
			options.GCFlags = setting.Value
		}
	}
	return options
}
