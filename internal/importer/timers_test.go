package importer

import (
	"slices"
	"testing"

	"github.com/raftlab/raftlab/internal/classwork"
)

func TestCopiedTimers(t *testing.T) {
	for line, copied := range map[string]bool{
		"func f() time.Ticker { t := time.NewTicker(1); return *t }": true,
		"type T struct{ beats []time.Timer }":                        true,
		"var t time.Timer = *time.NewTimer(1)":                       true,
		"var t = *(time.AfterFunc(1, nil))":                          true,
		"func f() *time.Ticker { return time.NewTicker(1) }":         false,
		"var a, b = new(time.Timer), &time.Timer{}":                  false,
		"var beats = make([]*time.Timer, 3*time.Second)":             false,
		"var t clock.Timer // not a time.Timer":                      false,
		"func broken(":                                               false,
	} {
		var want []string
		if copied {
			want = []string{"raft/raft.go:2"}
		}
		if got := copiedTimers(classwork.Files{"raft/raft.go": []byte("package raft\n" + line)}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}
