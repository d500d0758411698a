package filedisk

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func open(t *testing.T, dir string) *Disk {
	t.Helper()
	d, err := Open(dir, func(err error) { panic(err) })
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, d *Disk, state, snapshot []byte) {
	t.Helper()
	if got := d.ReadState(); !bytes.Equal(got, state) || d.StateSize() != len(state) {
		t.Fatalf("state is %.40q of size %d, want %.40q of size %d", got, d.StateSize(), state, len(state))
	}
	if got := d.ReadSnapshot(); !bytes.Equal(got, snapshot) || d.SnapshotSize() != len(snapshot) {
		t.Fatalf("snapshot is %.40q of size %d, want %.40q", got, d.SnapshotSize(), snapshot)
	}
}

func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) != 1 {
		t.Fatalf("%s matches %q, want one file", pattern, files)
	}
	return files[0]
}

func TestBehavesLikeBytesInMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() []byte { return bytes.Repeat([]byte{byte(random.IntN(3))}, random.IntN(3)*100) }
	dir := filepath.Join(t.TempDir(), "new", "folder")
	d := open(t, dir)
	var state, synced, snapshot, label []byte
	for range 300 {
		switch data := some(); random.IntN(7) {
		case 0, 1:
			d.Append(data)
			state = slices.Concat(state, data)
		case 2:
			d.Sync()
			synced = state
		case 3:
			state, snapshot = some(), data
			d.Save(state, snapshot)
			synced = state
		case 4:
			d.PrepareSnapshot(data)
		case 5:
			d.SetLabel(data)
			label = data
		case 6:
			check(t, d.Close())
			d, state = open(t, dir), synced
		}
		expect(t, d, state, snapshot)
		if !bytes.Equal(d.Label(), label) {
			t.Fatalf("label is %q, want %q", d.Label(), label)
		}
	}
	check(t, d.Close())
}

func TestConcurrentSyncsKeepEverything(t *testing.T) {
	dir := t.TempDir()
	d := open(t, dir)
	var writers sync.WaitGroup
	for writer := range 16 {
		writers.Go(func() {
			for i := range 10 {
				mark := fmt.Appendf(nil, "<%d.%d>", writer, i)
				d.Append(mark)
				d.Sync()
				if file, _ := os.ReadFile(d.folder.path(logName, 1)); !bytes.Contains(file, mark) {
					t.Errorf("Sync returned before %s was written", mark)
				}
			}
		})
	}
	writers.Wait()
	state := d.ReadState()
	check(t, d.Close())
	d = open(t, dir)
	expect(t, d, state, nil)
	check(t, d.Close())
}

func TestSpaceIsBoundedAndSnapshotsAreWrittenOnce(t *testing.T) {
	dir := t.TempDir()
	d := open(t, dir)
	d.SetLabel([]byte("mine"))
	d.Save(nil, []byte("older"))
	state, snapshot := make([]byte, 256<<10), []byte("snapshot")
	d.PrepareSnapshot(snapshot)
	prepared := d.folder.path(snapshotName, d.prepared.Number)
	for range 60 {
		d.Save(state, snapshot)
	}
	check(t, d.Close())
	if got := only(t, dir, "snapshot-*"); got != prepared {
		t.Errorf("the snapshot is in %s, and was prepared in %s", got, prepared)
	}
	if info, _ := os.Stat(only(t, dir, "log-*")); info.Size() > int64(6*len(state)+logSlack) {
		t.Errorf("the log has %d bytes for a state of %d", info.Size(), len(state))
	}
	d = open(t, dir)
	expect(t, d, state, snapshot)
	if string(d.Label()) != "mine" {
		t.Errorf("label is %q in the new log", d.Label())
	}
	check(t, d.Close())
}

// sample returns a closed folder with the state "saved+one+two", its log, and the
// size of that log before "+two".
func sample(t *testing.T) (dir string, log []byte, before int) {
	dir = t.TempDir()
	d := open(t, dir)
	d.Save([]byte("saved"), []byte("snapshot"))
	d.Append([]byte("+one"))
	d.Sync()
	before = d.logSize
	d.Append([]byte("+two"))
	d.Sync()
	check(t, d.Close())
	log, err := os.ReadFile(only(t, dir, "log-*"))
	check(t, err)
	return dir, log, before
}

