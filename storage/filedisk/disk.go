// Package filedisk is a storage.Disk on real files.
//
// A folder holds one log and at most one snapshot. Each Sync or Save adds one
// record to the log, with one fsync. A snapshot is complete in a file of its own
// before a record names it, which makes Save atomic.
package filedisk

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"slices"
	"sync"
)

// logSlack is how far a log may outgrow four times its state before Save starts a new one.
const logSlack = 4 << 20

// A Disk implements storage.Disk and storage.Preparer.
type Disk struct {
	folder *folder
	fail   func(error)
	seed   maphash.Seed

	mu        sync.Mutex
	released  sync.Cond // signals that busy has become false
	busy      bool      // someone is using the log
	pending   []byte    // a record of what was appended and is not written yet; may be empty
	appends   uint64    // how many there were
	durable   uint64    // how many of them are durable, or were replaced by a Save
	stateSize int
	saved     snapshot // changed only by the one who made the disk busy
	prepared  snapshot // written, and waiting for its Save

	// These belong to the one who made the disk busy.
	log         *os.File
	logNumber   uint64
	logSize     int
	seal, label []byte
	spare       []byte // takes turns with pending
}

// A snapshot is a file, and a hash by which to recognise its bytes without keeping them.
type snapshot struct {
	snapshotRef
	hash uint64
}

