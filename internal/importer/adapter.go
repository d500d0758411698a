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
// solution at hand needs. It is executed with a [subject].
//
//go:embed adapters/*.tmpl
var adapterTemplates embed.FS

var adapters = template.Must(template.ParseFS(adapterTemplates, "adapters/*.tmpl"))

// A subject is the package that an adapter is written for.
type subject struct {
	*pkg
	used map[string]bool // in any function of the whole solution
}

// Declares reports whether the package declares name, as [declaredIn] writes it.
func (s subject) Declares(name string) bool {
	return slices.ContainsFunc(s.kept, func(file *source) bool { return slices.Contains(declaredIn(file.syntax), name) })
}

// SparesSnapshot reports whether a method of the package's old Persister kept
// the snapshot when it was given none.
func (s subject) SparesSnapshot(method string) bool {
	return slices.ContainsFunc(s.harness, func(file *source) bool { return file.sparesSnapshot(method) })
}

// Uses reports whether the solution uses any of the names.
func (s subject) Uses(candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(name string) bool { return s.used[name] })
}

// Lacks reports whether the solution uses a function, or a method written as
// "Type.Method", that the package does not declare.
func (s subject) Lacks(name string) bool {
	return s.used[unqualified(name)] && !s.Declares(name)
}

// unqualified returns "Start" for both "Start" and "Raft.Start".
func unqualified(name string) string { return path.Ext("." + name)[1:] }

// adapterFor returns the adapter for a lab and the names that it declares, or
// nil if the solution needs none.
func adapterFor(lab string, solution subject) (text []byte, declared []string, err error) {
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
