package importer

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/manifest"
)

// A location is where a solution lies: a folder, usually named src, with one
// subfolder a lab.
type location struct {
	root string
	dirs map[string]string // by lab, the name of its subfolder
}

// A candidate is a folder that holds a solution to a lab.
type candidate struct {
	lab manifest.Lab
	dir string
}

// locate finds the one solution in or below src, which is an absolute path. It
// also returns the folders that look like a lab and that it passed over.
func locate(src string, labs []manifest.Lab) (found location, passedOver []string, err error) {
	candidates, err := findCandidates(src, labs)
	if err != nil {
		return found, nil, err
	}
	roots := map[string]bool{}
	for _, c := range candidates {
		if len(c.lab.Needs) == 0 { // any other lab is no solution by itself
			roots[filepath.Dir(c.dir)] = true
		}
	}
	switch all := slices.Sorted(maps.Keys(roots)); {
	case len(all) == 0:
		return found, nil, fmt.Errorf("found no 6.824 or 6.5840 solution in %s: it has no package raft with a function Make", src)
	case roots[src]:
		found.root = src
	case len(all) == 1:
		found.root = all[0]
	default:
		return found, nil, several(all)
	}

	found.dirs = map[string]string{}
	for _, lab := range labs {
		var dirs []string
		for _, c := range candidates {
			if c.lab.Name == lab.Name && filepath.Dir(c.dir) == found.root {
				dirs = append(dirs, c.dir)
			}
		}
		switch usual := filepath.Join(found.root, packageOf(lab)); {
		case slices.Contains(dirs, usual):
			found.dirs[lab.Name] = packageOf(lab)
		case len(dirs) == 1:
			found.dirs[lab.Name] = filepath.Base(dirs[0])
		case len(dirs) > 1:
			return found, nil, several(dirs)
		}
	}
	for _, c := range candidates {
		if c.dir != filepath.Join(found.root, found.dirs[c.lab.Name]) {
			passedOver = append(passedOver, c.dir)
		}
	}
	return found, passedOver, nil
}

func several(dirs []string) error {
	return fmt.Errorf("found several solutions; name one of these folders as SRC:\n  %s", strings.Join(dirs, "\n  "))
}

func packageOf(lab manifest.Lab) string { return path.Base(lab.Dir) }

func findCandidates(src string, labs []manifest.Lab) ([]candidate, error) {
	var candidates []candidate
	err := filepath.WalkDir(src, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != src && (manifest.IgnoredByGo(entry.Name()) || entry.Name() == "vendor"):
			return filepath.SkipDir
		case entry.IsDir() && isRaftlabTree(name):
			return filepath.SkipDir // such as an earlier import
		case !entry.Type().IsRegular() || !isSource(entry.Name()):
			return nil
		}
		// A file with a syntax error still shows what it is, and the compiler
		// will say more of the error than could be said here.
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if file == nil {
			return err
		}
		for _, lab := range labs {
			if lab.Classic != "" && file.Name.Name == packageOf(lab) && slices.Contains(declaredIn(file), lab.Classic) {
				candidates = append(candidates, candidate{lab, filepath.Dir(name)})
			}
		}
		return nil
	})
	return slices.CompactFunc(candidates, func(a, b candidate) bool { return a.dir == b.dir }), err
}

func isRaftlabTree(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, manifest.FileName))
	return err == nil
}

func isSource(name string) bool {
	return path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !manifest.IgnoredByGo(name)
}

// declaredIn returns the package-level names that file declares. A method or a
// field is written after its type, as in "Raft.Start".
func declaredIn(file *ast.File) []string {
	var names []string
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			names = append(names, receiverOf(decl)+decl.Name.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				names = append(names, declaredBy(spec)...)
			}
		}
	}
	return names
}

// receiverOf returns "T." for a method of T, and "" for a function.
func receiverOf(fn *ast.FuncDecl) string {
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for node := range ast.Preorder(fn.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

func declaredBy(spec ast.Spec) []string {
	var names []string
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			names = append(names, name.Name)
		}
	case *ast.TypeSpec:
		names = append(names, spec.Name.Name)
		if structure, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					names = append(names, spec.Name.Name+"."+name.Name)
				}
			}
		}
	}
	return names
}
