package usercache

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"
)

func unpack(t *testing.T, content string) string {
	t.Helper()
	root, err := Unpack(fstest.MapFS{"go.mod": {Data: []byte(content)}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(root, "go.mod")); string(got) != content {
		t.Fatalf("the copy holds %q (%v), want %q", got, err, content)
	}
	return root
}

func TestATreeHasAPlaceOfItsOwn(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	first, other, again := unpack(t, "a"), unpack(t, "b"), unpack(t, "a")
	if first != again || first == other {
		t.Errorf("one tree went to %s and then to %s, and another to %s", first, again, other)
	}
}

func TestOnlyTreesThatAreLongUnusedArePruned(t *testing.T) {
	t.Setenv("GOCACHE", t.TempDir())
	recent, old, reused := unpack(t, "recent"), unpack(t, "old"), unpack(t, "reused")
	mark := filepath.Join(reused, "mark") // a fresh copy would lack it
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	longAgo := time.Now().Add(-2 * keepUnused)
	for _, root := range []string{old, reused} {
		if err := os.Chtimes(root, longAgo, longAgo); err != nil {
			t.Fatal(err)
		}
	}
	unpack(t, "reused")
	for path, wanted := range map[string]bool{recent: true, old: false, mark: true} {
		if _, err := os.Stat(path); (err == nil) != wanted {
			t.Errorf("%s is there: %v, want %v", path, err == nil, wanted)
		}
	}
}
