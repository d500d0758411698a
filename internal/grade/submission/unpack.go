package submission

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/grade/sheet"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/rules"
)

// Limits on one submission, with all its archives.
const (
	maxArchive  = 128 << 20
	maxExpanded = 512 << 20
	maxKept     = 32 << 20 // of source
	maxEntries  = 50_000
	maxNesting  = 3 // archives within archives
)

// A Refusal says what is wrong with a submission as a whole. Any other error is
// a fault of the machine.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// A bundle is the source in one folder or archive, or a submission's loose files.
type bundle struct {
	name     string
	turn     int64
	modified time.Time // of its newest file
	files    classwork.Files
}

// An unpacker reads a submission's source into memory.
type unpacker struct {
	bundles []*bundle
	links   []string
	others  []string // files that are not source

	entries, expanded, kept int64
}

// A member is a file within a folder or an archive.
type member struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	open     func() (io.ReadCloser, error)
}

// A container calls visit with each of its members, and can do so again.
type container func(visit func(member) error) error

func (s *Submission) unpack() (*unpacker, error) {
	u, loose := &unpacker{}, &bundle{name: "the loose files", files: classwork.Files{}}
	u.bundles = append(u.bundles, loose)
	uploads := slices.SortedStableFunc(slices.Values(s.uploads), func(a, b upload) int { return int(a.turn - b.turn) })
	for _, up := range uploads {
		info, err := fs.Stat(s.tree, up.path)
		if err != nil {
			return nil, err
		}
		m := member{up.name, info.Mode(), info.ModTime(), func() (io.ReadCloser, error) { return s.tree.Open(up.path) }}
		switch {
		case info.IsDir():
			err = u.read(&bundle{name: Printable(path.Base(up.path)), turn: up.turn}, u.inFolder(s.tree, up.path), 0)
		case !info.Mode().IsRegular():
		case rules.IsSource(up.name):
			loose.turn = up.turn
			err = u.keep(loose, m)
		default:
			err = u.readArchive(m, up.turn, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return u, nil
}

// read takes the source in a container. Only if there is none does it look into
// the archives there: a repository may well hold last week's.
func (u *unpacker) read(b *bundle, members container, depth int) error {
	b.files = classwork.Files{}
	err := members(func(m member) error {
		switch {
		case m.mode.IsDir() || ignored(m.name):
		case m.mode&fs.ModeSymlink != 0:
			u.links = append(u.links, m.name)
		case m.mode.IsRegular() && (rules.IsSource(m.name) || path.Base(m.name) == "go.mod"):
			return u.keep(b, m)
		case !isArchive(m.name):
			u.others = append(u.others, m.name)
		}
		return nil
	})
	u.bundles = append(u.bundles, b)
	if err != nil || len(b.files) > 0 {
		return err
	}
	return members(func(m member) error {
		if !m.mode.IsRegular() || ignored(m.name) || !isArchive(m.name) {
			return nil
		}
		return u.readArchive(m, b.turn, depth+1)
	})
}

func ignored(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(step string) bool {
		return manifest.IgnoredByGo(step) || step == "vendor" || step == "node_modules"
	})
}

var archiveEnding = regexp.MustCompile(`(?i)\.(zip|tar|tgz|gz)$`)

func isArchive(name string) bool { return archiveEnding.MatchString(name) }

// keep reads enough of a file for the rules to see if it is too long.
func (u *unpacker) keep(b *bundle, m member) error {
	file, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(sheet.Decode(file), 2*rules.MaxSource+2))
	if u.kept += int64(len(content)); u.kept > maxKept {
		return refusef("it holds more than %d MiB of source", maxKept>>20)
	}
	b.files[m.name] = classwork.WithLF(content)
	if m.modified.After(b.modified) {
		b.modified = m.modified
	}
	return err
}

// count charges a member against the limits.
func (u *unpacker) count(size uint64) error {
	u.entries++
	u.expanded += int64(min(size, maxExpanded+1))
	switch {
	case u.entries > maxEntries:
		return refusef("it holds more than %d files", maxEntries)
	case u.expanded > maxExpanded:
		return refusef("its archive expands to more than %d MiB", maxExpanded>>20)
	}
	return nil
}

func (u *unpacker) inFolder(tree fs.FS, dir string) container {
	return func(visit func(member) error) error {
		return fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == dir {
				return err
			}
			if entry.IsDir() && ignored(entry.Name()) {
				return fs.SkipDir
			}
			info, err := entry.Info()
			if err = errors.Join(err, u.count(0)); err != nil {
				return err
			}
			open := func() (io.ReadCloser, error) { return tree.Open(name) }
			return visit(member{strings.TrimPrefix(name, dir+"/"), info.Mode(), info.ModTime(), open})
		})
	}
}

