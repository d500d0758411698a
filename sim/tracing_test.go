package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/raftlab/raftlab/sim"
	"github.com/raftlab/raftlab/sim/runner"
	"github.com/raftlab/raftlab/sim/trace"
	"github.com/raftlab/raftlab/sim/trace/tracetest"
)

func withTrace(spec runner.Spec) runner.Spec {
	spec.Tracing = &sim.TraceOptions{}
	return spec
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
	events := tracetest.Unpack(t, mustPass(t, probes, withTrace(probe("TestOthers", "Traced"))).Trace).Events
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
