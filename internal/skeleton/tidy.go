package skeleton

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// packageName finds the name that a package conventionally has: its path's
// last word, before any major version.
var packageName = regexp.MustCompile(`(\w+?)(/v\d+)?$`)

// Tidy formats Go source and removes the imports that it does not use.
func Tidy(src []byte) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", src, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	qualifiers := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				qualifiers[name.Name] = true
			}
		}
	}
	for _, spec := range slices.Clone(file.Imports) {
		path := strings.Trim(spec.Path.Value, "\"`")
		switch {
		case spec.Name != nil && !qualifiers[spec.Name.Name]:
			astutil.DeleteNamedImport(files, file, spec.Name.Name, path)
		case spec.Name == nil && !qualifiers[packageName.FindStringSubmatch(path)[1]]:
			astutil.DeleteImport(files, file, path)
		}
	}
	var tidy bytes.Buffer
	err = format.Node(&tidy, files, file)
	return tidy.Bytes(), err
}