func TestTornTailIsDropped(t *testing.T) {
	dir, log, before := sample(t)
	whole := before + recordHeaderSize + len("+two")
	for end := before; end <= len(log); end += 3 {
		for _, junk := range []string{"", strings.Repeat("\x00", 600), "garbage that is longer than a header"} {
			want := "saved+one"
			if end >= whole {
				want += "+two"
			}
			check(t, os.WriteFile(only(t, dir, "log-*"), append(log[:end:end], junk...), 0o600))
			d := open(t, dir)
			d.Append([]byte("+three"))
			d.Sync()
			expect(t, d, []byte(want+"+three"), []byte("snapshot"))
			check(t, d.Close())
		}
	}
}

// A power cut can keep a later page and lose an earlier one, if neither was synced.
func TestTornSealBeforeAWholeRecordIsATornTail(t *testing.T) {
	_, log, before := sample(t)
	log = log[:len(log)-len(newSeal())]
	log[before-1] ^= 1
	if c, err := parseLog(log); err != nil || string(c.state) != "saved+one" {
		t.Errorf("got %q, %v", c.state, err)
	}
}

func TestAnyChangedByteBeforeTheLastSealIsRefused(t *testing.T) {
	_, log, _ := sample(t)
	for i := range len(log) - len(newSeal()) {
		log[i] ^= 0x10
		if c, err := parseLog(log); err == nil {
			t.Errorf("with byte %d changed, the state reads as %q", i, c.state)
		}
		log[i] ^= 0x10
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, tc := range []struct {
		file   string
		change func([]byte) []byte // nil removes the file
		want   string
	}{
		{"log-*", nil, "a snapshot but no log"},
		{"log-*", func([]byte) []byte { return nil }, "does not start as a log does"},
		{"log-*", func(b []byte) []byte { return b[:60] }, "fails its checksum"},
		{"log-*", func(b []byte) []byte { return bytes.Replace(b, []byte("+two"), []byte("+TWO"), 1) }, "was durable"},
		{"log-*", func(b []byte) []byte { return bytes.Replace(b, []byte("log 1"), []byte("log 2"), 1) }, `format "2"`},
		{"snapshot-*", nil, "which is missing"},
		{"snapshot-*", bytes.ToUpper, "fails its checksum"},
	} {
		dir, _, _ := sample(t)
		file := only(t, dir, tc.file)
		content, err := os.ReadFile(file)
		check(t, errors.Join(err, os.Remove(file)))
		if tc.change != nil {
			check(t, os.WriteFile(file, tc.change(content), 0o600))
		}
		if _, err := Open(dir, nil); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
		// A refusal must leave the folder as it was.
		check(t, os.WriteFile(file, content, 0o600))
		d := open(t, dir)
		expect(t, d, []byte("saved+one+two"), []byte("snapshot"))
		check(t, d.Close())
	}
}

func TestLeftoversOfACrashGoAndOtherFilesStay(t *testing.T) {
	dir, _, _ := sample(t)
	for _, name := range []string{"draft-0000000008", "snapshot-0000000007", "log-0000000009.txt"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("half"), 0o600))
	}
	d := open(t, dir)
	expect(t, d, []byte("saved+one+two"), []byte("snapshot"))
	check(t, d.Close())
	only(t, dir, "[ds]*")
	only(t, dir, "*.txt")
}

func TestSecondOpenIsRefused(t *testing.T) {
	dir := t.TempDir()
	d := open(t, dir)
	if _, err := Open(dir, nil); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v, want ErrInUse", err)
	}
	check(t, d.Close())
}

func TestNothingReturnsAfterAFailedWrite(t *testing.T) {
	failed, returned := make(chan error, 1), make(chan string, 2)
	d, err := Open(t.TempDir(), func(err error) { failed <- err })
	check(t, errors.Join(err, d.log.Close(), d.folder.close()))
	d.Append([]byte("lost"))
	go func() { d.Sync(); returned <- "Sync" }()
	if err := <-failed; !errors.Is(err, os.ErrClosed) {
		t.Errorf("the disk failed with %v", err)
	}
	go func() { d.Save(nil, nil); returned <- "Save" }()
	select {
	case method := <-returned:
		t.Errorf("%s returned", method)
	case <-time.After(100 * time.Millisecond):
	}
}
