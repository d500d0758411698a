// Raftlab checks the labs of this tree.
package main

import (
	"os"

	"github.com/raftlab/raftlab/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
