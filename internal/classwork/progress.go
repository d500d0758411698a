package classwork

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"slices"

	"github.com/raftlab/raftlab/internal/manifest"
)

// Progress is what a solution's source tells of how far its author has come.
// The zero value stands for "cannot tell", and takes everything as started.
type Progress struct {
	// Untouched means that the lab is still the skeleton that was handed out.
	Untouched bool

	used map[string]bool
}

// ProgressOf looks at tree's solution to lab. What it cannot read or parse is
// left for the compiler to report.
func ProgressOf(tree fs.FS, lab manifest.Lab) Progress {
	solution, err := ReadSolution(tree, lab)
	if err != nil || len(solution) == 0 {
		return Progress{}
	}
	var progress Progress
	if record, err := ReadRecord(tree); err == nil {
		progress.Untouched = maps.Equal(solution.Digests(), record.Labs[lab.Name].Skeleton)
	}
	used := map[string]bool{}
	for name, text := range solution {
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			return progress
		}
		AddNamesUsed(used, file)
	}
	progress.used = used
	return progress
}

// Attempted reports whether the solution shows any sign of work on part. It is
// a guess, fit to word a failure but never to decide one.
func (p Progress) Attempted(part manifest.Part) bool {
	if p.Untouched {
		return false
	}
	if p.used == nil || len(part.Uses) == 0 {
		return true
	}
	return slices.ContainsFunc(part.Uses, func(name string) bool { return p.used[name] })
}

// AddNamesUsed adds to used every name in the bodies of file's functions.
// Comments, signatures and types, which a skeleton comes with, do not count.
func AddNamesUsed(used map[string]bool, file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		body, isBody := node.(*ast.BlockStmt)
		if isBody {
			for node := range ast.Preorder(body) {
				if name, ok := node.(*ast.Ident); ok {
					used[name.Name] = true
				}
			}
		}
		return !isBody
	})
}
