package handout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

// passageLines is how many lines of code in a row make a copy, not a coincidence.
const passageLines = 6

var (
	// commonplace matches lines that say nothing of a solution: punctuation,
	// a package clause, an import.
	commonplace = regexp.MustCompile(`^(\W*|package \w+|import \(|(import )?(\w+ )?"[\w./-]+")$`)
	directive   = regexp.MustCompile(`(?m)^\s*//raftlab:(keep|todo|later)\b`)
)

// checkShareable refuses an allow-list that reaches into a lab or a private folder.
func (c *Course) checkShareable(file string) error {
	closed := slices.Clone(c.Handout.Private)
	for _, lab := range c.Labs {
		closed = append(closed, lab.Dir)
	}
	for _, dir := range closed {
		if manifest.Within(file, dir) {
			return fmt.Errorf("[handout] in %s lists %s, but %s is a lab or private", manifest.FileName, file, dir)
		}
	}
	return nil
}

// checkForLeaks refuses a handout in which a staff file repeats a passage of a
// solution or a private file, whatever its name. The allow-list cannot know what
// someone left in a folder that it covers.
func (c *Course) checkForLeaks(all *content) error {
	secrets, err := c.secretPassages()
	if err != nil {
		return err
	}
	for files := range maps.Values(all.references) {
		makePublic(secrets, files)
	}
	for _, file := range all.staff.Paths() {
		for _, passage := range passages(all.staff[file]) {
			if origin, secret := secrets[passage]; secret {
				start, _, _ := strings.Cut(passage, "\n")
				return fmt.Errorf("%s would give away part of %s, from %q on", file, origin, start)
			}
		}
		if path.Ext(file) == ".go" && directive.Match(all.staff[file]) {
			return fmt.Errorf("%s would be handed out whole, but its //raftlab: directives mark it as a solution", file)
		}
	}
	return nil
}

// secretPassages maps each passage of the solutions and the private folders to
// a file that holds it. A skeleton is no secret, even before its lab is released.
func (c *Course) secretPassages() (map[string]string, error) {
	secret, skeletons := classwork.Files{}, classwork.Files{}
	for _, lab := range c.Labs {
		files, err := classwork.ReadSolution(c.tree, lab)
		if err != nil {
			return nil, err
		}
		maps.Copy(secret, files)
		if files, err = skeletonOf(files, lab); err != nil {
			return nil, fmt.Errorf("lab %s: %w", lab.Name, err)
		}
		maps.Copy(skeletons, files)
	}
	for _, dir := range c.Handout.Private {
		files, err := classwork.ReadFiles(c.tree, dir, func(string) bool { return true })
		if err != nil {
			return nil, err
		}
		maps.Copy(secret, files)
	}
	origins := map[string]string{}
	for _, file := range secret.Paths() {
		for _, passage := range passages(secret[file]) {
			origins[passage] = file
		}
	}
	makePublic(origins, skeletons)
	return origins, nil
}

func makePublic(secrets map[string]string, files classwork.Files) {
	for _, passage := range passages(slices.Collect(maps.Values(files))...) {
		delete(secrets, passage)
	}
}

// passages returns every run of passageLines lines of code in each text, or all
// of a shorter one. Layout, comments and a diff's markers make no difference.
func passages(texts ...[]byte) []string {
	var runs []string
	for _, text := range texts {
		var lines []string
		for line := range strings.Lines(string(text)) {
			code, _, _ := strings.Cut(strings.TrimLeft(line, "+-"), "//")
			if code = strings.Join(strings.Fields(code), " "); !commonplace.MatchString(code) {
				lines = append(lines, code)
			}
		}
		length := min(passageLines, len(lines))
		for start := 0; length > 0 && start+length <= len(lines); start++ {
			runs = append(runs, strings.Join(lines[start:start+length], "\n"))
		}
	}
	return runs
}

// checkHistory refuses a git repository that once held the staff's tree, such
// as an emptied clone of it: its history would go out with the handout.
func (c *Course) checkHistory(ctx context.Context, dir string) error {
	gitDir := filepath.Join(dir, ".git")
	staffOnly := slices.Concat(c.Handout.Private, slices.Sorted(maps.Keys(c.Handout.Renamed)))
	if _, err := os.Stat(gitDir); err != nil || len(staffOnly) == 0 {
		return nil
	}
	args := append([]string{"--git-dir", gitDir, "rev-list", "--all", "--max-count=1", "--"}, staffOnly...)
	commit, err := exec.CommandContext(ctx, "git", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return fmt.Errorf("cannot check the git history of %s for solutions: %w", dir, err)
	}
	if len(commit) > 0 {
		return fmt.Errorf("the git history of %s holds the staff's files (commit %.12s); use a new repository", dir, commit)
	}
	return nil
}