// readArchive goes by a file's first bytes, since students rename archives.
func (u *unpacker) readArchive(m member, turn int64, depth int) error {
	if depth > maxNesting {
		return refusef("its archives are nested more than %d deep", maxNesting)
	}
	file, err := m.open()
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxArchive+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	var members container
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		members = u.inZip(data)
	case bytes.HasPrefix(data, gzipMagic), bytes.HasPrefix(data[min(len(data), tarMagicAt):], []byte("ustar")):
		members = u.inTar(data)
	default:
		u.others = append(u.others, m.name)
		return nil
	}
	if len(data) > maxArchive {
		return refusef("%q is larger than %d MiB", m.name, maxArchive>>20)
	}
	err = u.read(&bundle{name: Printable(m.name), turn: turn}, members, depth)
	if _, refused := errors.AsType[Refusal](err); err != nil && !refused { // all of it was in memory
		return refusef("the archive %q is damaged (%v)", m.name, err)
	}
	return err
}

var gzipMagic = []byte{0x1f, 0x8b}

const tarMagicAt = 257

func (u *unpacker) inZip(data []byte) container {
	return func(visit func(member) error) error {
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return err
		}
		for _, file := range archive.File { // package zip holds each file to its stated size
			if file.Flags&1 != 0 {
				return Refusal("its archive has a password")
			}
			m := member{entryName(file), file.Mode(), file.Modified, file.Open}
			if err := u.visitEntry(m, file.UncompressedSize64, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

func (u *unpacker) inTar(data []byte) container {
	return func(visit func(member) error) (err error) {
		var stream io.Reader = bytes.NewReader(data)
		if bytes.HasPrefix(data, gzipMagic) {
			if stream, err = gzip.NewReader(stream); err != nil {
				return err
			}
		}
		archive := tar.NewReader(io.LimitReader(stream, 2*maxExpanded)) // headers alone can be endless
		open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		for {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			m := member{header.Name, header.FileInfo().Mode(), header.ModTime, open}
			switch header.Typeflag {
			case tar.TypeXGlobalHeader: // git archive writes one
				continue
			case tar.TypeLink:
				m.mode |= fs.ModeSymlink
			}
			if err := u.visitEntry(m, uint64(header.Size), visit); err != nil {
				return err
			}
		}
	}
}

var escaping = regexp.MustCompile(`^/|^[A-Za-z]:/|(^|/)\.\.(/|$)`)

const maxEntryName = 1024

func (u *unpacker) visitEntry(m member, size uint64, visit func(member) error) error {
	m.name = strings.ReplaceAll(m.name, `\`, "/") // as some Windows tools write it
	switch {
	case m.name == "/":
		return nil
	case escaping.MatchString(m.name):
		return refusef("its archive has a path that escapes its folder, %.100q", m.name)
	case len(m.name) > maxEntryName:
		return refusef("its archive has a path of more than %d bytes", maxEntryName)
	}
	if err := u.count(size); err != nil {
		return err
	}
	m.name = path.Clean(m.name)
	return visit(m)
}
