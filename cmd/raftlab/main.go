// Raftlab is the staff's command. It holds the solutions, so that it can write
// a handout anywhere: give students the handout, never this binary.
package main

import (
	"os"

	"github.com/raftlab/raftlab"
	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/cli/staff"
	"github.com/raftlab/raftlab/internal/live/commands"
)

func main() {
	os.Exit(cli.Main(append(staff.Commands(raftlab.Tree), commands.Delegating(raftlab.Tree)...)...))
}
