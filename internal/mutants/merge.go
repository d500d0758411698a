package mutants

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Building a patched lab costs far more than catching its bug, so patches share a
// build where they can. A function that a patch changes gets the patched body as
// well as its own, and a variable of the environment chooses:
//
//	func (rf *Raft) lastIndex() int {
//		if raftlabMutant == "raft/off-by-one" {
//			return func() int { return len(rf.log) }()
//		}
//		return len(rf.log) - 1
//	}
//
// That adds no scheduling point, so a seed takes the same steps as in a build of
// the one patch. Only line numbers differ.

const (
	mutantVariable = "RAFTLAB_MUTANT"
	switchFile     = "raftlab_mutant.go"
	switchSource   = "package %s\n\nimport \"os\"\n\nvar raftlabMutant = os.Getenv(%q)\n"
)

// A merger gathers patches into one source.
type merger struct {
	tree       fs.FS
	base       Changes             // what all of them go on top of
	outlines   map[string]*outline // of the files as they are in the base
	insertions map[insertion]bool
	names      map[string]string // each new field or function, by folder and name
}

type insertion struct {
	file   string
	offset int
	text   string
}

func newMerger(tree fs.FS, base Changes) *merger {
	return &merger{tree: tree, base: base, outlines: map[string]*outline{}, insertions: map[insertion]bool{}, names: map[string]string{}}
}

// add merges a patch's changes, and reports whether it could. They may alter the
// bodies of functions, and add imports and unexported fields and functions. Anything
// else would show in the runs of other patches.
func (m *merger) add(id string, changes Changes) bool {
	var insertions []insertion
	names := maps.Clone(m.names)
	for file, content := range changes {
		if old, inBase := m.base[file]; inBase && string(old) == string(content) {
			continue
		}
		before, after := m.outlineOf(file), parseOutline(content)
		if before == nil || after == nil || !after.keeps(before) {
			return false
		}
		for key, d := range after.declarations {
			old, existed := before.declarations[key]
			switch name := path.Join(path.Dir(file), d.name); {
			case existed && old.body == d.body:
			case existed:
				insertions = append(insertions, insertion{file, old.opens, d.branch(id)})
			case d.home == "" || d.home != importsHome && (ast.IsExported(d.name) || cmp.Or(names[name], key+d.body) != key+d.body):
				return false
			default:
				names[name] = key + d.body
				insertions = append(insertions, insertion{file, before.homes[d.home], d.source})
			}
		}
	}
	m.names = names
	for _, i := range insertions {
		m.insertions[i] = true
	}
	return true
}

func (m *merger) outlineOf(file string) *outline {
	if _, known := m.outlines[file]; !known {
		content, inBase := m.base[file]
		if !inBase {
			content, _ = fs.ReadFile(m.tree, file) // Suite.Changes has read it
		}
		m.outlines[file] = parseOutline(content)
	}
	return m.outlines[file]
}

// changes returns the base with all that has been added.
func (m *merger) changes() Changes {
	merged, edited := maps.Clone(m.base), map[string]string{}
	lastFirst := func(a, b insertion) int { return cmp.Or(b.offset-a.offset, cmp.Compare(a.text, b.text)) }
	for _, i := range slices.SortedFunc(maps.Keys(m.insertions), lastFirst) {
		file := m.outlines[i.file]
		text := cmp.Or(edited[i.file], file.text)
		edited[i.file] = text[:i.offset] + i.text + text[i.offset:]
		merged[i.file] = []byte(edited[i.file])
		merged[path.Join(path.Dir(i.file), switchFile)] = fmt.Appendf(nil, switchSource, file.pkg, mutantVariable)
	}
	return merged
}

// An outline is a Go file's declarations, with each field of a struct as one.
type outline struct {
	text, pkg    string
	declarations map[string]declaration // by their text, less any body
	homes        map[string]int         // where to put new imports, functions, and each struct's fields
}

const (
	importsHome   = "import"
	functionsHome = "func"
)

type declaration struct {
	name   string
	home   string // empty for one that no patch may add
	source string // what to put there

	results, body string // of a function
	opens         int    // the offset after its opening brace
}

// branch returns the statement that runs a function's body in place of another.
func (d declaration) branch(id string) string {
	call := fmt.Sprintf("func() %s %s()", d.results, d.body)
	if d.results == "" {
		return fmt.Sprintf("\nif raftlabMutant == %q { %s; return }\n", id, call)
	}
	return fmt.Sprintf("\nif raftlabMutant == %q { return %s }\n", id, call)
}

// keeps reports whether o has all of before's declarations, imports aside.
func (o *outline) keeps(before *outline) bool {
	for key, d := range before.declarations {
		if _, kept := o.declarations[key]; !kept && d.home != importsHome {
			return false
		}
	}
	return true
}

// parseOutline returns nil if content is not Go.
func parseOutline(content []byte) *outline {
	o := &outline{text: strings.ReplaceAll(string(content), "\r\n", "\n"), declarations: map[string]declaration{}}
	file, err := parser.ParseFile(token.NewFileSet(), "", o.text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	o.pkg = file.Name.Name
	o.homes = map[string]int{importsHome: offset(file.Name.End()), functionsHome: len(o.text)}
	for _, spec := range file.Imports {
		o.declarations[o.source(spec)] = declaration{home: importsHome, source: "\nimport " + o.source(spec) + "\n"}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			o.addFunction(decl)
		case *ast.GenDecl:
			if decl.Tok != token.IMPORT && !o.addStruct(decl) {
				o.declarations[o.source(decl)] = declaration{}
			}
		}
	}
	return o
}

func (o *outline) addFunction(f *ast.FuncDecl) {
	if f.Body == nil || f.Name.Name == "init" {
		o.declarations[o.source(f)] = declaration{}
		return
	}
	d := declaration{name: f.Name.Name, home: functionsHome, source: "\n" + o.source(f) + "\n"}
	d.body, d.opens = o.source(f.Body), offset(f.Body.Lbrace)+1
	if f.Type.Results != nil {
		d.results = o.source(f.Type.Results)
	}
	o.declarations[o.text[offset(f.Pos()):d.opens]] = d
}

// addStruct reports whether decl declares one struct type and nothing else.
func (o *outline) addStruct(decl *ast.GenDecl) bool {
	if decl.Tok != token.TYPE || len(decl.Specs) != 1 {
		return false
	}
	fields, isStruct := decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType)
	if !isStruct {
		return false
	}
	heading := o.text[offset(decl.Pos()):offset(fields.Fields.Opening)]
	o.declarations[heading], o.homes[heading] = declaration{}, offset(fields.Fields.Closing)
	for _, field := range fields.Fields.List {
		if field.Names == nil {
			o.declarations[heading+o.source(field)] = declaration{}
		}
		for _, name := range field.Names {
			source := "\n" + name.Name + " " + o.source(field.Type) + "\n"
			o.declarations[heading+source] = declaration{name: name.Name, home: heading, source: source}
		}
	}
	return true
}

func (o *outline) source(node ast.Node) string { return o.text[offset(node.Pos()):offset(node.End())] }

// offset is for a file that is alone in its FileSet.
func offset(pos token.Pos) int { return int(pos) - 1 }
