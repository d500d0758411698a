package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"raftlab": main,
		"student": func() { os.Exit(cli.Main(cli.NewUseReferenceCommand())) },
	})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/scripts") }

func runScripts(t *testing.T, dir string) {
	course, err := txtar.ParseFile("testdata/course.txtar")
	if err != nil {
		t.Fatal(err)
	}
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", buildCache)
			env.Setenv("GOMODCACHE", moduleCache)
			env.Setenv("GOPROXY", "off")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return txtar.Write(course, filepath.Join(env.WorkDir, "staff"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"files": listFiles,
			"edit":  func(ts *testscript.TestScript, _ bool, args []string) { replace(ts, args[0], args[1], args[2]) },
			"crlf": func(ts *testscript.TestScript, _ bool, files []string) {
				for _, file := range files {
					replace(ts, file, "\n", "\r\n")
				}
			},
		},
	})
}

// listFiles prints the path of each file below a folder.
func listFiles(ts *testscript.TestScript, _ bool, args []string) {
	files, err := classwork.ReadFiles(os.DirFS(ts.MkAbs(args[0])), ".", func(string) bool { return true })
	ts.Check(err)
	_, err = fmt.Fprintln(ts.Stdout(), strings.Join(files.Paths(), "\n"))
	ts.Check(err)
}

func replace(ts *testscript.TestScript, file, from, to string) {
	text := []byte(ts.ReadFile(file))
	if !bytes.Contains(text, []byte(from)) {
		ts.Fatalf("%s does not hold %q", file, from)
	}
	ts.Check(os.WriteFile(ts.MkAbs(file), bytes.ReplaceAll(text, []byte(from), []byte(to)), 0o666))
}
