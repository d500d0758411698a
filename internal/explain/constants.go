package explain

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/inspect"
	"github.com/raftlab/raftlab/sim"
)

// These keep the constants small enough to travel in a run's environment.
const (
	maxConstants    = 300
	maxConstantText = 100
)

// readConstants finds the names of enumerations, such as a server's roles, in the
// package at dir and the solutions that it imports. What does not parse has none.
func readConstants(root, dir string) inspect.Constants {
	constants := inspect.Constants{}
	for dirs, i := []string{dir}, 0; i < len(dirs); i++ {
		names, _ := filepath.Glob(filepath.Join(root, dirs[i], "*.go"))
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				continue
			}
			addConstants(constants, file)
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), sim.Module)
				if ours && filepath.IsLocal(imported) && !sim.IsMachinery(imported) && !slices.Contains(dirs, imported) {
					dirs = append(dirs, imported)
				}
			}
		}
	}
	return constants
}

func addConstants(constants inspect.Constants, file *ast.File) {
	for _, declaration := range file.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		var model *ast.ValueSpec // a line without a value repeats the one before
		for line, spec := range block.Specs {
			spec := spec.(*ast.ValueSpec)
			if len(spec.Values) > 0 {
				model = spec
			}
			if model == nil {
				break
			}
			name := spec.Names[0].Name
			typ, typed := model.Type.(*ast.Ident)
			value, known := evaluate(model.Values[0], line)
			var key string
			switch {
			case known && typed && !slices.Contains([]string{"int", "int8", "int16", "int32", "int64"}, typ.Name):
				key = fmt.Sprintf("%s.%s(%d)", file.Name, typ, value)
			case known && isRole(name):
				key = fmt.Sprintf("%s(%d)", inspect.UntypedRole, value)
			default:
				continue
			}
			if len(constants) < maxConstants && len(key)+len(name) <= maxConstantText && name != "_" {
				constants[key] = name
			}
		}
	}
}

func isRole(name string) bool {
	return slices.ContainsFunc([]string{"follower", "candidate", "leader"}, func(role string) bool {
		rest := strings.Replace(strings.ToLower(name), role, "", 1)
		return slices.Contains([]string{"", "role", "state", "status"}, strings.Trim(rest, "_"))
	})
}

// evaluate knows numbers, iota and their sums.
func evaluate(expr ast.Expr, iota int) (value int, known bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		value, err := strconv.Atoi(expr.Value)
		return value, err == nil
	case *ast.Ident:
		return iota, expr.Name == "iota"
	case *ast.BinaryExpr:
		x, xKnown := evaluate(expr.X, iota)
		y, yKnown := evaluate(expr.Y, iota)
		return x + y, xKnown && yKnown && expr.Op == token.ADD
	}
	return 0, false
}
