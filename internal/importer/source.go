package importer

import (
	"bytes"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
)

// A source is one Go file of the solution.
type source struct {
	name   string
	text   []byte
	syntax *ast.File // partial if the file has a syntax error
}

func readSource(name string) (*source, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text = classwork.WithLF(bytes.TrimPrefix(text, []byte("\ufeff")))
	// The compiler reports syntax errors, once the file is in its new place.
	syntax, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
	return &source{name, text, syntax}, nil
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

// isHarness reports whether the file is the course's Persister or its tests'
// set-up, which sit among the student's files under names that a student might
// use too.
func (s *source) isHarness() bool {
	declared := declaredIn(s.syntax)
	importsTesting := func(spec *ast.ImportSpec) bool { return importPath(spec) == "testing" }
	return slices.Contains(declared, "MakePersister") && !slices.Contains(declared, "Raft") ||
		slices.Contains(declared, "config") && slices.ContainsFunc(s.syntax.Imports, importsTesting)
}

// sparesSnapshot reports whether the file's Persister has a method of this name
// that looks at its last parameter, the snapshot, before it saves. Some students
// made it so, for nil to mean "as before".
func (s *source) sparesSnapshot(method string) bool {
	for _, decl := range s.syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || receiverOf(fn)+fn.Name.Name != "Persister."+method || fn.Body == nil {
			continue
		}
		snapshot := ""
		for _, parameters := range fn.Type.Params.List {
			for _, name := range parameters.Names {
				snapshot = name.Name
			}
		}
		return slices.ContainsFunc(fn.Body.List, func(statement ast.Stmt) bool {
			test, ok := statement.(*ast.IfStmt)
			return ok && strings.Contains(types.ExprString(test.Cond), snapshot)
		})
	}
	return false
}

// rewritten returns the file with each import path passed through move. If
// language is not empty, the file is held to that version of Go.
func (s *source) rewritten(move func(importPath string) string, language string) []byte {
	text := slices.Clone(s.text)
	offset := func(pos token.Pos) int { return int(pos - s.syntax.FileStart) }
	for _, spec := range slices.Backward(s.syntax.Imports) {
		if to := move(importPath(spec)); to != importPath(spec) {
			text = slices.Replace(text, offset(spec.Path.Pos()), offset(spec.Path.End()), []byte(`"`+to+`"`)...)
		}
	}
	if language == "" || !s.syntax.Package.IsValid() {
		return text
	}
	header, body := text[:offset(s.syntax.Package)], text[offset(s.syntax.Package):]
	return append([]byte(withLanguage(string(header), language)), body...)
}

// withLanguage adds a Go version to the build constraint in a file's header,
// which is how a file keeps that version's meaning in a newer module.
func withLanguage(header, language string) string {
	var goBuild, plusBuild []constraint.Expr
	rest := ""
	for line := range strings.Lines(header) {
		switch expr, err := constraint.Parse(line); {
		case err != nil:
			rest += line
		case constraint.IsGoBuild(line):
			goBuild = append(goBuild, expr)
		default:
			plusBuild = append(plusBuild, expr)
		}
	}
	if goBuild == nil {
		goBuild = plusBuild
	}
	var all constraint.Expr = &constraint.TagExpr{Tag: language}
	for _, expr := range goBuild {
		all = &constraint.AndExpr{X: all, Y: expr}
	}
	return "//go:build " + all.String() + "\n\n" + strings.TrimLeft(rest, "\n")
}
