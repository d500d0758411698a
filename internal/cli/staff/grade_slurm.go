package staff

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/raftlab/raftlab/internal/grade/slurm"
)

// writeSlurmScript writes the script beside a copy of this program, which go tool
// keeps only in a cache.
func (g *gradeCommand) writeSlurmScript(submissions string) error {
	if g.slurmShards < 1 || g.slurmShards > slurm.MaxShards {
		return fmt.Errorf("--slurm takes a number of shards from 1 to %d", slurm.MaxShards)
	}
	here, errHere := os.Getwd()
	dir, errDir := filepath.Abs(g.folder.Path("slurm"))
	class, errClass := filepath.Abs(submissions)
	self, errSelf := os.Executable()
	if err := errors.Join(errHere, errDir, errClass, errSelf); err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	command := []string{filepath.Join(dir, "raftlab"), "grade", class}
	g.Flags().VisitAll(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case flag.Name == "slurm" || flag.Value.String() == flag.DefValue: // the secret's file is known by now
		case isList:
			for _, value := range list.GetSlice() {
				command = append(command, "--"+flag.Name+"="+value)
			}
		default:
			command = append(command, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	script := filepath.Join(dir, "submit.sh")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(command[0], program, 0o700),
		os.WriteFile(script, []byte(slurm.Script(g.slurmShards, here, command, dir)), 0o700)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(g.OutOrStdout(), "Run %s, with any options that sbatch needs on your cluster.\n"+
		"Its nodes must have Go and gcc, and see this folder, the submissions, the secret and %s.\n", script, g.out)
	return err
}
