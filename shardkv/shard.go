package shardkv

import (
	"maps"

	"github.com/raftlab/raftlab/rsm"
	"github.com/raftlab/raftlab/shardctrler"
)

// key2shard returns the shard that holds key.
//
//raftlab:keep
func key2shard(key string) int {
	if key == "" {
		return 0
	}
	return int(key[0]) % shardctrler.NShards
}

// A shard is all that moves from one group to another. The sessions go with the
// values, so whichever group gets a retry knows whether it has taken effect.
type shard struct {
	Values   map[string]string
	Sessions rsm.Sessions[bool] // a write has no result, but labgob needs some type
}

// clone also makes the map that decoding leaves out of an empty shard.
func (s shard) clone() *shard {
	values := make(map[string]string, len(s.Values))
	maps.Copy(values, s.Values)
	return &shard{values, s.Sessions.Clone()}
}
