//go:build race && raftlab_sim

package sim

import (
	"path/filepath"
	"unsafe"
)

// The detector reads GORACE from /proc, which the grader's sandbox closes. So it
// is told here where to report, through its own C interface.
func init() {
	prefix := []byte(filepath.Join(filepath.Dir(raceLog), RaceLogName) + "\x00")
	cgocall(unsafe.Pointer(&setReportPath), unsafe.Pointer(&prefix[0]))
}

//go:linkname cgocall runtime.cgocall
func cgocall(function, argument unsafe.Pointer) int32

//go:linkname setReportPath __sanitizer_set_report_path
var setReportPath byte
