package trace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// How many bytes of events a window holds before it forgets its older half.
const (
	landmarkBytes = 2 << 20
	detailBytes   = 24 << 20
	printBytes    = 4 << 20
)

// A Recorder keeps the latest events in bounded memory. Landmarks, detail and
// print-outs have a window each, so that a flood of one leaves the others.
type Recorder struct {
	landmarks, detail, prints window
	count                     int
}

type window struct {
	older, newer []Event
	size         int // of newer
	from         time.Duration
}

// Add numbers and keeps an event. If it reports that the detail has turned over,
// the caller must add a Recap of each node, for later changes to rest on.
func (r *Recorder) Add(event Event) (number int, turnedOver bool) {
	// A partition changes many links at once.
	if last := len(r.landmarks.newer) - 1; event.Kind == Links && last >= 0 {
		if before := &r.landmarks.newer[last]; before.Kind == Links && before.Number == r.count && before.At == event.At {
			before.Text = event.Text
			return 0, false
		}
	}
	r.count++
	event.Number = r.count
	switch event.Kind {
	case Story, Fault, Links, Life, Role, End:
		r.landmarks.add(event, landmarkBytes)
	case Print:
		r.prints.add(event, printBytes)
	default:
		turnedOver = r.detail.add(event, detailBytes)
	}
	return r.count, turnedOver
}

func (w *window) add(event Event, limit int) (turnedOver bool) {
	w.newer = append(w.newer, event)
	if w.size += event.size(); w.size < limit/2 || event.Kind == Recap {
		return false
	}
	if w.older != nil {
		w.from = w.newer[0].At
	}
	w.older, w.newer, w.size = w.newer, nil, 0
	return true
}

// size is about that of the event's JSON.
func (e *Event) size() int {
	size := 60 + len(e.Text) + len(e.Where)
	for _, field := range e.Fields {
		size += 20 + len(field.Path) + len(field.Value)
	}
	if e.Log != nil {
		for _, entry := range e.Log.Entries {
			size += 20 + len(entry.Command)
		}
	}
	return size
}

// Trace returns what has been kept.
func (r *Recorder) Trace() *Trace {
	events := slices.Concat(r.landmarks.older, r.landmarks.newer, r.detail.older, r.detail.newer, r.prints.older, r.prints.newer)
	slices.SortFunc(events, func(a, b Event) int { return a.Number - b.Number })
	return &Trace{Format: Format, Events: events, DetailFrom: r.detail.from, PrintsFrom: r.prints.from}
}

// Pack returns the trace as gzipped JSON, which only the timeline's page unpacks.
func (t *Trace) Pack() ([]byte, error) {
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(zipper).Encode(t), zipper.Close())
	return packed.Bytes(), err
}
