package sim

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/raftlab/raftlab/internal/simrt"
	"github.com/raftlab/raftlab/sim/trace"
)

// A Disk is a simulated storage.Disk. The zero value is empty and takes no time.
type Disk struct {
	// BeforeSave and AfterSave, if set, are called quietly on the goroutine that
	// makes something durable, so that a test can crash the node at either point.
	BeforeSave, AfterSave func()
	// SyncTime is how long a flush takes: a Save, or a Sync that has work to do.
	// The disk does one at a time.
	SyncTime time.Duration
	// Work counts what the disk has done, in all lives of its machine.
	Work DiskWork

	state, snapshot []byte
	durable         int // the length of the part of state that a crash cannot touch
	saves           int
	flushing        bool
	flushed         Signal
}

// DiskWork is an amount of it.
type DiskWork struct{ Appends, Flushes, Bytes int }

// Save replaces the state and the snapshot in one atomic, durable step.
func (d *Disk) Save(state, snapshot []byte) {
	simrt.Yield()
	simrt.Enter()
	defer simrt.Leave()
	for d.flushing {
		d.flushed.WaitUntil(Forever)
	}
	d.flush(func() {
		d.state = append(d.state[:0], state...)
		d.snapshot = append(d.snapshot[:0], snapshot...)
		d.durable = len(state)
		d.saves++
		d.Work.Bytes += len(state) + len(snapshot)
	})
}

// Append adds to the state, but not durably.
func (d *Disk) Append(data []byte) {
	simrt.Yield()
	simrt.Enter()
	defer simrt.Leave()
	d.state = append(d.state, data...)
	d.Work.Appends++
	d.Work.Bytes += len(data)
}

// Sync returns once all that was appended before the call is durable. A flush
// covers what was there when it began, so calls that waited for one share the next.
func (d *Disk) Sync() {
	simrt.Yield()
	simrt.Enter()
	defer simrt.Leave()
	for saves, wanted := d.saves, len(d.state); d.saves == saves && d.durable < wanted; {
		if d.flushing {
			d.flushed.WaitUntil(Forever)
			continue
		}
		covered := len(d.state)
		d.flush(func() { d.durable = covered })
	}
}

func (d *Disk) flush(takeEffect func()) {
	if d.SyncTime > 0 {
		d.flushing = true
		Sleep(d.SyncTime)
		d.flushing = false
		d.flushed.Notify()
	}
	if d.BeforeSave != nil {
		d.BeforeSave()
	}
	takeEffect()
	d.Work.Flushes++
	if Tracing() && !nodes[kernel.CurrentNode()].hidden {
		Trace(trace.Event{Kind: trace.Save, Node: nodeName(kernel.CurrentNode()),
			Text: fmt.Sprintf("%d bytes of state and %d of snapshot on disk", d.durable, len(d.snapshot))})
	}
	if d.AfterSave != nil {
		d.AfterSave()
	}
}

// ReadState returns a copy of the state, durable or not.
func (d *Disk) ReadState() []byte { return quietCopy(&d.state) }

// ReadSnapshot returns a copy of the saved snapshot.
func (d *Disk) ReadSnapshot() []byte { return quietCopy(&d.snapshot) }

// StateSize returns the length of the state, durable or not.
func (d *Disk) StateSize() int { return len(d.state) }

// SnapshotSize returns the length of the saved snapshot.
func (d *Disk) SnapshotSize() int { return len(d.snapshot) }

// PowerCut returns a new disk with what would survive a crash now.
func (d *Disk) PowerCut() *Disk {
	state := slices.Concat(d.state[:d.durable], tear(d.state[d.durable:]))
	return &Disk{SyncTime: d.SyncTime, Work: d.Work, state: state, durable: len(state), snapshot: slices.Clone(d.snapshot)}
}

// tear returns what a crash leaves of bytes that were not synced: most often
// nothing, or else some or all of them, perhaps with a garbled end.
func tear(unsynced []byte) []byte {
	if len(unsynced) == 0 {
		return nil
	}
	random := NewRand("disk", Now().String(), strconv.Itoa(len(unsynced)))
	kept := slices.Clone(unsynced[:Pick(random, 0, 0, 0, random.IntN(len(unsynced)), len(unsynced))])
	if len(kept) > 0 && random.Chance(0.6) {
		for i := random.IntN(len(kept)); i < len(kept); i++ {
			kept[i] = byte(random.Uint32())
		}
	}
	return kept
}

func quietCopy(data *[]byte) []byte {
	simrt.Enter()
	defer simrt.Leave()
	return append([]byte{}, *data...)
}
