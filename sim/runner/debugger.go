package runner

import (
	"context"
	_ "embed" // for the script
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed debugger.star
var debuggerScript []byte

// Debugger returns a command that runs spec under Delve, the program at dlv, and
// stops it where [sim.TraceOptions] say. The package must be built with Debug. The
// command's files last until the runner is closed.
func (p *Package) Debugger(ctx context.Context, spec Spec, dlv string, flags ...string) (*exec.Cmd, error) {
	cmd, err := p.child(ctx, spec)
	if err != nil {
		return nil, err
	}
	script, commands := filepath.Join(cmd.Dir, "stop.star"), filepath.Join(cmd.Dir, "init")
	cmd.Args = slices.Concat([]string{dlv, "exec", cmd.Path, "--init", commands, "--wd", cmd.Dir}, flags, []string{"--"}, cmd.Args[1:])
	cmd.Path, cmd.Dir = dlv, p.Root()
	return cmd, errors.Join(os.WriteFile(script, debuggerScript, 0o644), os.WriteFile(commands, []byte("source "+script+"\n"), 0o644))
}
