//go:build slow

package handout_test

import (
	"os"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/handout"
)

// vet compiles and vets a handout, tests included.
func vet(t *testing.T, dir string) {
	t.Helper()
	// With -trimpath, builds in different folders share the cache.
	if err := handout.Go(t.Context(), dir, "vet", "-trimpath", "./..."); err != nil {
		t.Errorf("%v\nDoes raftlab.toml list all that the labs' tests and the command need?", err)
	}
}

func TestEachLabBuildsWithJustWhatItNeeds(t *testing.T) {
	for _, lab := range open(t, checkout).Labs {
		t.Run(lab.Name, func(t *testing.T) {
			vet(t, write(t, checkout, handout.Options{Labs: []string{lab.Name}}))
		})
	}
}

func TestReleasedReferencesBuild(t *testing.T) {
	var all []string
	for _, lab := range open(t, checkout).Labs {
		all = append(all, lab.Name)
	}
	vet(t, write(t, checkout, handout.Options{References: all}))
}

func TestTheStudentsCommandEmbedsNoSecret(t *testing.T) {
	dir := write(t, checkout, handout.Options{})
	if err := handout.Go(t.Context(), dir, "build", "-trimpath", "-o", "bin/raftlab", "./cmd/raftlab"); err != nil {
		t.Fatal(err)
	}
	command := readAll(t, os.DirFS(dir), "bin")
	if leaks := leaksIn(command, secretsOf(t)); len(command) == 0 || len(leaks) > 0 {
		t.Errorf("found %d commands, which give away:\n%s", len(command), strings.Join(leaks, "\n"))
	}
}
