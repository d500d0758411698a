package grade

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// The go command does not document trim.txt, so this asks the installed one.
func TestACacheOutlastsALongRest(t *testing.T) {
	for _, kept := range []bool{false, true} {
		cache, longAgo := t.TempDir(), time.Now().Add(-3*longRest)
		entry, lastTrim := filepath.Join(cache, "00", "old-a"), filepath.Join(cache, "trim.txt")
		err := errors.Join(os.Mkdir(filepath.Dir(entry), 0o777), os.WriteFile(entry, nil, 0o666), os.Chtimes(entry, longAgo, longAgo),
			os.WriteFile(lastTrim, []byte("1"), 0o666), os.Chtimes(lastTrim, longAgo, longAgo))
		if kept {
			err = errors.Join(err, keepAfterRest(cache))
		}
		build := exec.CommandContext(t.Context(), "go", "build", "unicode/utf8")
		build.Env = append(build.Environ(), "GOCACHE="+cache)
		if err := errors.Join(err, build.Run()); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(entry); kept != (err == nil) {
			t.Errorf("with keepAfterRest %v, looking for the old entry gave %v", kept, err)
		}
	}
}
