package main

import (
	"context"
	"os"
	"strconv"

	"github.com/raftlab/raftlab/internal/live/launch"
	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvclient"
	"github.com/raftlab/raftlab/kvraft"
)

type raftlabStore struct{ client *kvclient.Client }

// startRaftlab runs "raftlab serve" with no setting changed.
func startRaftlab(ctx context.Context, s *servers) (store, error) {
	program, err := launch.Program(ctx, nil, os.Stderr)
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(serversEach)
	if err != nil {
		return nil, err
	}
	var peers []roster.Member
	for i, address := range addresses {
		peers = append(peers, roster.Member{ID: i + 1, Address: address})
	}
	for i := range peers {
		err := s.start(program, "serve", "--id", strconv.Itoa(i+1), "--peers", roster.FormatMembers(peers), "--data", s.dataDir(i))
		if err != nil {
			return nil, err
		}
	}
	client, err := kvclient.Dial(ctx, kvraft.MakeClerk, kvclient.Config{Servers: addresses})
	return raftlabStore{client}, err
}

func (r raftlabStore) put(ctx context.Context, key, value string) error {
	return r.client.Put(ctx, key, value)
}

func (r raftlabStore) get(ctx context.Context, key string) (string, error) {
	value, _, err := r.client.Get(ctx, key)
	return value, err
}

func (r raftlabStore) close() { r.client.Close() }
