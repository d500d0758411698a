package launch

import (
	"testing"
	"testing/fstest"
)

func TestFingerprintFollowsWhatIsCompiled(t *testing.T) {
	of := func(file, content string) string {
		tree := fstest.MapFS{"go.mod": {}, "raft/raft.go": {}, "other/go.mod": {}}
		tree[file] = &fstest.MapFile{Data: []byte(content)}
		key, err := fingerprint(tree)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	for file, matters := range map[string]bool{
		"go.mod": true, "raft/raft.go": true, "extra/new/new.go": true,
		"raft/raft_test.go": false, "raft/_mine/raft.go": false, "other/main.go": false, "data/log-0000000001": false,
	} {
		if changed := of(file, "edited") != of("go.mod", ""); changed != matters {
			t.Errorf("an edit to %s changes the fingerprint: %v", file, changed)
		}
	}
}
