// Raftlab-node is this tree's raft and kvraft as a real server and its client.
// "raftlab serve", "raftlab kv" and "raftlab cluster" build it and turn into it.
// Build it yourself for a machine that has no Go.
//
// This file belongs to the course.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/raftlab/raftlab/internal/live/commands"
	"github.com/raftlab/raftlab/internal/live/server"
	"github.com/raftlab/raftlab/kvclient"
	"github.com/raftlab/raftlab/kvraft"
	"github.com/raftlab/raftlab/labrpc"
	"github.com/raftlab/raftlab/raft"
	"github.com/raftlab/raftlab/raftapi"
	"github.com/raftlab/raftlab/storage"
)

func main() {
	_, changesMembers := any((*raft.Raft)(nil)).(raftapi.Membership)
	os.Exit(commands.Main(server.Solution{Start: start, Classic: !changesMembers}, dial))
}

func start(peers []*labrpc.ClientEnd, me int, disk storage.Disk, options raftapi.Options, maxraftstate int) (any, server.Raft, error) {
	persister := raft.NewPersister(disk)
	persister.SetOptions(options)
	kv := kvraft.StartKVServer(peers, me, persister, maxraftstate)
	if kv == nil || kv.Raft() == nil {
		return nil, nil, errors.New("kvraft.StartKVServer starts no Raft yet: do the kvraft lab first")
	}
	return kv, kv.Raft(), nil
}

func dial(ctx context.Context, config kvclient.Config) (*kvclient.Client, error) {
	return kvclient.Dial(ctx, kvraft.MakeClerk, config)
}
