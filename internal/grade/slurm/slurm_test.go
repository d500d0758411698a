package slurm

import (
	"slices"
	"testing"
)

func TestShardsCoverTheClassOnce(t *testing.T) {
	class := []int{0, 1, 2, 3, 4}
	for count := 1; count <= 7; count++ {
		var graded []int
		for index := 1; index <= count; index++ {
			graded = append(graded, Shard{index, count}.Of(class)...)
		}
		if slices.Sort(graded); !slices.Equal(graded, class) {
			t.Errorf("%d shards grade %v", count, graded)
		}
	}
}

func TestBadShards(t *testing.T) {
	for _, text := range []string{"0/2", "3/2", "2", "a/b", "-1/2"} {
		if shard, err := ParseShard(text); err == nil {
			t.Errorf("%q was read as %v", text, shard)
		}
	}
}
