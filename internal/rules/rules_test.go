package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

var course = &manifest.Manifest{
	ExtraDir: "extra",
	Grading:  manifest.Grading{Libraries: []string{"labrpc", "raftapi"}, Imports: []string{"example.com/queue", "unsafe"}},
	Labs:     []manifest.Lab{{Name: "raft", Dir: "raft"}, {Name: "kv", Dir: "kv", Needs: []string{"raft"}}},
}

// inspect takes pairs of a name and a source, in which @ stands for the module.
func inspect(lab int, files ...string) *Solution {
	work := classwork.Files{}
	for i := 0; i < len(files); i += 2 {
		work[files[i]] = []byte(strings.ReplaceAll(files[i+1], "@", sim.Module))
	}
	return Inspect(course, course.Labs[lab], work)
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		`package raft; import "unsafe"`:                             `import "unsafe" could reach`,
		`package raft; import _ "embed"`:                            `import "embed"`,
		"package raft; import `syscall`":                            `import "syscall"`,
		`package raft; import "\x43"`:                               `import "C"`,
		`package raft; import "net"`:                                "grading.imports",
		`package raft; import "example.com/other"`:                  "grading.imports",
		`package raft; import "6.5840/labrpc"`:                      "raftlab import",
		`package raft; import "@sim"`:                               "is the harness's",
		`package raft; import "@labrpc/simnet"`:                     "is the harness's",
		`package raft; import "@internal/simrt"`:                    "is the harness's",
		`package raft; import "@sim/testdata/probes"`:               "is the harness's",
		`package raft; import "@_reference/raft"`:                   "outside what is graded",
		`package raft; import "@utils"`:                             "packages of yours in extra/",
		`package raft; import "@extra/../sim"`:                      "could reach",
		`package raft; import . "os"`:                               "not with a dot",
		`package raft; import o "os"; var f = o.NewFile`:            "os.NewFile",
		`package raft; import "os"; var _ = os.Setenv("A", "B")`:    "os.Setenv",
		`package raft; import "runtime"; var k runtime.SimKernel`:   "runtime.SimKernel",
		`package raft; import "runtime"; var f = runtime.RaceWrite`: "runtime.RaceWrite",
		`package raft; var p = (*int)(value().UnsafePointer())`:     "UnsafePointer",
		`package raft; func f[P any](interface{ SetPointer(P) })`:   "SetPointer",
		"package raft\n//go:linkname f runtime.g\nfunc f()":         "raft.go:2: the directive //go:linkname",
		"package raft\n//go:norace\nfunc f() {}":                    "//go:norace",
		"package raft\n//line sync/mutex.go:1\nfunc f() {}":         "raft.go:2: the directive //line",
		"package raft\nfunc /*line a.go:1*/ f() {}":                 "//line",
		"//go:build !race\n\npackage raft":                          "build tag race",
		"//go:build raftlab_sim\n\npackage raft":                    "build tag raftlab_sim",
		"package raft //" + strings.Repeat("x", MaxSource):          "more than 2 MiB",

		"\ufeffpackage raft; import (\"os\"; \"@labrpc\"; \"@raftapi\"; \"example.com/queue\"); var _ = os.Getenv":   "",
		"//go:build go1.21\n\npackage raft\n//line up the entries\n// go:norace is not used":                         "",
		`package raft; import ("uuid"; "encoding/json/v2"); type T struct{}; func (T) Get[V any]() (v V) { return }`: "",
		"//go:build ignore\n\npackage main; import \"os/exec\"":                                                      "",
	} {
		solution := inspect(0, "raft/raft.go", source)
		if got := Lines(solution.Refusals); !strings.Contains(got, want) || want == "" && got != "" || solution.Malformed != nil {
			t.Errorf("%.80q: got %q and %v, want %q", source, got, solution.Malformed, want)
		}
	}
}

func TestOnlyWhatWasInspectedIsTaken(t *testing.T) {
	solution := inspect(1,
		"kv/kv.go", `package kv; import "@extra/a"`,
		"kv/kv_windows.go", `package kv; import "syscall"`,
		"raft/raft.go", "package raft\nfunc {",
		"raft/fast.s", "",
		"extra/a/a.go", `package a; import "@extra/b"`,
		"extra/b/b.go", `package b; import "unsafe"`,
		"extra/tool/main.go", `package main; import "os/exec"`)
	want := []string{"extra/a/a.go", "extra/b/b.go", "kv/kv.go", "raft/fast.s", "raft/raft.go"}
	if diff := cmp.Diff(want, solution.Files.Paths()); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	if r := solution.Refusals; len(r) != 2 || r[0].File != "raft/fast.s" || r[1].File != "extra/b/b.go" {
		t.Errorf("got the refusals\n%s\nwant the assembly and the import two packages away", Lines(r))
	}
	if got := Lines(solution.Malformed); !strings.HasPrefix(got, "raft/raft.go:2: syntax error") {
		t.Errorf("got %q, want the syntax error", got)
	}
}

func TestAPackageThatWasNotSentIsNamed(t *testing.T) {
	solution := inspect(0, "raft/raft.go", `package raft; import "@raft/log"`)
	if got := Lines(solution.Malformed); !strings.Contains(got, `raft/log" are missing`) || solution.Refusals != nil {
		t.Errorf("got %q and the refusals %v", got, solution.Refusals)
	}
}

func TestSharing(t *testing.T) {
	for source, want := range map[string]string{
		`var logs map[int]int; func f() { logs[1] = 2 }`:                 "variable logs",
		`var all sync.Map; func f() { all.Store(1, 2) }`:                 "variable all",
		`var n int64; var f = func() { atomic.AddInt64(&n, 1) }`:         "variable n",
		`var r *T; func (t *T) put() {}; func f() { r.put() }`:           "variable r",
		`var c chan int; func f() { c <- 1 }`:                            "variable c",
		`import "os"; func f() { os.ReadFile("leader") }`:                "os.ReadFile",
		`import "os"; var job = os.Getenv("RAFTLAB_JOB")`:                "which test runs",
		`var debug bool; func init() { debug = true }`:                   "",
		`var n int; func f(n int) { n++ }`:                               "",
		`var names []string; func f() { _ = names[0]; logger.Print(1) }`: "",
	} {
		if got := Lines(inspect(0, "raft/raft.go", "package raft; "+source).Sharing); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTheReferenceSolutionsKeepTheRules(t *testing.T) {
	tree := os.DirFS("../..")
	course, err := manifest.Load(tree)
	if err != nil {
		t.Fatal(err)
	}
	work, err := ReadWork(tree, course)
	if err != nil {
		t.Fatal(err)
	}
	for _, lab := range course.Labs {
		if solution := Inspect(course, lab, work); len(solution.Files) == 0 || len(solution.Refusals) > 0 {
			t.Errorf("%s has %d files, and is refused for:\n%s", lab.Name, len(solution.Files), Lines(solution.Refusals))
		}
	}
}
