package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/raftlab/raftlab/sim"
)

func TestAdviceIsCompleteAndShort(t *testing.T) {
	all, err := load()
	if err != nil {
		t.Fatal(err)
	}
	for property, advice := range all {
		if lab, general, special := strings.Cut(property, "/"); special {
			if advice = For(lab, general); advice.Causes[0] != all[property].Causes[0] || all[general].Rule == "" {
				t.Errorf("%s replaces no general advice", property)
			}
		}
		if advice.Rule == "" || advice.Source == "" || len(advice.Causes) == 0 || len(advice.Causes) > 4 {
			t.Errorf("%s needs a rule, a source and from one to four causes", property)
		}
		for _, line := range append([]string{advice.Rule}, advice.Causes...) {
			if utf8.RuneCountInString(line) > 130 {
				t.Errorf("%s: too long for one line: %s", property, line)
			}
		}
	}
}

func TestEveryPropertyHasAdvice(t *testing.T) {
	reported := reportedProperties(t, "../..")
	for _, sample := range []string{"Election Safety", "Log Matching", "Durable Term", "deadlock", "real time"} {
		if reported[sample] == "" {
			t.Errorf("the search of the source misses %q", sample)
		}
	}
	for property, file := range reported {
		if For("", property).Rule == "" {
			t.Errorf("%s reports %q, on which no file here has advice", file, property)
		}
	}
}

// propertyArgument says which argument of a function names a property.
var propertyArgument = map[string]int{"Fail": 0, "FailStuck": 0, "violation": 0, "Expect": 1}

// reportedProperties returns, for each property in the module's source, a file that reports it.
func reportedProperties(t *testing.T, root string) map[string]string {
	reported, constants, uses := map[string]string{}, map[string][]ast.Expr{}, map[ast.Expr]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != root && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) && entry.IsDir():
			return fs.SkipDir
		case filepath.Ext(path) != ".go" || isTestOfMachinery(root, path):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				constants[spec.Names[0].Name] = append(constants[spec.Names[0].Name], spec.Values[0])
			}
			if property := propertyIn(node); property != nil {
				uses[property] = path
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for use, file := range uses {
		for _, value := range append([]ast.Expr{use}, constants[nameOf(use)]...) {
			if literal, ok := value.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				property, _ := strconv.Unquote(literal.Value) // it has parsed
				reported[property] = file
			}
		}
	}
	return reported
}

func propertyIn(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.CallExpr:
		if i, reports := propertyArgument[nameOf(node.Fun)]; reports && i+1 < len(node.Args) {
			return node.Args[i]
		}
	case *ast.CompositeLit:
		if name := nameOf(node.Type); (name == "LimitError" || name == "Violation") && len(node.Elts) > 0 {
			return node.Elts[0]
		}
	case *ast.KeyValueExpr:
		if nameOf(node.Key) == "Property" {
			return node.Value
		}
	case *ast.ValueSpec:
		if strings.HasPrefix(node.Names[0].Name, "Property") && len(node.Values) == 1 {
			return node.Values[0]
		}
	}
	return nil
}

func nameOf(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return ""
}

// isTestOfMachinery tells a lab's scenarios from tests whose failures no student sees.
func isTestOfMachinery(root, path string) bool {
	return strings.HasSuffix(path, "_test.go") && sim.IsMachinery(strings.TrimPrefix(filepath.ToSlash(path), root+"/"))
}
