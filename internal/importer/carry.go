package importer

import (
	"cmp"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim"
)

// oldestLanguage is as far back as a build constraint can take a file. All
// versions up to it share one variable among the iterations of a loop.
const oldestLanguage = "go1.21"

// replacedPackages are the course's packages for which ours stand in.
var replacedPackages = []string{"labrpc", "labgob"}

// A move is the solution on its way into a students' repository. Folders of the
// solution are absolute paths; those of the repository are slash-separated.
type move struct {
	location
	course   *manifest.Manifest
	goMod    *modfile.File     // empty if the solution has none
	prefixes map[string]string // the folder that each start of an import path stands for
	homes    map[string]string // where in the repository each folder goes

	packages  []*pkg
	libraries map[string]bool // import paths from other modules
}

// A pkg is one package of the solution.
type pkg struct {
	from, to string
	kept     []*source
	harness  []*source // the course's files, which are dropped
	dropped  []string  // the names of those and all other files not kept
}

func newMove(found location, course *manifest.Manifest) (*move, error) {
	m := &move{
		location: found, course: course, goMod: &modfile.File{},
		prefixes: map[string]string{}, homes: map[string]string{}, libraries: map[string]bool{},
	}
	for _, name := range replacedPackages {
		m.homes[filepath.Join(m.root, name)] = name
	}
	if err := m.readGoMod(); err != nil {
		return nil, err
	}
	var queue []string
	for _, lab := range course.Labs {
		if dir, ok := m.dirs[lab.Name]; ok {
			queue = append(queue, filepath.Join(m.root, dir))
			m.homes[filepath.Join(m.root, dir)] = lab.Dir
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p, err := readPackage(queue[0], m.homes[queue[0]])
		if err != nil {
			return nil, err
		}
		m.packages = append(m.packages, p)
		further, err := m.follow(p)
		if err != nil {
			return nil, err
		}
		queue = append(queue, further...)
	}
	return m, nil
}

// readGoMod reads the nearest go.mod in or above the solution, if there is one.
func (m *move) readGoMod() error {
	for dir := m.root; dir != filepath.Dir(dir) && !isRaftlabTree(dir); dir = filepath.Dir(dir) {
		name := filepath.Join(dir, "go.mod")
		text, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		if m.goMod, err = modfile.ParseLax(name, classwork.WithLF(text), nil); err != nil {
			return err
		}
		if m.goMod.Module != nil {
			m.prefixes[m.goMod.Module.Mod.Path] = dir
		}
		break
	}
	return nil
}

func readPackage(from, to string) (*pkg, error) {
	entries, err := os.ReadDir(from)
	if err != nil {
		return nil, err
	}
	p := &pkg{from: from, to: to}
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if path.Ext(entry.Name()) != ".go" || manifest.IgnoredByGo(entry.Name()) {
			p.dropped = append(p.dropped, entry.Name())
			continue
		}
		s, err := readSource(filepath.Join(from, entry.Name()))
		if err != nil {
			return nil, err
		}
		if isSource(entry.Name()) && !s.isHarness() {
			p.kept = append(p.kept, s)
		} else {
			p.harness = append(p.harness, s)
			p.dropped = append(p.dropped, entry.Name())
		}
	}
	return p, nil
}

// follow finds a home for each package that p imports, and returns the folders
// of those that it had not met before.
func (m *move) follow(p *pkg) (further []string, err error) {
	imports := map[string]bool{}
	for _, s := range p.kept {
		for _, spec := range s.syntax.Imports {
			imports[importPath(spec)] = true
			// Every lab imports labrpc, which tells the module's name even without a go.mod.
			if prefix, ok := strings.CutSuffix(importPath(spec), "/labrpc"); ok && !strings.HasPrefix(prefix, ".") {
				m.prefixes[prefix] = m.root
			}
		}
	}
	for _, imported := range slices.Sorted(maps.Keys(imports)) {
		dir, local := m.resolve(p, imported)
		first, _, _ := strings.Cut(imported, "/")
		switch {
		case !local && strings.Contains(first, "."):
			m.libraries[imported] = true
		case !local || m.homes[dir] != "":
		case path.Base(imported) == "tester1":
			return nil, fmt.Errorf("%s has the layout of 2025 or later; import reads those of 2021 to 2024", m.root)
		default:
			if _, err := os.Stat(dir); err != nil {
				return nil, fmt.Errorf("%s imports %q, which is missing: %w", p.from, imported, err)
			}
			m.homes[dir] = m.homeFor(dir)
			further = append(further, dir)
		}
	}
	return further, nil
}

// resolve returns the folder of a package that p imports, if it is the solution's.
func (m *move) resolve(p *pkg, imported string) (dir string, local bool) {
	if strings.HasPrefix(imported, ".") {
		return filepath.Join(p.from, imported), true
	}
	for prefix := imported; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if base, ok := m.prefixes[prefix]; ok {
			return filepath.Join(base, strings.TrimPrefix(imported, prefix)), true
		}
	}
	return "", false
}

// homeFor places a package of the student's own: inside its lab if it was
// there, and otherwise among the extra packages.
func (m *move) homeFor(dir string) string {
	relative, _ := filepath.Rel(m.root, dir) // both are absolute
	steps := strings.Split(filepath.ToSlash(relative), "/")
	for _, lab := range m.course.Labs {
		if m.dirs[lab.Name] == steps[0] {
			return path.Join(lab.Dir, path.Join(steps[1:]...))
		}
	}
	// Below a folder named internal, the labs could not import it.
	steps = slices.DeleteFunc(steps, func(step string) bool { return step == ".." || step == "internal" })
	return path.Join(m.course.ExtraDir, path.Join(steps...))
}

// files returns the solution as it is in the students' repository.
func (m *move) files() (classwork.Files, error) {
	files := classwork.Files{}
	for _, p := range m.packages {
		newPath := func(imported string) string {
			if dir, local := m.resolve(p, imported); local {
				return sim.Module + m.homes[dir]
			}
			return imported
		}
		for _, s := range p.kept {
			to := path.Join(p.to, filepath.Base(s.name))
			if _, taken := files[to]; taken {
				return nil, fmt.Errorf("%s and another file would both become %s", s.name, to)
			}
			files[to] = s.rewritten(newPath, m.language())
		}
	}
	return files, nil
}

// language returns the version of Go that the solution was written in, or "" if
// ours gives it the same meaning and the same verdict from vet.
func (m *move) language() string {
	if m.goMod.Go == nil {
		return oldestLanguage
	}
	switch language := version.Lang("go" + m.goMod.Go.Version); {
	case version.Compare(language, "go1.24") >= 0:
		return ""
	case version.Compare(language, oldestLanguage) > 0:
		return language
	}
	return oldestLanguage
}

// requirements returns the libraries as arguments for go get, at the versions
// that the solution had.
func (m *move) requirements() []string {
	var wanted []string
	for _, library := range slices.Sorted(maps.Keys(m.libraries)) {
		var provider module.Version
		for _, required := range m.goMod.Require {
			if manifest.Within(library, required.Mod.Path) && len(required.Mod.Path) > len(provider.Path) {
				provider = required.Mod
			}
		}
		wanted = append(wanted, library+"@"+cmp.Or(provider.Version, "latest"))
	}
	return wanted
}
