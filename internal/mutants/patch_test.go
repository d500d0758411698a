package mutants

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

// eachPatch runs a subtest named LAB/NAME for every patch.
func eachPatch(t *testing.T, test func(t *testing.T, lab string, patch *Patch)) {
	paths, err := filepath.Glob("*/*.patch")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no patches: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(path, ".patch"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			patch, err := Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			test(t, filepath.Dir(path), patch)
		})
	}
}

func TestPatchesFitTheReferences(t *testing.T) {
	eachPatch(t, func(t *testing.T, _ string, patch *Patch) {
		if _, err := patch.Apply(root); err != nil {
			t.Error(err)
		}
	})
}

func TestPatchThatDoesNotFitIsRefused(t *testing.T) {
	patch, err := Parse("Fails: TestElection\n\n@@ go.mod\n-no such line\n+another\n")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := patch.Apply(root); err == nil || !strings.Contains(err.Error(), "0 times") {
		t.Errorf("got error %v, want one that says the lines occur 0 times", err)
	}
}
