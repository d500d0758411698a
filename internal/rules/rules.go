// Package rules says which source a solution may hold. Check, pack and grade all
// ask it, so a student hears of a refusal before the grader sees the code.
//
// A solution runs in one process with the harness, whose word on a run is final.
// Go's type safety is all that stands between them, so the rules refuse the ways
// around it, and the ways to the descriptor that carries the verdict.
package rules

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
)

// MaxSource is the most bytes of source that one lab's solution may have.
const MaxSource = 2 << 20

// A Finding is something to say about one place in the source.
type Finding struct {
	File string
	Line int // 0 for the whole file
	Text string
}

func (f Finding) String() string {
	if f.Line == 0 {
		return f.File + ": " + f.Text
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Text)
}

// A Solution is the student's share of a lab's build. It may be compiled only if
// it has neither Refusals nor Malformed files.
type Solution struct {
	// Files are those of the lab, the labs that it needs, and the student's other
	// packages that these import.
	Files     classwork.Files
	Refusals  []Finding
	Malformed []Finding
	// Sharing lists where servers may share state. It is for staff to review.
	Sharing []Finding
}

// foreignSource holds the endings of the files besides Go source that the go
// command builds into a package.
var foreignSource = []string{".c", ".cc", ".cpp", ".cxx", ".f", ".F", ".f90", ".for", ".m", ".s", ".S", ".sx", ".swig", ".swigcxx", ".syso"}

// IsSource reports whether the go command would build a file of this name.
func IsSource(file string) bool {
	return path.Ext(file) == ".go" || slices.Contains(foreignSource, path.Ext(file))
}

// IsWork reports whether file is source of the student's own.
func IsWork(course *manifest.Manifest, file string) bool {
	return course.Owns(file) || slices.Contains(foreignSource, path.Ext(file)) && course.Owns(file+".go")
}

// ReadWork reads all of the student's own source in tree.
func ReadWork(tree fs.FS, course *manifest.Manifest) (classwork.Files, error) {
	work := classwork.Files{}
	dirs := []string{course.ExtraDir}
	for _, lab := range course.Labs {
		dirs = append(dirs, lab.Dir)
	}
	for _, dir := range dirs {
		files, err := classwork.ReadFiles(tree, dir, func(file string) bool { return IsWork(course, file) })
		if err != nil {
			return nil, err
		}
		maps.Copy(work, files)
	}
	return work, nil
}

// Inspect picks the solution to lab from a student's work, and holds it to the rules.
func Inspect(course *manifest.Manifest, lab manifest.Lab, work classwork.Files) *Solution {
	in := &inspection{Files: classwork.Files{}, course: course, work: work, positions: token.NewFileSet()}
	for _, needed := range course.WithNeeds([]manifest.Lab{lab}) {
		in.packages = append(in.packages, needed.Dir)
	}
	for i := 0; i < len(in.packages); i++ { // imports add to the list
		var files []*ast.File
		for _, name := range in.filesIn(in.packages[i]) {
			if file := in.take(name); file != nil {
				in.checkImports(file)
				in.checkDirectives(file)
				files = append(files, file)
			}
		}
		in.findSharing(files)
	}
	return &in.Solution
}

type inspection struct {
	Solution
	course    *manifest.Manifest
	work      classwork.Files
	positions *token.FileSet
	packages  []string // the folders found to be in the build
	size      int
}

func (in *inspection) filesIn(dir string) []string {
	return slices.DeleteFunc(in.work.Paths(), func(file string) bool { return path.Dir(file) != dir })
}

// take adds a file to the solution and parses it, if it is in the build.
func (in *inspection) take(name string) *ast.File {
	source := in.work[name]
	if !inBuild(name, source) {
		return nil
	}
	in.Files[name] = source
	if in.size += len(source); in.size > MaxSource {
		in.Refusals = append(in.Refusals, Finding{name, 0, fmt.Sprintf("with this file the solution has more than %d MiB of source", MaxSource>>20)})
		return nil
	}
	if path.Ext(name) != ".go" {
		in.Refusals = append(in.Refusals, Finding{name, 0, "a solution is Go source alone, without assembly, C or object files"})
		return nil
	}
	file, err := parser.ParseFile(in.positions, name, source, parser.ParseComments|parser.SkipObjectResolution)
	if list, malformed := errors.AsType[scanner.ErrorList](err); malformed {
		in.Malformed = append(in.Malformed, Finding{name, list[0].Pos.Line, "syntax error: " + list[0].Msg})
		return nil
	}
	return file
}

// inBuild reports whether any of the grader's builds would compile the file.
func inBuild(name string, source []byte) bool {
	context := build.Default
	context.GOOS, context.CgoEnabled = "linux", true
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(source)), nil }
	for _, context.BuildTags = range [][]string{nil, {"race"}, {"raftlab_sim"}, {"race", "raftlab_sim"}} {
		if matches, err := context.MatchFile("", path.Base(name)); matches || err != nil {
			return true
		}
	}
	return false
}

func (in *inspection) at(node ast.Node, format string, args ...any) Finding {
	position := in.positions.PositionFor(node.Pos(), false) // whatever a //line directive says
	return Finding{position.Filename, position.Line, fmt.Sprintf(format, args...)}
}

func (in *inspection) refuse(node ast.Node, format string, args ...any) {
	in.Refusals = append(in.Refusals, in.at(node, format, args...))
}

// Lines returns the findings, one a line.
func Lines(findings []Finding) string {
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = finding.String()
	}
	return strings.Join(lines, "\n")
}
