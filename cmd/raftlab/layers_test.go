package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

func TestLayersAreAsTheArchitecturePageSays(t *testing.T) {
	depths := documentedDepths(t)
	depthOf := func(dir string) int {
		for entry := dir; ; entry = path.Dir(entry) {
			if depth, listed := depths[entry]; listed {
				return depth
			}
			if !strings.Contains(entry, "/") {
				t.Fatalf("docs/architecture.md puts %s in no layer", dir)
			}
		}
	}
	for dir, imports := range importsByPackage(t) {
		depth := depthOf(dir)
		for _, imported := range imports {
			if depthOf(imported) < depth {
				t.Errorf("%s imports %s, which is in a layer above it", dir, imported)
			}
		}
	}
}

func TestNeitherCommandLinksALab(t *testing.T) {
	course, err := manifest.Load(repository)
	if err != nil {
		t.Fatal(err)
	}
	imports := importsByPackage(t)
	linked := []string{"cmd/raftlab", "cmd/raftlab-student"}
	for i := 0; i < len(linked); i++ {
		for _, imported := range imports[linked[i]] {
			if course.OwnsPackage(imported) {
				t.Errorf("%s imports %s", linked[i], imported)
			} else if !slices.Contains(linked, imported) {
				linked = append(linked, imported)
			}
		}
	}
}

// documentedDepths returns, for each folder in the table of layers, the number of its row.
func documentedDepths(t *testing.T) map[string]int {
	page, err := fs.ReadFile(repository, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Layers")
	section, _, _ = strings.Cut(section, "\n## ")
	depths := map[string]int{}
	for depth, row := range regexp.MustCompile("(?m)^\\|[^|]+\\| `([^|]+)` \\|").FindAllStringSubmatch(section, -1) {
		for dir := range strings.SplitSeq(row[1], "`, `") {
			depths[dir] = depth
		}
	}
	return depths
}

// importsByPackage returns what each of the module's packages imports of the others,
// under any build tags and without its tests.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == ".":
			return err
		case entry.IsDir() && (manifest.IgnoredByGo(entry.Name()) || file == "conformance" || file == "vendor"):
			return fs.SkipDir
		case path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := imports[path.Dir(file)]
		for _, spec := range syntax.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`)+"/", sim.Module); ours {
				own = append(own, path.Clean(dir))
			}
		}
		imports[path.Dir(file)] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}
