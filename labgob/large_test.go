package labgob_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/raftlab/raftlab/labgob"
)

func TestLargeBytesArriveWhole(t *testing.T) {
	type Pair struct{ First, Second []byte }
	data := make([]byte, 2<<20+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	encoded, err := labgob.Append([]byte("prefix"), Pair{data, data[1:]})
	encoded, prefixed := bytes.CutPrefix(encoded, []byte("prefix"))
	var got Pair
	if err != nil || !prefixed || labgob.Unmarshal(encoded, &got) != nil ||
		!bytes.Equal(got.First, data) || !bytes.Equal(got.Second, data[1:]) {
		t.Errorf("got %d and %d bytes back, and the error %v", len(got.First), len(got.Second), err)
	}
	if clone := labgob.Clone(data); !bytes.Equal(clone, data) || &clone[0] == &data[0] {
		t.Error("the clone differs, or shares memory")
	}
}
