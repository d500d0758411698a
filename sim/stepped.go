package sim

import (
	"encoding/json"
	"fmt"
	"os"
	"syscall"
)

// A StepRecord is what a stepped run writes to ResultDescriptor: a reply or, if the
// run has ended, its Result.
type StepRecord struct {
	Reply json.RawMessage `json:",omitempty"`
	*Result
}

var stepping struct {
	waiting bool   // for a request, in real time
	excused uint64 // steps of earlier requests, which count toward no limit
}

// Serve makes the run a stepped one: it calls answer with each request that the
// runner sends, until there are no more. Nothing runs, and no virtual time passes,
// between two calls. answer also gets a way to read the fingerprint so far.
func Serve[Request, Reply any](answer func(request Request, fingerprint func() uint64) Reply) {
	requests := json.NewDecoder(os.Stdin)
	for {
		var request Request
		stepping.waiting = true
		if requests.Decode(&request) != nil {
			return
		}
		stepping.waiting, stepping.excused = false, kernel.Steps()
		reply, err := json.Marshal(answer(request, kernel.Fingerprint))
		if err != nil {
			fmt.Fprintln(os.Stderr, "sim: encoding a reply:", err)
			syscall.Exit(1)
		}
		send(StepRecord{Reply: reply})
	}
}
