//go:build slow

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	os.Exit(m.Run())
}

// The figures depend on the machine. This checks that every store runs, and reads
// back what was written.
func TestEveryStoreIsMeasured(t *testing.T) {
	var out strings.Builder
	o := options{turn: 100 * time.Millisecond, rounds: 1, cells: regexp.MustCompile("100B/64"), contenders: contenders, dir: t.TempDir()}
	if err := run(t.Context(), o, &out); err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile(`(?m)^(put|get)/100B/64 +(\| +[1-9][\d. ]+){3}\| +[\d.]+x +[\d.]+x$`)
	if len(row.FindAllString(out.String(), -1)) != 2 {
		t.Errorf("want a row for put and one for get, got\n%s", &out)
	}
}
