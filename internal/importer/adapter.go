package importer

import (
	"bytes"
	"embed"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"text/template"

	"github.com/raftlab/raftlab/internal/skeleton"
)

// adapterFile is the name of a lab's adapter in the students' repository.
const adapterFile = "classic_adapter.go"

// Each template is named after a lab, and writes those declarations that the
// solution at hand needs. It is executed with a [names].
//
//go:embed adapters/*.tmpl
var adapterTemplates embed.FS

var adapters = template.Must(template.ParseFS(adapterTemplates, "adapters/*.tmpl"))

// Declares reports whether the lab's package declares name.
func (n names) Declares(name string) bool { return n.declared[name] }

// Uses reports whether the solution uses any of the names.
func (n names) Uses(candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(name string) bool { return n.used[name] })
}

// Lacks reports whether the solution uses a function, or a method written as
// "Type.Method", that the lab's package does not declare.
func (n names) Lacks(name string) bool {
	return n.used[unqualified(name)] && !n.declared[name]
}

// unqualified returns "Start" for both "Start" and "Raft.Start".
func unqualified(name string) string { return path.Ext("." + name)[1:] }

// adapterFor returns the adapter for a lab and the names that it declares, or
// nil if the solution needs none.
func adapterFor(lab string, solution names) (text []byte, declared []string, err error) {
	adapter := adapters.Lookup(lab + ".tmpl")
	if adapter == nil {
		return nil, nil, nil
	}
	var written bytes.Buffer
	if err := adapter.Execute(&written, solution); err != nil {
		return nil, nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), adapterFile, written.Bytes(), parser.SkipObjectResolution)
	if err != nil || len(declaredIn(file)) == 0 {
		return nil, nil, err
	}
	text, err = skeleton.Tidy(written.Bytes())
	return text, declaredIn(file), err
}
