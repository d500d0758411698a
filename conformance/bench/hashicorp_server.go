package main

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/raftlab/raftlab/internal/live/launch"
)

// The store on hashicorp/raft is a map in memory behind net/rpc. It does less than
// the others: a write that is sent twice is applied twice.

// serverArgument makes this program a server: DIR CLIENT-ADDRESS INDEX RAFT-ADDRESS...
const serverArgument = "hashicorp-server"

func serveIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == serverArgument {
		launch.FollowParent()
		index, _ := strconv.Atoi(os.Args[4])
		log.Fatal(serveHashicorp(os.Args[2], os.Args[3], index, os.Args[5:]))
	}
}

func serveHashicorp(dir, clientAddress string, index int, raftAddresses []string) error {
	store := &MapStore{values: map[string]string{}}
	var err error
	if store.raft, err = newHashicorpRaft(dir, raftAddresses[index], (*mapMachine)(store)); err != nil {
		return err
	}
	var founders raft.Configuration
	for _, address := range raftAddresses {
		founders.Servers = append(founders.Servers, raft.Server{ID: raft.ServerID(address), Address: raft.ServerAddress(address)})
	}
	if index == 0 {
		if err := store.raft.BootstrapCluster(founders).Error(); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", clientAddress)
	if err = errors.Join(err, rpc.Register(store)); err != nil {
		return err
	}
	rpc.Accept(listener)
	return errors.New("the listener failed")
}

// newHashicorpRaft departs from the defaults only where that makes it faster.
func newHashicorpRaft(dir, address string, machine raft.FSM) (*raft.Raft, error) {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(address)
	config.Logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Error})
	config.BatchApplyCh, config.MaxAppendEntries = true, 512

	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, 1, config.Logger)
	if err != nil {
		return nil, err
	}
	bolt, err := raftboltdb.NewBoltStore(filepath.Join(dir, "raft.db"))
	if err != nil {
		return nil, err
	}
	logs, err := raft.NewLogCache(4096, bolt)
	if err != nil {
		return nil, err
	}
	transport, err := raft.NewTCPTransportWithLogger(address, nil, 3, 10*time.Second, config.Logger)
	if err != nil {
		return nil, err
	}
	return raft.NewRaft(config, machine, logs, bolt, snapshots, transport)
}

// MapStore has the RPC handlers.
type MapStore struct {
	raft      *raft.Raft
	readyTerm atomic.Uint64 // the last in which it applied all that earlier leaders committed

	mu     sync.RWMutex
	values map[string]string
}

// Pair is the argument of Put.
type Pair struct{ Key, Value string }

// Put returns once the write is committed and applied.
func (s *MapStore) Put(p Pair, _ *bool) error {
	command := make([]byte, 0, 4+len(p.Key)+len(p.Value))
	command = append(binary.BigEndian.AppendUint32(command, uint32(len(p.Key))), p.Key...)
	return s.raft.Apply(append(command, p.Value...), 0).Error()
}

// Get is linearizable without a log entry: a barrier once a term, and then a round
// of heartbeats, which concurrent reads share.
func (s *MapStore) Get(key string, value *string) error {
	if term := s.raft.CurrentTerm(); s.readyTerm.Load() != term {
		if err := s.raft.Barrier(0).Error(); err != nil {
			return err
		}
		s.readyTerm.Store(term)
	}
	if err := s.raft.VerifyLeader().Error(); err != nil {
		return err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	*value = s.values[key]
	return nil
}

// mapMachine is the store as a raft.FSM.
type mapMachine MapStore

func (m *mapMachine) Apply(entry *raft.Log) any {
	keyEnd := 4 + binary.BigEndian.Uint32(entry.Data)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values[string(entry.Data[4:keyEnd])] = string(entry.Data[keyEnd:])
	return nil
}

func (m *mapMachine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return mapSnapshot(maps.Clone(m.values)), nil
}

func (m *mapMachine) Restore(snapshot io.ReadCloser) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.values)
	return gob.NewDecoder(snapshot).Decode(&m.values)
}

type mapSnapshot map[string]string

func (s mapSnapshot) Persist(sink raft.SnapshotSink) error {
	if err := gob.NewEncoder(sink).Encode(map[string]string(s)); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (mapSnapshot) Release() {}
