// Raftlab is the students' command. In a handout it lives in cmd/raftlab, and
// runs as "go tool raftlab".
package main

import (
	"os"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/live/commands"
)

func main() {
	os.Exit(cli.Main(append(commands.Delegating(nil), cli.NewDemoCommand(nil), cli.NewUseReferenceCommand())...))
}
