// Package tracetest reads traces in tests. Otherwise only the timeline's page does.
package tracetest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"testing"

	"github.com/raftlab/raftlab/sim/trace"
)

// Unpack undoes [trace.Trace.Pack].
func Unpack(t testing.TB, packed []byte) (unpacked trace.Trace) {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(reader).Decode(&unpacked); err != nil {
		t.Fatal(err)
	}
	return unpacked
}
