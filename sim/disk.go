package sim

import (
	"slices"

	"github.com/raftlab/raftlab/internal/simrt"
)

// A Disk is a simulated storage.Disk. The zero value is empty.
type Disk struct {
	// BeforeSave and AfterSave, if set, are called quietly on the saving
	// goroutine, so that a test can crash the node at either point.
	BeforeSave, AfterSave func()

	state, snapshot []byte
}

// Save replaces the state and the snapshot in one atomic, durable step.
func (d *Disk) Save(state, snapshot []byte) {
	simrt.Yield()
	simrt.Enter()
	defer simrt.Leave()
	if d.BeforeSave != nil {
		d.BeforeSave()
	}
	d.state = append(d.state[:0], state...)
	d.snapshot = append(d.snapshot[:0], snapshot...)
	if d.AfterSave != nil {
		d.AfterSave()
	}
}

// ReadState returns a copy of the saved state.
func (d *Disk) ReadState() []byte { return quietCopy(&d.state) }

// ReadSnapshot returns a copy of the saved snapshot.
func (d *Disk) ReadSnapshot() []byte { return quietCopy(&d.snapshot) }

// StateSize returns the length of the saved state.
func (d *Disk) StateSize() int { return len(d.state) }

// SnapshotSize returns the length of the saved snapshot.
func (d *Disk) SnapshotSize() int { return len(d.snapshot) }

// PowerCut returns a new disk with what would survive a crash now.
func (d *Disk) PowerCut() *Disk {
	return &Disk{state: slices.Clone(d.state), snapshot: slices.Clone(d.snapshot)}
}

func quietCopy(data *[]byte) []byte {
	simrt.Enter()
	defer simrt.Leave()
	return append([]byte{}, *data...)
}
