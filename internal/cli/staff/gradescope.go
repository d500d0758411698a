package staff

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/gradescope"
)

func newGradescopeCommand(builtIn fs.FS) *cobra.Command {
	var assignment assignmentFlags
	settings := gradescope.Defaults
	cmd := &cobra.Command{
		Use:   "gradescope ZIP",
		Short: "Write an autograder for Gradescope",
		Long: `Gradescope writes the zip to upload under Configure Autograder. It grades as grade
does. Students see the public seeds' results at once, and the score once you publish
it. The zip holds the course secret, so keep it from students.`,
		Example: "  raftlab gradescope raft-autograder.zip --lab raft",
		Args:    cli.Exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if !strings.EqualFold(filepath.Ext(name), ".zip") {
				return fmt.Errorf("name a file that ends in .zip, not %q", name)
			}
			if least := gradescope.Least; settings.Minutes < least.Minutes || settings.MemoryMB < least.MemoryMB {
				return fmt.Errorf("the autograder needs %d minutes and %d MB at least", least.Minutes, least.MemoryMB)
			}
			course, err := openCourse(builtIn)
			if err != nil {
				return err
			}
			settings.Assignment = assignment.Assignment
			return assignment.withKit(cmd.Context(), course, func(handout fs.FS, kit *grade.Kit) error {
				secret, err := assignment.secret(cmd, filepath.Dir(name))
				if err != nil {
					return err
				}
				files, err := gradescope.Bundle(course.Tree(), handout, settings, secret)
				if err != nil {
					return err
				}
				archive, err := files.Zip()
				if err != nil {
					return err
				}
				if err := os.WriteFile(name, archive, 0o600); err != nil {
					return err
				}
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Upload %s as the autograder, and set Autograder Points to %d.\n", name, kit.Points())
				return err
			})
		},
	}
	assignment.register(cmd)
	cmd.Flags().IntVar(&settings.Minutes, "minutes", settings.Minutes, "the timeout that the assignment has on Gradescope")
	cmd.Flags().IntVar(&settings.MemoryMB, "memory", settings.MemoryMB, "the memory that it has there, in `MB`")
	return cmd
}
