package handout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/version"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// vendorList exists in a module whose dependencies are vendored.
const vendorList = "vendor/modules.txt"

// A merger returns the student's copy of a file with what the staff's needs.
type merger func(student, staff []byte) ([]byte, error)

// mergers holds the files that students add to when they use a library.
var mergers = map[string]merger{
	"go.mod":     mergeGoMod,
	"go.sum":     mergeLines,
	".gitignore": mergeLines,
}

func mergeGoMod(student, staff []byte) ([]byte, error) {
	theirs, err := modfile.Parse("go.mod", student, nil)
	if err != nil {
		return nil, err
	}
	ours, err := modfile.Parse("the staff's go.mod", staff, nil)
	if err != nil {
		return nil, err
	}
	problems := []error{theirs.AddModuleStmt(ours.Module.Mod.Path)}
	if theirs.Go == nil || version.Compare("go"+theirs.Go.Version, "go"+ours.Go.Version) < 0 {
		problems = append(problems, theirs.AddGoStmt(ours.Go.Version))
	}
	for _, needed := range ours.Require {
		suffices := func(have *modfile.Require) bool {
			return have.Mod.Path == needed.Mod.Path && semver.Compare(have.Mod.Version, needed.Mod.Version) >= 0
		}
		if !slices.ContainsFunc(theirs.Require, suffices) {
			problems = append(problems, theirs.AddRequire(needed.Mod.Path, needed.Mod.Version))
		}
	}
	for _, tool := range ours.Tool {
		problems = append(problems, theirs.AddTool(tool.Path))
	}
	theirs.Cleanup()
	return modfile.Format(theirs.Syntax), errors.Join(problems...)
}

func mergeLines(student, staff []byte) ([]byte, error) {
	lines := strings.Split(strings.TrimSuffix(string(student), "\n"), "\n")
	for line := range strings.SplitSeq(string(staff), "\n") {
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return []byte(strings.Join(lines, "\n") + "\n"), nil
}

// Go runs the go command in a students' repository. The error holds its output.
func Go(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return fmt.Errorf("go %s:\n%s", args[0], bytes.TrimSpace(output))
	}
	return err
}
