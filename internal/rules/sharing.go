package rules

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"
)

// All servers of a run live in one process, where they could share what real
// machines cannot. This file guesses at that from syntax alone, and errs towards
// saying too much: a person decides.

var (
	fileOpeners = []string{
		"os.Create", "os.CreateTemp", "os.DirFS", "os.Mkdir", "os.MkdirAll", "os.Open", "os.OpenFile", "os.OpenInRoot", "os.OpenRoot",
		"os.ReadDir", "os.ReadFile", "os.WriteFile", "ioutil.ReadDir", "ioutil.ReadFile", "ioutil.TempFile", "ioutil.WriteFile",
	}
	// standardMutators are the builtins, and the methods of sync, atomic and
	// container, that change their operand.
	standardMutators = []string{
		"clear", "copy", "delete",
		"Add", "CompareAndSwap", "Delete", "LoadOrStore", "PushBack", "PushFront", "Store", "Swap", "Write",
	}
)

// findSharing looks at the files of one package.
func (in *inspection) findSharing(files []*ast.File) {
	variables, mutators := declarations(files)
	for _, file := range files {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Name.Name == "init" && function.Recv == nil {
				continue // it runs before there are servers
			}
			local := localNames(decl)
			for node := range ast.Preorder(decl) {
				for _, changed := range changedBy(node, mutators) {
					if name := rootOf(changed); variables[name] && !local[name] {
						delete(variables, name) // once is enough
						in.Sharing = append(in.Sharing, in.at(changed, "the package variable %s can change while servers run", name))
					}
				}
			}
		}
		in.findOutsideUse(file)
	}
}

func (in *inspection) findOutsideUse(file *ast.File) {
	eachSelector(file, func(selector *ast.SelectorExpr, pkg string) {
		if name := path.Base(pkg) + "." + selector.Sel.Name; slices.Contains(fileOpeners, name) {
			in.Sharing = append(in.Sharing, in.at(selector, "%s uses files, which all servers of a run share", name))
		}
	})
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && strings.Contains(literal.Value, "RAFTLAB_") {
			in.Sharing = append(in.Sharing, in.at(literal, "this names a variable in which the harness says which test runs"))
		}
	}
}

// declarations returns a package's variables, and the names of the functions and
// methods that may change an operand.
func declarations(files []*ast.File) (variables, mutators map[string]bool) {
	variables, mutators = map[string]bool{}, map[string]bool{}
	for _, name := range standardMutators {
		mutators[name] = true
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv.NumFields() == 1 {
					if _, pointer := decl.Recv.List[0].Type.(*ast.StarExpr); pointer {
						mutators[decl.Name.Name] = true
					}
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if values, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
						for _, name := range values.Names {
							variables[name.Name] = name.Name != "_"
						}
					}
				}
			}
		}
	}
	return variables, mutators
}

// localNames returns what a function declares anywhere within it.
func localNames(decl ast.Decl) map[string]bool {
	local := map[string]bool{}
	if _, isFunction := decl.(*ast.FuncDecl); !isFunction {
		return local
	}
	for node := range ast.Preorder(decl) {
		var names []*ast.Ident
		switch node := node.(type) {
		case *ast.Field:
			names = node.Names
		case *ast.ValueSpec:
			names = node.Names
		case *ast.AssignStmt:
			for _, left := range node.Lhs {
				if name, ok := left.(*ast.Ident); ok && node.Tok == token.DEFINE {
					names = append(names, name)
				}
			}
		}
		for _, name := range names {
			local[name.Name] = true
		}
	}
	return local
}

// changedBy returns the operands that node changes, or lets others change.
func changedBy(node ast.Node, mutators map[string]bool) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.SendStmt:
		return []ast.Expr{node.Chan}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return []ast.Expr{node.X}
		}
	case *ast.CallExpr:
		if method, ok := node.Fun.(*ast.SelectorExpr); ok && mutators[method.Sel.Name] {
			return []ast.Expr{method.X}
		}
		if builtin, ok := node.Fun.(*ast.Ident); ok && mutators[builtin.Name] {
			return node.Args[:min(len(node.Args), 1)]
		}
	}
	return nil
}

// rootOf returns "v" for an operand such as (*v).field[i].
func rootOf(operand ast.Expr) string {
	for {
		switch outer := ast.Unparen(operand).(type) {
		case *ast.Ident:
			return outer.Name
		case *ast.SelectorExpr:
			operand = outer.X
		case *ast.IndexExpr:
			operand = outer.X
		case *ast.StarExpr:
			operand = outer.X
		default:
			return ""
		}
	}
}
