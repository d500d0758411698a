package local

import (
	"errors"
	"os"
)

func suspend(*os.Process, bool) error { return errors.New("pausing a process needs Linux or macOS") }