// Open locks dir, which it creates if need be, and checks all that it holds. It
// drops a torn tail, and refuses any other damage with [ErrDamaged].
//
// A Disk's methods cannot return errors, and a Raft takes their return as a promise.
// So on an error, such as a full disk, a method calls fail and then blocks for ever.
func Open(dir string, fail func(error)) (*Disk, error) {
	folder, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	d := &Disk{folder: folder, fail: fail, seed: maphash.MakeSeed()}
	d.released.L = &d.mu
	if err := d.recover(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Disk) recover() error {
	files, err := d.folder.list()
	switch {
	case err != nil:
	case len(files[logName]) > 0:
		err = d.resume(slices.Max(files[logName]))
	case len(files[snapshotName]) > 0:
		err = fmt.Errorf("%s is %w: it has a snapshot but no log", d.folder.dir, ErrDamaged)
	default:
		err = d.startLog(snapshotRef{}, nil)
	}
	if err != nil {
		return err
	}
	for name, numbers := range files {
		for _, number := range numbers {
			if number != d.logNumber && number != d.saved.Number {
				d.folder.discard(name, number)
			}
		}
	}
	return nil
}

// resume goes on with a log. A process that was killed may have left whole
// records that are not durable yet, so it syncs them before anyone reads them.
func (d *Disk) resume(number uint64) error {
	c, err := d.folder.readLog(number)
	if err != nil {
		return err
	}
	data, err := d.folder.readSnapshot(c.snapshot)
	if err != nil {
		return err
	}
	d.seal, d.label, d.stateSize = c.seal, c.label, len(c.state)
	d.saved = snapshot{c.snapshot, maphash.Bytes(d.seed, data)}
	if err := errors.Join(os.Truncate(d.folder.path(logName, number), int64(c.size)), syncDir(d.folder.dir)); err != nil {
		return err
	}
	if err := d.openLog(number, c.size); err != nil {
		return err
	}
	return d.commit(nil)
}

// startLog replaces the log with one that holds only the present.
func (d *Disk) startLog(snapshot snapshotRef, state []byte) error {
	d.seal = newSeal()
	const overhead = 256 // room for the rest, so that a long state is copied once
	content := append(make([]byte, 0, len(d.label)+len(state)+overhead), signature+formatVersion...)
	content = append(content, d.seal...)
	content = appendRecord(content, recordLabel, d.label)
	content = append(appendSave(content, snapshot, state), d.seal...)
	number, err := d.folder.createLog(content)
	if err != nil {
		return err
	}
	if d.log != nil {
		_ = d.log.Close() // nothing in it matters any more
		d.folder.discard(logName, d.logNumber)
	}
	return d.openLog(number, len(content))
}

func (d *Disk) openLog(number uint64, size int) (err error) {
	d.logNumber, d.logSize = number, size
	d.log, err = os.OpenFile(d.folder.path(logName, number), os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// commit makes a record durable, and then seals it.
func (d *Disk) commit(record []byte) error {
	if err := writeAndSync(d.log, record); err != nil {
		return err
	}
	d.logSize += len(record) + len(d.seal)
	_, err := d.log.Write(d.seal)
	return err
}

// use waits until the log is free and runs work, without mu, which the caller holds.
func (d *Disk) use(work func() error) {
	d.awaitLog()
	d.busy = true
	d.mu.Unlock()
	d.must(work())
	d.mu.Lock()
	d.busy = false
	d.released.Broadcast()
}

func (d *Disk) awaitLog() {
	for d.busy {
		d.released.Wait()
	}
}

// must never tries again: after a failed fsync, another may succeed with the data lost.
func (d *Disk) must(err error) {
	if err != nil {
		d.fail(err)
		select {}
	}
}

// Append adds to the state, in memory until the next Sync.
func (d *Disk) Append(data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.pending) == 0 {
		d.pending = beginRecord(d.pending)
	}
	d.pending = append(d.pending, data...)
	d.stateSize += len(data)
	d.appends++
}

// Sync returns once all that was appended before the call is durable. Calls that
// arrive during one fsync share the next.
func (d *Disk) Sync() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for wanted := d.appends; d.durable < wanted; {
		if d.busy {
			d.released.Wait()
			continue
		}
		record, covered := d.pending, d.appends
		d.pending, d.spare = d.spare[:0], record
		d.use(func() error {
			endRecord(record, recordAppend)
			return d.commit(record)
		})
		d.durable = covered
	}
}

// PrepareSnapshot writes a snapshot ahead of its Save. Meanwhile the log stays free.
func (d *Disk) PrepareSnapshot(data []byte) {
	s, err := d.writeSnapshot(data, maphash.Bytes(d.seed, data))
	d.must(err)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.folder.discard(snapshotName, d.prepared.Number)
	d.prepared = s
}

func (d *Disk) writeSnapshot(data []byte, hash uint64) (s snapshot, err error) {
	if s.hash = hash; len(data) > 0 {
		s.snapshotRef, err = d.folder.createSnapshot(data)
	}
	return s, err
}

// Save replaces the state and the snapshot in one atomic, durable step. It does
// not write a snapshot again that is saved or prepared already.
func (d *Disk) Save(state, data []byte) {
	hash := maphash.Bytes(d.seed, data)
	holdsData := func(s snapshot) bool { return s.hash == hash && s.Size == uint64(len(data)) }

	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitLog()
	next, covered := d.saved, d.appends
	if holdsData(d.prepared) {
		next, d.prepared = d.prepared, snapshot{}
	}
	d.pending, d.stateSize = d.pending[:0], len(state)
	d.use(func() (err error) {
		if !holdsData(next) {
			if next, err = d.writeSnapshot(data, hash); err != nil {
				return err
			}
		}
		if d.logSize > 4*len(state)+logSlack {
			return d.startLog(next.snapshotRef, state)
		}
		return d.commit(appendSave(nil, next.snapshotRef, state))
	})
	if next.Number != d.saved.Number {
		d.folder.discard(snapshotName, d.saved.Number)
	}
	d.saved, d.durable = next, covered
}

// ReadState returns the state, durable or not.
func (d *Disk) ReadState() (state []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.use(func() error {
		c, err := d.folder.readLog(d.logNumber)
		state = c.state
		return err
	})
	return append(state, d.pending[min(recordHeaderSize, len(d.pending)):]...)
}

// ReadSnapshot returns the saved snapshot.
func (d *Disk) ReadSnapshot() (data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.use(func() (err error) {
		data, err = d.folder.readSnapshot(d.saved.snapshotRef)
		return err
	})
	return data
}

// StateSize returns the length of the state, durable or not.
func (d *Disk) StateSize() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stateSize
}

// SnapshotSize returns the length of the saved snapshot.
func (d *Disk) SnapshotSize() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return int(d.saved.Size)
}

// Label returns what SetLabel last stored, which is nothing in a new folder.
func (d *Disk) Label() []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitLog()
	return bytes.Clone(d.label)
}

// SetLabel durably stores a note on whose state this is. Being part of the log,
// it cannot be parted from that state.
func (d *Disk) SetLabel(label []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.use(func() error {
		d.label = bytes.Clone(label)
		return d.commit(appendRecord(nil, recordLabel, label))
	})
}

// Close unlocks the folder, and drops what was not synced. Any later use of the
// files blocks for ever, as on a machine that has stopped.
func (d *Disk) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitLog()
	d.busy = true
	if d.log == nil {
		return d.folder.close()
	}
	return errors.Join(d.log.Close(), d.folder.close())
}
