package runner

import (
	"fmt"
	"testing"
)

func TestOutputKeepsItsHeadAndTail(t *testing.T) {
	for writes, want := range map[int]string{
		1:  "00,",
		2:  "00,01,",
		50: "00,0\n[142 bytes left out]\n,49,",
	} {
		output := &headAndTail{limit: 4}
		for i := range writes {
			if _, err := fmt.Fprintf(output, "%02d,", i); err != nil {
				t.Fatal(err)
			}
		}
		if got := output.String(); got != want {
			t.Errorf("after %d writes: got %q, want %q", writes, got, want)
		}
	}
}
