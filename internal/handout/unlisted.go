package handout

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

// checkUnlisted refuses a lab whose tests need a test file that the manifest
// keeps back. They pass in the staff's tree, and would run for no student.
func (c *Course) checkUnlisted(lab manifest.Lab) error {
	tests, err := classwork.ReadFiles(c.tree, lab.Dir, func(file string) bool {
		return path.Dir(file) == lab.Dir && strings.HasSuffix(file, "_test.go")
	})
	if err != nil {
		return err
	}
	positions, packages := token.NewFileSet(), map[string][]*ast.File{}
	for _, name := range tests.Paths() {
		file, err := parser.ParseFile(positions, name, tests[name], parser.SkipObjectResolution)
		if err != nil && lab.Supplies(name) {
			return err
		}
		packages[file.Name.Name] = append(packages[file.Name.Name], file)
	}
	fileOf := func(pos token.Pos) string { return positions.PositionFor(pos, false).Filename }
	for _, files := range packages {
		for _, object := range neededBy(lab, files, positions) {
			if file := fileOf(object.Pos()); file != "" && !lab.Supplies(file) {
				return fmt.Errorf("students need %s, which is in %s; add %q to the lab's supplied in %s",
					object.Name(), file, path.Base(file), manifest.FileName)
			}
		}
	}
	return nil
}

// neededBy returns the lab's parts among one package of tests, and all that its
// supplied files refer to.
func neededBy(lab manifest.Lab, files []*ast.File, positions *token.FileSet) (needed []types.Object) {
	// Without an importer every import is an error, but the package's own names resolve.
	lenient := types.Config{Error: func(error) {}}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	pkg, _ := lenient.Check(lab.Dir, positions, files, &info)
	for _, part := range lab.Parts {
		if test := pkg.Scope().Lookup(part.Test); test != nil {
			needed = append(needed, test)
		}
	}
	for _, file := range files {
		if !lab.Supplies(positions.File(file.FileStart).Name()) {
			continue
		}
		for node := range ast.Preorder(file) {
			if name, ok := node.(*ast.Ident); ok && info.Uses[name] != nil {
				needed = append(needed, info.Uses[name])
			}
		}
	}
	return needed
}
