package hashicorp

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/raftlab/raftlab/conformance/rafts/lab"
)

// An image is the state that the library replicates. The library takes snapshots
// at its own index and the service at an earlier one, so an image is the service's
// last snapshot and the commands since.
type image struct {
	Base     command // its Data is the service's snapshot
	Commands []command
}

type command struct {
	Index, Term uint64
	Data        []byte
}

// A machine is the library's FSM.
type machine struct {
	applier *lab.Applier

	mu    sync.Mutex
	image image
	given uint64 // the last index that the applier has
}

func (m *machine) Apply(entry *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.image.Commands = append(m.image.Commands, command{entry.Index, entry.Term, entry.Data})
	m.give(m.image.Commands[len(m.image.Commands)-1:])
	return nil
}

// give passes on what the service has not had. The library may go back to an older
// snapshot and apply again from there, which the lab's interface does not allow.
func (m *machine) give(commands []command) {
	for _, c := range commands {
		if c.Index > m.given {
			m.given = c.Index
			m.applier.Command(c.Index, c.Data)
		}
	}
}

func (m *machine) Restore(source io.ReadCloser) error {
	restored := lab.Decode[image](lab.Must(io.ReadAll(source)))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.image = restored
	if base := restored.Base; base.Index > m.given {
		m.given = base.Index
		m.applier.Snapshot(base.Index, base.Term, base.Data)
	}
	m.give(restored.Commands)
	return nil
}

func (m *machine) rebase(index uint64, snapshot []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	commands := m.image.Commands
	if i := slices.IndexFunc(commands, func(c command) bool { return c.Index == index }); i >= 0 {
		m.image = image{command{index, commands[i].Term, snapshot}, commands[i+1:]}
	}
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return encodedImage(lab.Encode(m.image)), nil
}

type encodedImage []byte

func (e encodedImage) Persist(sink raft.SnapshotSink) error {
	_, err := sink.Write(e)
	return errors.Join(err, sink.Close())
}

func (encodedImage) Release() {}
