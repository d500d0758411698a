//go:build !unix

package sim

import "time"

// resourceUse is never called here: the runner starts runs only on Unix.
func resourceUse() (cpu time.Duration, resident int64) { panic("sim: unsupported system") }
