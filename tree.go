// Package raftlab holds a copy of the staff's repository, from which an
// installed command writes handouts.
package raftlab

import "embed"

// Tree holds the solutions, so only the staff's command may import it. It needs
// every folder that raftlab.toml mentions.
//
//go:embed go.mod go.sum raftlab.toml cmd/raftlab-student docs/*.md
//go:embed internal kvapi kvclient labgob labrpc porcupine-models raftapi sim sim/patch/_runtime storage
//go:embed kvsrv raft rsm kvraft shardctrler shardkv
var Tree embed.FS
