package sim_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
	"github.com/raftlab/raftlab/sim/trace"
)

func withTrace(spec runner.Spec) runner.Spec {
	spec.Tracing = &sim.TraceOptions{}
	return spec
}

func unpack(t *testing.T, run *runner.Run) (unpacked trace.Trace) {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(run.Trace))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(reader).Decode(&unpacked); err != nil {
		t.Fatal(err)
	}
	return unpacked
}

func TestTracingChangesNothing(t *testing.T) {
	expectSameRuns(t, probes, func(spec runner.Spec) runner.Spec { return withEnv(withTrace(spec), "PROBE_PRINTS=1") })
}

func TestARunRecordsOnlyIfAsked(t *testing.T) {
	if size := len(mustPass(t, probes, probe("TestOthers", "Traced")).Trace); size > 0 {
		t.Errorf("got a trace of %d bytes", size)
	}
}

func TestATraceTellsWhoPrintedAndChangedWhat(t *testing.T) {
	events := unpack(t, mustPass(t, probes, withTrace(probe("TestOthers", "Traced")))).Events
	for _, text := range []string{"by fmt", "by log", "by println", "total 0→7"} {
		i := slices.IndexFunc(events, func(event trace.Event) bool { return strings.HasSuffix(event.Text, text) })
		if i < 0 || events[i].Node != "A" || events[i].At.Round(time.Millisecond) != time.Second {
			t.Fatalf("want %q on A after a second, got %+v", text, events)
		}
		if events[i].Kind == trace.State {
			expectSites(t, events[i].Where, "Traced")
		}
	}
}
