package filedisk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// The names of the files, each with a number that no other has had.
const (
	logName      = "log-%010d"
	draftName    = "draft-%010d" // a log that is not complete yet
	snapshotName = "snapshot-%010d"
)

const (
	// lockPatience lets a process that was just killed finish dying.
	lockPatience = time.Second
	// writeStep is how much of a large file is written between fsyncs. An fsync
	// of the log may have to wait for that much.
	writeStep = 8 << 20
)

// ErrInUse means that another process has the folder open.
var ErrInUse = errors.New("in use by another process")

// A folder holds the files of one Disk. Files with other names are left alone.
type folder struct {
	dir        string
	lock       *flock.Flock
	lastNumber atomic.Uint64
	removals   sync.WaitGroup
}

func lockFolder(dir string) (*folder, error) {
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	_, err := f.lock.TryLockContext(ctx, lockPatience/50)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s is %w", dir, ErrInUse)
	}
	return f, err
}

// makeDir is os.MkdirAll for folders that must outlast a power cut.
func makeDir(dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(parent)
}

// syncDir makes the names in dir durable.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot flush a folder
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (f *folder) path(name string, number uint64) string {
	return filepath.Join(f.dir, fmt.Sprintf(name, number))
}

// list returns the numbers, in rising order, of the files with each name.
func (f *folder) list() (map[string][]uint64, error) {
	entries, err := os.ReadDir(f.dir)
	numbers := map[string][]uint64{}
	for _, entry := range entries {
		for _, name := range []string{logName, draftName, snapshotName} {
			var n uint64
			if _, err := fmt.Sscanf(entry.Name(), name, &n); err == nil && entry.Name() == fmt.Sprintf(name, n) {
				numbers[name] = append(numbers[name], n)
				f.lastNumber.Store(max(n, f.lastNumber.Load()))
			}
		}
	}
	return numbers, err
}

// create writes a file whose content, though not yet its name, is durable.
func (f *folder) create(name string, content []byte) (number uint64, err error) {
	number = f.lastNumber.Add(1)
	file, err := os.OpenFile(f.path(name, number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	for step := range slices.Chunk(content, writeStep) {
		if err = writeAndSync(file, step); err != nil {
			break
		}
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // a full disk needs the room
	}
	return number, err
}

func writeAndSync(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}

func (f *folder) createSnapshot(snapshot []byte) (snapshotRef, error) {
	number, err := f.create(snapshotName, snapshot)
	if err != nil {
		return snapshotRef{}, err
	}
	return snapshotRef{number, uint64(len(snapshot)), checksum(snapshot)}, syncDir(f.dir)
}

func (f *folder) readSnapshot(ref snapshotRef) ([]byte, error) {
	if ref.Number == 0 {
		return nil, nil
	}
	path := f.path(snapshotName, ref.Number)
	snapshot, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is %w: the log needs %s, which is missing", f.dir, ErrDamaged, filepath.Base(path))
	case err == nil && (uint64(len(snapshot)) != ref.Size || checksum(snapshot) != ref.Checksum):
		return nil, fmt.Errorf("%s is %w: it fails its checksum", path, ErrDamaged)
	}
	return snapshot, err
}

// createLog writes a log that appears whole or not at all.
func (f *folder) createLog(content []byte) (number uint64, err error) {
	if number, err = f.create(draftName, content); err != nil {
		return 0, err
	}
	if err := os.Rename(f.path(draftName, number), f.path(logName, number)); err != nil {
		return 0, err
	}
	return number, syncDir(f.dir)
}

func (f *folder) readLog(number uint64) (contents, error) {
	path := f.path(logName, number)
	file, err := os.ReadFile(path)
	if err != nil {
		return contents{}, err
	}
	c, err := parseLog(file)
	if err != nil {
		return contents{}, fmt.Errorf("%s is %w", path, err)
	}
	return c, nil
}

// discard removes a file in the background, as freeing its blocks takes time.
// What a crash leaves behind goes at the next Open.
func (f *folder) discard(name string, number uint64) {
	if number != 0 {
		f.removals.Go(func() { _ = os.Remove(f.path(name, number)) })
	}
}

func (f *folder) close() error {
	f.removals.Wait()
	return f.lock.Close()
}
