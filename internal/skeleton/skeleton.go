// Package skeleton derives the file that students start from out of a file of
// the reference solution, so that the two cannot drift apart.
//
// Everything is private unless its doc comment holds a directive:
//
//	//raftlab:keep             copy this declaration, or this field of a todo struct
//	//raftlab:todo PART HINT   keep the doc comment and the signature, or the kept
//	                           fields, and put the hint in place of the rest
//	//raftlab:stub CODE        a line of a todo function's body, which otherwise
//	                           returns zero values
//	//raftlab:later PART HINT  show the function commented out: tests take a method
//	                           that is missing for a part that is not started
//
// A todo that stands alone between declarations is just a hint. Consecutive
// lines for one part make one hint.
package skeleton

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// A source is a solution file on its way to becoming a skeleton.
type source struct {
	text  string
	files *token.FileSet
	file  *ast.File
	parts []string // those that a hint may name
	// pending holds the directives that nothing has acted on yet.
	pending map[token.Pos]directive
}

// Make returns the skeleton of a solution file, or nil if all of it is private.
// Hints may name the given parts. The name appears in errors.
func Make(name string, solution []byte, parts []string) ([]byte, error) {
	s := &source{text: string(solution), files: token.NewFileSet(), parts: parts}
	var err error
	if s.file, err = parser.ParseFile(s.files, name, solution, parser.ParseComments); err != nil {
		return nil, err
	}
	if err := s.readDirectives(); err != nil || len(s.pending) == 0 {
		return nil, err
	}

	pieces := map[token.Pos]string{}
	for _, decl := range s.file.Decls {
		if pieces[decl.Pos()], err = s.declaration(decl); err != nil {
			return nil, err
		}
	}
	for _, group := range s.file.Comments {
		if s.standsAlone(group) {
			pieces[group.Pos()] = s.take(group, todo).hints()
		}
	}
	if len(s.pending) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(s.pending)))
		return nil, s.errorAt(first, fmt.Errorf("%s%s has no effect here", prefix, s.pending[first].verb))
	}

	text := s.doc(s.file.Doc) + "package " + s.file.Name.Name + "\n"
	for _, pos := range slices.Sorted(maps.Keys(pieces)) {
		text += "\n" + pieces[pos] + "\n"
	}
	skeleton, err := Tidy([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: its stubs are not valid Go: %w", name, err)
	}
	return skeleton, nil
}

// declaration returns what students get of decl.
func (s *source) declaration(decl ast.Decl) (string, error) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if len(s.take(decl.Doc, keep)) > 0 {
			return s.whole(decl.Doc, decl), nil
		}
		return s.function(decl)
	case *ast.GenDecl:
		if len(s.take(decl.Doc, keep)) > 0 || decl.Tok == token.IMPORT {
			return s.whole(decl.Doc, decl), nil
		}
		return s.structure(decl), nil
	}
	return "", nil
}

// whole returns a declaration with its comments, below any hints.
func (s *source) whole(doc *ast.CommentGroup, decl ast.Decl) string {
	return s.take(doc, todo).hints() + "\n" + s.doc(doc) + s.throughLine(decl)
}

func (s *source) function(fn *ast.FuncDecl) (string, error) {
	signature := s.between(fn.Pos(), fn.Type.End())
	if hints := s.take(fn.Doc, later).hints(); hints != "" {
		commented := "// " + strings.ReplaceAll(signature, "\n", "\n// ") + "\n"
		return s.doc(fn.Doc) + "//\n" + hints + "//\n" + commented, nil
	}
	hints := s.take(fn.Doc, todo).hints()
	if hints == "" {
		return "", nil
	}
	body := s.take(fn.Doc, stub).lines()
	if body == "" {
		var err error
		if body, err = returnZeros(fn.Type.Results); err != nil {
			return "", s.errorAt(fn.Pos(), err)
		}
	}
	return s.doc(fn.Doc) + signature + " {\n" + hints + body + "}", nil
}

// structure returns the kept fields of a todo struct.
func (s *source) structure(decl *ast.GenDecl) string {
	if decl.Tok != token.TYPE || decl.Lparen.IsValid() {
		return ""
	}
	structure, ok := decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType)
	if !ok {
		return ""
	}
	hints := s.take(decl.Doc, todo).hints()
	if hints == "" {
		return ""
	}
	fields := ""
	for _, field := range structure.Fields.List {
		if len(s.take(field.Doc, keep))+len(s.take(field.Comment, keep)) > 0 {
			fields += s.doc(field.Doc) + s.throughLine(field)
		}
	}
	body := strings.TrimPrefix(fields+"\n"+hints, "\n")
	return s.doc(decl.Doc) + s.between(decl.Pos(), structure.Fields.Opening) + "{\n" + body + "}"
}

// returnZeros returns a statement that returns zero for each result.
func returnZeros(results *ast.FieldList) (string, error) {
	if results == nil {
		return "", nil
	}
	var zeros []string
	for _, result := range results.List {
		zero := zeroOf(result.Type)
		if zero == "" {
			return "", errors.New("a result's zero value is not plain from its type; add " + prefix + "stub with a return statement")
		}
		zeros = append(zeros, slices.Repeat([]string{zero}, max(1, len(result.Names)))...)
	}
	return "return " + strings.Join(zeros, ", ") + "\n", nil
}

// zeroOf returns a type's zero value, or "" if the syntax does not tell.
func zeroOf(typ ast.Expr) string {
	switch typ := typ.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType:
		return "nil"
	case *ast.ArrayType:
		if typ.Len == nil {
			return "nil"
		}
	case *ast.Ident:
		return map[string]string{
			"any": "nil", "error": "nil", "bool": "false", "string": `""`,
			"int": "0", "int64": "0", "uint64": "0",
		}[typ.Name]
	}
	return ""
}

// standsAlone reports whether a comment lies below the imports and between
// declarations, touching none.
func (s *source) standsAlone(group *ast.CommentGroup) bool {
	touches := func(decl ast.Decl) bool {
		return s.line(decl.Pos())-1 <= s.line(group.End()) && s.line(group.Pos()) <= s.line(decl.End())
	}
	return group.Pos() > s.file.Package && !slices.ContainsFunc(s.file.Decls, touches)
}

// doc returns a doc comment without its directives.
func (s *source) doc(group *ast.CommentGroup) string {
	if group == nil {
		return ""
	}
	return s.throughLine(group)
}

// throughLine returns a node's text and the rest of its last line, which may
// hold a comment, without directives.
func (s *source) throughLine(node ast.Node) string {
	rest, _, _ := strings.Cut(s.text[s.files.Position(node.End()).Offset:], "\n")
	return withoutDirectives(s.between(node.Pos(), node.End()) + rest + "\n")
}

func (s *source) between(from, to token.Pos) string {
	return s.text[s.files.Position(from).Offset:s.files.Position(to).Offset]
}

func (s *source) line(pos token.Pos) int { return s.files.Position(pos).Line }

func (s *source) errorAt(pos token.Pos, err error) error {
	return fmt.Errorf("%v: %w", s.files.Position(pos), err)
}
