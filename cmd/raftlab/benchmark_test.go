//go:build slow && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/internal/rules"
)

// mitSeconds is what MIT's tests take for one solution to the classic parts, with -race.
const mitSeconds = 440

// BenchmarkClass grades a class of b.N different submissions, so choose its size
// with -benchtime 100x.
func BenchmarkClass(b *testing.B) {
	b.Run("classic", func(b *testing.B) {
		benchmarkClass(b, "--lab", "raft")
		b.ReportMetric(mitSeconds*float64(b.N)/b.Elapsed().Seconds(), "x-MIT")
	})
	b.Run("election", func(b *testing.B) { benchmarkClass(b, onePart...) })
}

func benchmarkClass(b *testing.B, assignment ...string) {
	room := newStaffRoom(b)
	solutions := typicalSolutions(room)
	for i := range b.N {
		name := fmt.Sprint("student", i)
		room.write("class", classwork.Files{name + ".zip": room.zip(signed(solutions[i%len(solutions)], name))})
	}
	cmd := room.command("raftlab", append([]string{"grade", "class", "--out", "out"}, assignment...)...)
	b.ResetTimer()
	peak := peakMemory(room, cmd)
	b.StopTimer()
	b.ReportMetric((cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()/float64(b.N), "cpu-s/submission")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/submission")
	b.ReportMetric(peak, "grader-MB")
	if row := room.grades("out")["student0"]; row["status"] != "passed" {
		b.Errorf("a correct solution got %v", row)
	}
}

// typicalSolutions returns the plain Raft, in turn as it is and with one of its bugs.
func typicalSolutions(room *staffRoom) (solutions []classwork.Files) {
	suite, err := mutants.Load(raftlab.Tree)
	room.check(err)
	for _, patch := range suite.Patches {
		if patch.Folder == mutants.PlainFolder {
			changes, err := suite.Changes(patch)
			room.check(err)
			solutions = append(solutions, room.plainRaft(""), changes.Files())
		}
	}
	return solutions
}

// peakMemory runs cmd, and returns the most that its own process held, in MB.
func peakMemory(room *staffRoom, cmd *exec.Cmd) (peak float64) {
	room.check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	highWater := regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	for {
		select {
		case err := <-ended:
			room.check(err)
			return peak
		case <-time.After(50 * time.Millisecond):
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if match := highWater.FindSubmatch(status); match != nil {
			kB, _ := strconv.ParseFloat(string(match[1]), 64)
			peak = kB / 1000
		}
	}
}

// BenchmarkAutograder runs run_autograder on the reference solution to each lab, once
// setup.sh has. On Gradescope's half a CPU it takes twice the CPU time.
func BenchmarkAutograder(b *testing.B) {
	course, err := manifest.Load(raftlab.Tree)
	if err != nil {
		b.Fatal(err)
	}
	for _, lab := range course.Labs {
		b.Run(lab.Name, func(b *testing.B) {
			a := newAutograder(newStaffRoom(b), "--lab", lab.Name, "--optional")
			work, err := rules.ReadWork(raftlab.Tree, course)
			a.check(err)
			a.submit(work)
			for b.Loop() {
				cmd := a.script("./run_autograder")
				a.run(cmd)
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000, "largest-process-MB")
			}
			if r := a.results(); r.Score != float64(lab.Points()) {
				b.Errorf("the reference solution got %+v", r)
			}
		})
	}
}
