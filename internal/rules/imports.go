package rules

import (
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

// Standard lists the packages of Go's own library that any solution may import.
// It is an allow-list, so that a new Go release opens no new door.
var Standard = strings.Fields(`
	bufio bytes cmp compress/flate compress/gzip compress/zlib container/heap container/list container/ring context
	crypto/md5 crypto/rand crypto/sha1 crypto/sha256 crypto/sha512
	encoding encoding/base32 encoding/base64 encoding/binary encoding/csv encoding/gob encoding/hex
	encoding/json encoding/json/jsontext encoding/json/v2
	errors flag fmt hash hash/adler32 hash/crc32 hash/crc64 hash/fnv hash/maphash io io/fs io/ioutil iter
	log log/slog maps math math/big math/bits math/rand math/rand/v2 os path path/filepath
	reflect regexp runtime runtime/debug runtime/pprof slices sort strconv strings sync sync/atomic
	text/tabwriter time unicode unicode/utf16 unicode/utf8 unique uuid`)

// never holds the packages that not even the manifest can allow.
var never = []string{"C", "embed", "os/exec", "plugin", "runtime/cgo", "syscall", "testing", "unsafe"}

const (
	pastTypes     = "gets around Go's type safety"
	pastHarness   = "could speak in the harness's place"
	changesTheRun = "could change which test runs"
)

// closed holds the names in allowed packages that are refused, each with why. A
// name that ends in * stands for all that start so.
var closed = map[string]map[string]string{
	"os": {
		"NewFile": pastHarness, "StartProcess": pastHarness, "FindProcess": pastHarness,
		"Setenv": changesTheRun, "Unsetenv": changesTheRun, "Clearenv": changesTheRun,
	},
	"reflect":       {"NewAt": pastTypes, "SliceAt": pastTypes},
	"runtime":       {"Sim*": "belongs to the simulator", "Race*": "steers the race detector", "SetCgoTraceback": pastTypes},
	"runtime/debug": {"WriteHeapDump": pastHarness},
	"sync/atomic":   {"LoadPointer": pastTypes, "StorePointer": pastTypes, "SwapPointer": pastTypes, "CompareAndSwapPointer": pastTypes},
}

// isClosedMethod names the methods of reflect.Value that give away the type
// unsafe.Pointer with no import of unsafe. Their names are refused anywhere: one in
// an interface is enough for a generic function to infer that type.
func isClosedMethod(name string) bool { return name == "UnsafePointer" || name == "SetPointer" }

func whyClosed(pkg, name string) string {
	for pattern, why := range closed[pkg] {
		if matched, _ := path.Match(pattern, name); matched {
			return why
		}
	}
	return ""
}

func (in *inspection) checkImports(file *ast.File) {
	for _, spec := range file.Imports {
		imported := importPath(spec)
		if why := in.follow(imported); why != "" {
			in.refuse(spec, "import %q %s", imported, why)
		} else if spec.Name != nil && spec.Name.Name == "." && closed[imported] != nil {
			in.refuse(spec, "import %q by its name, not with a dot", imported)
		} else if in.isMissing(imported) { // the go command would look for it in other modules, and complain of those
			in.Malformed = append(in.Malformed, in.at(spec, "the files of package %q are missing", imported))
		}
	}
	eachSelector(file, func(selector *ast.SelectorExpr, pkg string) {
		if why := whyClosed(pkg, selector.Sel.Name); why != "" {
			in.refuse(selector, "%s.%s %s", path.Base(pkg), selector.Sel.Name, why)
		}
	})
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && isClosedMethod(name.Name) {
			in.refuse(name, "%s %s", name.Name, pastTypes)
		}
	}
}

// follow returns why an import is refused, or else "". A package of the student's
// own joins those to inspect.
func (in *inspection) follow(imported string) (why string) {
	dir, ours := strings.CutPrefix(imported, sim.Module)
	switch {
	case slices.Contains(never, imported) || imported != path.Clean(imported):
		return "could reach into the harness"
	case !ours && (slices.Contains(Standard, imported) || slices.Contains(in.course.Grading.Imports, imported)):
		return ""
	case !ours && path.Base(imported) == "labrpc":
		return "is another course's; raftlab import brings such a solution along"
	case !ours:
		return "is not among the packages that solutions may use; staff can add it to grading.imports in " + manifest.FileName
	case in.course.OwnsPackage(dir):
		if !slices.Contains(in.packages, dir) {
			in.packages = append(in.packages, dir)
		}
	case !slices.Contains(in.course.Grading.Libraries, dir):
		return fmt.Sprintf("is the harness's, or outside what is graded. Solutions may import the labs, packages of yours in %s/, and %s",
			in.course.ExtraDir, strings.Join(in.course.Grading.Libraries, ", "))
	}
	return ""
}

// isMissing reports whether imported is a package of the student's that has no files.
func (in *inspection) isMissing(imported string) bool {
	dir, ours := strings.CutPrefix(imported, sim.Module)
	return ours && in.course.OwnsPackage(dir) && len(in.filesIn(dir)) == 0 && !slices.Contains(in.course.Grading.Libraries, dir)
}

func importPath(spec *ast.ImportSpec) string {
	unquoted, _ := strconv.Unquote(spec.Path.Value) // it has parsed
	return unquoted
}

// eachSelector visits every x.Name in file. pkg is the import that x names, if any.
func eachSelector(file *ast.File, visit func(selector *ast.SelectorExpr, pkg string)) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		name := path.Base(importPath(spec))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imports[name] = importPath(spec)
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			pkg := ""
			if x, ok := selector.X.(*ast.Ident); ok {
				pkg = imports[x.Name]
			}
			visit(selector, pkg)
		}
	}
}

var (
	// directive matches what speaks to the compiler. //line could pass a solution
	// off as the standard library, which the simulator does not preempt.
	directive = regexp.MustCompile(`^(?://(go:\w+)|/[/*](line) .*:\d)`)
	harmless  = []string{"go:build", "go:fix", "go:generate", "go:noinline"}
	// ourTag matches a constraint that tells the grader's builds apart.
	ourTag = regexp.MustCompile(`^//(?:go:build|\s*\+build)\s.*\b(race|raftlab_\w+)\b`)
)

func (in *inspection) checkDirectives(file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if tag := ourTag.FindStringSubmatch(comment.Text); tag != nil {
				in.refuse(comment, "the build tag %s would give some runs other code", tag[1])
			} else if found := directive.FindStringSubmatch(comment.Text); found != nil && !slices.Contains(harmless, found[1]) {
				in.refuse(comment, "the directive //%s%s could get around the harness", found[1], found[2])
			}
		}
	}
}
